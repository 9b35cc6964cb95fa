package store

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"rmqsniff/capture"
	"rmqsniff/codec"
	"rmqsniff/internal/filter/field"
	"rmqsniff/internal/pipeline"
	"rmqsniff/internal/record"
	"rmqsniff/internal/testkit/recordtest"
	"rmqsniff/internal/testkit/wiretest"
)

// originals keeps each record as the pipeline gave it.
type originals struct {
	record.Ignore
	records []*record.Record
}

func (o *originals) Record(r *record.Record) { o.records = append(o.records, r.Clone()) }

func remember(t *testing.T, source *capture.Source, spoolSize int64) (*History, []*record.Record) {
	t.Helper()
	h := NewHistory(spoolSize, nil)
	t.Cleanup(h.Close)
	seen := &originals{}
	if _, err := pipeline.Run(context.Background(), source, pipeline.Options{Placed: h.Place}, recordtest.Strict(t, record.Sinks{seen, h})); err != nil {
		t.Fatal(err)
	}
	return h, seen.records
}

func expectRecalled(t *testing.T, h *History, want []*record.Record) {
	t.Helper()
	whole, shallow := h.Recall(Whole), h.Recall(Shallow)
	for _, original := range want {
		got, err := whole.Record(original.Number)
		if err != nil {
			t.Fatalf("record %d: %v", original.Number, err)
		}
		// These became known only after the pipeline had given the record.
		original.Outcome = got.Outcome
		original.Acked = got.Acked
		original.Retransmissions = got.Retransmissions
		if got.Request == nil {
			original.Request, original.Op = nil, got.Op // it may have been let go; pairing is tested apart
		}
		a, b := &field.Subject{Record: got}, &field.Subject{Record: original}
		if x, y := a.AppendRecordJSON(nil), b.AppendRecordJSON(nil); !bytes.Equal(x, y) || !bytes.Equal(got.Raw(), original.Raw()) {
			t.Fatalf("got  %.900s\nwant %.900s", x, y)
		}
		a.Record, _ = shallow.Record(original.Number)
		for _, f := range field.All() {
			if !f.Is(field.Deep) && !bytes.Equal(f.AppendJoined(nil, a.Get(f)), f.AppendJoined(nil, b.Get(f))) {
				t.Fatalf("record %d: %s needs the frame's bytes, but is not marked Deep", original.Number, f.Name)
			}
		}
	}
}

func TestEveryRecordOfTheSamplesComesBack(t *testing.T) {
	for _, name := range wiretest.Samples() {
		h, records := remember(t, wiretest.Open(t, capture.Input{Name: wiretest.Sample(name)}), 1<<30)
		for _, r := range records {
			if head, _ := h.Head(r.Number); r.Request != nil {
				if asked, _ := h.Head(r.Request.Number); head.Partner != r.Request.Number || asked.Partner != r.Number {
					t.Fatalf("%s: %d answers %d, but their partners are %d and %d", name, r.Number, r.Request.Number, head.Partner, asked.Partner)
				}
			}
		}
		expectRecalled(t, h, records)
	}
}

func sends(n, size int) *wiretest.Capture {
	c := wiretest.New()
	conn := c.Dial(wiretest.Client, wiretest.Broker)
	for i := range int32(n) {
		conn.Client.Send(wiretest.WithBody(wiretest.Request(codec.SendMessageV2, i, "b", fmt.Sprint("topic", i%7)), strings.Repeat(fmt.Sprint(i%10), size)))
		conn.Server.Send(wiretest.Response(codec.Success, i))
	}
	return c
}

func TestRecordsComeBackFromDamagedStreams(t *testing.T) {
	for seed := range uint64(30) {
		random, c := rand.New(rand.NewPCG(seed, 0)), sends(40, 4000)
		for range 30 {
			switch i := 3 + random.IntN(len(c.Packets)-5); random.IntN(3) {
			case 0:
				c.Packets = slices.Delete(c.Packets, i, i+1)
			case 1:
				c.Packets = slices.Insert(c.Packets, i+2, capture.Packet{Time: c.Packets[i+1].Time, Data: c.Packets[i].Data, Length: c.Packets[i].Length, Link: c.Packets[i].Link})
			default:
				a, b := &c.Packets[i], &c.Packets[i+1]
				*a, *b = *b, *a
				a.Time, b.Time = b.Time, a.Time
			}
		}
		if seed%3 == 0 {
			c.Snap(400)
		}
		h, records := remember(t, c.Source(t), 1<<30)
		expectRecalled(t, h, records)
	}
}

func TestTheOldestGoWhenTheSpoolIsFull(t *testing.T) {
	if testing.Short() {
		t.Skip("it moves many megabytes")
	}
	h, records := remember(t, sends(6000, 3000).Source(t), minRing)
	first, last := h.Bounds()
	if held := last - first + 1; last != 12000 || held < 3500 || held > 5600 {
		t.Fatalf("records %d to %d are held; 8 MiB has room for about 2,200 exchanges", first, last)
	}
	if _, err := h.Recall(Shallow).Record(first - 1); err == nil {
		t.Error("a record that was let go came back")
	}
	expectRecalled(t, h, records[first-1:])

	var saved bytes.Buffer
	w := capture.NewWriter(&saved, capture.Pcapng)
	if _, err := h.WriteAll(w); err != nil || w.Finish() != nil {
		t.Fatal(err)
	}
	if _, again := remember(t, wiretest.Open(t, capture.Input{Reader: &saved}), 1<<30); int64(len(again)) != last-first+1 {
		t.Errorf("the saved packets hold %d records, want %d", len(again), last-first+1)
	}
}

func TestHistoryIsInMemoryWhereNothingIsWritable(t *testing.T) {
	source := sends(500, 3000).Source(t)
	t.Setenv("TMPDIR", "/no/such/folder")
	h, records := remember(t, source, 1<<30)
	if h.spool.ring.file != nil {
		t.Skip("this system does not take the temporary folder from TMPDIR")
	}
	expectRecalled(t, h, records)
}

func TestALateResponseLeavesItsRequestUnanswered(t *testing.T) {
	c := wiretest.New()
	conn := c.Dial(wiretest.Client, wiretest.Broker)
	conn.Client.Send(wiretest.Request(codec.SendMessageV2, 1))
	c.Wait(40 * time.Second)
	conn.Server.Send(wiretest.Response(codec.Success, 1))
	h, _ := remember(t, c.Source(t), 0)
	if request, response, err := h.Recall(Shallow).Exchange(2); err != nil || request.Outcome != record.Unanswered || response.Request != request {
		t.Errorf("got %+v, %+v, %v", request, response, err)
	}
}

func TestCredentialsAreMaskedUnlessAskedFor(t *testing.T) {
	c := wiretest.New()
	c.Dial(wiretest.Client, wiretest.Broker).Client.Send(wiretest.Request(codec.HeartBeat, 1, "Signature", "hunter2"))
	h, _ := remember(t, c.Source(t), 0)
	for depth, want := range map[Depth]bool{Whole: false, Unmasked: true} {
		if r, _ := h.Recall(depth).Record(1); bytes.Contains(r.Raw(), []byte("hunter2")) != want {
			t.Errorf("at depth %d: %s", depth, r.Raw())
		}
	}
}
