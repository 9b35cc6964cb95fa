package recordtest

import (
	"testing"

	"rmqsniff/capture"
	"rmqsniff/internal/model"
)

// Model returns one of the greatest depth that has read a capture.
func Model(t testing.TB, input capture.Input, options model.Options, readers ...model.Reader) *model.Model {
	t.Helper()
	m := model.New(options)
	m.Require(model.Messages)
	for _, reader := range readers {
		m.Add(reader, model.Messages)
	}
	Run(t, input, m)
	return m
}
