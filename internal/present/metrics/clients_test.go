package metrics

import (
	"slices"
	"testing"

	"rmqsniff/internal/testkit/recordtest"
)

func TestClientsAreCountedByLanguageAndRelease(t *testing.T) {
	got := monitored(t, recordtest.Sample("go-client"), "").series("rmqsniff_clients", `language="GO"`, `release="4.5.2"`)
	if !slices.Equal(got, []float64{3}) {
		t.Errorf("got %v, and the recording has three hosts with that client", got)
	}
}
