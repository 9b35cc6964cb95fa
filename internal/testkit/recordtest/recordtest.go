// Package recordtest runs the pipeline for the tests of what consumes its records.
package recordtest

import (
	"testing"

	"rmqsniff/capture"
	"rmqsniff/codec"
	"rmqsniff/internal/pipeline"
	"rmqsniff/internal/record"
	"rmqsniff/internal/testkit/wiretest"
)

// Sample returns a capture in samples/, such as "demo".
func Sample(name string) capture.Input { return capture.Input{Name: wiretest.Sample(name)} }

// Run feeds a capture to a sink, which it holds to the rules of a Sink.
func Run(t testing.TB, input capture.Input, sink record.Sink) {
	t.Helper()
	source := wiretest.Open(t, input)
	_, err := pipeline.Run(t.Context(), source, pipeline.Options{}, Strict(t, sink))
	if err != nil {
		t.Fatal(err)
	}
}

type keeper struct {
	record.Ignore
	records []*record.Record
}

func (k *keeper) Record(r *record.Record) { k.records = append(k.records, r.Clone()) }

// Records returns those of a capture, as they were when they were handed over.
func Records(t testing.TB, input capture.Input) []*record.Record {
	t.Helper()
	var k keeper
	Run(t, input, &k)
	return k.records
}

// Conversation returns a capture of one connection, on which the broker sends the responses and the client the rest.
func Conversation(frames ...codec.Draft) *wiretest.Capture {
	c := wiretest.New()
	conn := c.Dial(wiretest.Client, wiretest.Broker)
	for _, frame := range frames {
		if frame.Flag&codec.FlagResponse != 0 {
			conn.Server.Send(frame)
		} else {
			conn.Client.Send(frame)
		}
	}
	return c
}

// Last returns the last record of a Conversation.
func Last(t testing.TB, frames ...codec.Draft) *record.Record {
	t.Helper()
	records := Records(t, Conversation(frames...).Input())
	return records[len(records)-1]
}
