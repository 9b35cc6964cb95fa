package inorder

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"rmqsniff/codec"
	"rmqsniff/internal/bounded"
	"rmqsniff/internal/protocol/remoting"
	"rmqsniff/internal/record"
	"rmqsniff/internal/testkit/wiretest"
)

// driver gives a Queue requests, which wait, and one-way frames, which do not.
type driver struct {
	Queue
	emitted []int64
}

// newDriver makes a queue that skips the requests that end as Pending.
func newDriver(patience time.Duration) *driver {
	d := &driver{}
	d.Patience = patience
	d.memory = bounded.NewPool(bounded.Least)
	d.Judge = func(r, _ *record.Record) Verdict {
		switch {
		case r.Type == record.Request && r.Outcome == record.Open:
			return Wait
		case r.Outcome == record.Pending:
			return Skip
		}
		return Pass
	}
	d.Emit = func(r, _ *record.Record) {
		d.emitted = append(d.emitted, r.Number)
	}
	return d
}

func (d *driver) add(number int64, kind record.Type, bodySize int) *record.Record {
	r := &record.Record{Facts: record.Facts{Number: number, Type: kind, Op: remoting.Protocol.UnknownOp(), Time: wiretest.Start.Add(time.Duration(number) * time.Second)}}
	r.Load(wiretest.WithBody(wiretest.Request(codec.SendMessageV2, 1), make([]byte, bodySize)).Encode(), true)
	d.Record(r)
	return r
}

func (d *driver) settle(r *record.Record, outcome record.Outcome) {
	r.Outcome = outcome
	d.Settled(r)
}

func (d *driver) expect(t *testing.T, want ...int64) {
	t.Helper()
	if !slices.Equal(d.emitted, want) {
		t.Fatalf("emitted %v, want %v", d.emitted, want)
	}
}

func TestAllThatPassesIsEmittedOnceAndInOrderUnlessOvertaken(t *testing.T) {
	for seed := range uint64(200) {
		random, d := rand.New(rand.NewPCG(seed, 0)), newDriver(time.Duration(seed%2)*3*time.Second)
		var open []*record.Record
		var want []int64
		for n := int64(1); n <= 40 || len(open) > 0; n++ {
			switch step := random.IntN(3); {
			case n <= 40 && step == 0:
				want = append(want, d.add(n, record.Oneway, 0).Number)
			case n <= 40 && step == 1:
				open = append(open, d.add(n, record.Request, 0))
			case len(open) > 0:
				i, outcome := random.IntN(len(open)), record.Pending
				if random.IntN(2) == 0 {
					want, outcome = append(want, open[i].Number), record.Unanswered
				}
				d.settle(open[i], outcome)
				open = slices.Delete(open, i, i+1)
			}
		}
		slices.Sort(want)
		if d.Patience > 0 {
			slices.Sort(d.emitted)
		}
		d.expect(t, want...)
		if d.line.Len()+d.readyBytes+d.openBytes != 0 {
			t.Fatalf("seed %d leaves %d entries of %d and %d bytes", seed, d.line.Len(), d.readyBytes, d.openBytes)
		}
	}
}

func TestSlowRequestIsOvertakenAfterThePatience(t *testing.T) {
	d := newDriver(2 * time.Second)
	slow := d.add(1, record.Request, 0)
	d.add(2, record.Oneway, 0)
	d.expect(t)
	_ = d.Progress(&record.Report{Memory: bounded.NewPool(bounded.Least), Now: slow.Time.Add(3 * time.Second)})
	d.expect(t, 2)
	d.settle(slow, record.Unanswered)
	d.expect(t, 2, 1)
}

func TestRecordsBehindARequestGoAheadAtTheLimit(t *testing.T) {
	d := newDriver(0)
	d.add(1, record.Request, 0)
	d.add(2, record.Oneway, bounded.NewPool(bounded.Least).Bytes(readyShare)/2)
	d.expect(t)
	d.add(3, record.Oneway, bounded.NewPool(bounded.Least).Bytes(readyShare)/2)
	d.expect(t, 2, 3)
}

func TestRequestsPastTheLimitAreNotCopiedAndGoAhead(t *testing.T) {
	d := newDriver(0)
	first := d.add(1, record.Request, bounded.NewPool(bounded.Least).Bytes(openShare))
	copied := d.openBytes
	second := d.add(2, record.Request, 100)
	if d.openBytes != copied {
		t.Errorf("the copies grew from %d to %d bytes", copied, d.openBytes)
	}
	d.settle(second, record.Unanswered)
	d.settle(first, record.Unanswered)
	d.expect(t, 2, 1)
}
