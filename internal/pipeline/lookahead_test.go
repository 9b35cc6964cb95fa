package pipeline

import (
	"bytes"
	"context"
	"reflect"
	"strings"
	"testing"
	"time"

	"rmqsniff/capture"
	"rmqsniff/codec"
	"rmqsniff/internal/record"
	"rmqsniff/internal/testkit/wiretest"
)

// describeAll runs a capture, and decodes the headers ahead in each batch for which isAhead says so.
func describeAll(t *testing.T, input capture.Input, isAhead func(batch int) bool) (frames []wiretest.Frame, decodedAhead int) {
	p := newPipeline(Options{}, each(func(r *record.Record) {
		frames = append(frames, asRecorded(r))
		if bytes.Contains(r.Raw(), []byte("hunter2")) {
			t.Errorf("record %d is not masked", r.Number)
		}
	}))
	batches := 0
	err := wiretest.Open(t, input).Run(context.Background(), func(batch *capture.Batch) error {
		if isAhead(batches) {
			p.ahead[batch.Slot].fill(batch)
			decodedAhead += p.ahead[batch.Slot].headers.Len()
		}
		batches++
		return p.addBatch(batch)
	})
	if err != nil {
		t.Fatal(err)
	}
	p.finish(false)
	return frames, decodedAhead
}

// misleading has segments that look like frames and are not, and frames that cannot be decoded ahead.
func misleading() *capt {
	c, k := dial()
	inner := send(7).Encode()
	outer := wiretest.WithBody(send(1), inner).Encode()
	k.Client.Write(outer[:len(outer)-len(inner)])
	k.Client.Write(inner)

	var fields []string
	for i := range 100 {
		fields = append(fields, strings.Repeat("k", i+1), "v")
	}
	k.Client.Send(send(2), wiretest.Request(codec.HeartBeat, 3, fields...), send(4))
	secret := wiretest.Properties("password", "hunter2")
	k.Client.Send(wiretest.Request(codec.SendMessageV2, 8, "i", secret), wiretest.Request(codec.PullMessage, 9, "AccessKey", "hunter2"))
	k.Server.Send(wiretest.WithBody(wiretest.Response(codec.Success, 9), wiretest.Stored(wiretest.Message{Topic: "orders", Properties: secret})))
	k.Client.Write(append([]byte("\x00\x00\x00\x09\x00\x00\x00\x05{oops"), send(5).Encode()...))
	return c
}

func TestDecodingAheadChangesNoRecord(t *testing.T) {
	inputs := map[string]func() capture.Input{
		"misleading":   misleading().Input,
		"many batches": func() capture.Input { return memory(exchanges(5000)) },
	}
	for _, name := range wiretest.Samples() {
		inputs[name] = func() capture.Input { return capture.Input{Name: wiretest.Sample(name)} }
	}
	for name, input := range inputs {
		want, _ := describeAll(t, input(), func(int) bool { return false })
		// A slot is then used both with and without a lookahead.
		got, decodedAhead := describeAll(t, input(), func(batch int) bool { return batch%3 != 2 })
		if decodedAhead == 0 || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: with %d headers decoded ahead, the %d records differ from the usual %d", name, decodedAhead, len(got), len(want))
		}
	}
}

// lagging keeps the reading goroutine ahead.
type lagging struct{ each }

func (lagging) Progress(*record.Report) error {
	time.Sleep(10 * time.Millisecond)
	return nil
}

func TestRunThatFallsBehindItsReaderGivesTheSameRecords(t *testing.T) {
	file := exchanges(5000)
	want, _ := describeAll(t, memory(file), func(int) bool { return false })
	var got []wiretest.Frame
	run(t, Options{}, lagging{each: func(r *record.Record) { got = append(got, asRecorded(r)) }}, memory(file))
	if !reflect.DeepEqual(got, want) {
		t.Errorf("the %d records differ from the usual %d", len(got), len(want))
	}
}
