package pipeline

import (
	"bytes"
	"strconv"
	"testing"
	"time"

	"rmqsniff/codec"
	"rmqsniff/internal/bounded"
	"rmqsniff/internal/record"
	"rmqsniff/internal/testkit/wiretest"
)

// little is a budget that a test can use up.
const little bounded.Budget = 4 << 20

func manyPolls(k *conn, count int32) {
	var stream []byte
	for n := range count {
		queue := strconv.Itoa(int(n))
		stream = append(stream, wiretest.Request(codec.PullMessage, n, "consumerGroup", "g7", "topic", "orders",
			"queueId", queue, "queueOffset", "0"+queue, "sysFlag", "2", "suspendTimeoutMillis", "15000").Encode()...)
	}
	k.Client.Write(stream)
}

func TestParkedPollComesBackAsItWas(t *testing.T) {
	const polls = 2000 // about a tenth of them fit undecoded
	c, k := dial()
	manyPolls(k, polls)
	k.Server.Send(success(polls - 1))
	c.Idle(record.AnswerDue + 20*time.Second)
	k.Server.Send(success(polls - 2))

	got := collect(t, Options{Memory: bounded.NewPool(little)}, c.Input())
	for i, outcome := range []record.Outcome{record.Answered, record.Unanswered} {
		original, paired := got.records[polls-1-i], got.records[polls+i].Request
		want := original.Facts
		want.Outcome, want.Acked = outcome, paired.Acked
		if paired.Facts != want || paired.Acked == 0 || !bytes.Equal(paired.Raw(), original.Raw()) {
			t.Errorf("got %+v\n%s\nwant %+v\n%s", paired.Facts, paired.Raw(), want, original.Raw())
		}
	}
	if len(got.settled) != polls-1 || len(got.report.Warnings()) > 0 {
		t.Errorf("%d were settled; warnings: %q", len(got.settled), got.report.Warnings())
	}
}

func TestPollsAreGivenUpBeforeSends(t *testing.T) {
	const polls, sends = 10_000, 50
	c, k := dial()
	manyPolls(k, polls)
	for n := range int32(sends) {
		k.Client.Send(send(polls + n))
	}
	k.Server.Send(success(0))
	for n := range int32(sends) {
		k.Server.Send(success(polls + n))
	}
	paired := 0
	report := run(t, Options{Memory: bounded.NewPool(little)}, each(func(r *record.Record) {
		if r.Request != nil {
			paired++
		}
	}), c.Input())
	if paired != sends+1 || report.DroppedRequests != 0 {
		t.Errorf("%d were paired, and %d requests given up", paired, report.DroppedRequests)
	}
	expectWarnings(t, report, "open polls", "--memory")
}

func TestOldestRequestsAreGivenUpWhenNoPollIsLeft(t *testing.T) {
	const sends = 2000
	c, k := dial()
	for n := range int32(sends) {
		k.Client.Send(send(n))
	}
	k.Server.Send(success(0), success(sends-1))
	got := collect(t, Options{Memory: bounded.NewPool(little)}, c.Input())
	if got.records[sends].Request != nil || got.last().Request == nil || got.settled[0].Outcome != record.Unseen {
		t.Errorf("the first is paired with %v, and the last with %v", got.records[sends].Request, got.last().Request)
	}
	expectWarnings(t, got.report, "open requests", "--memory")
}

func FuzzSplitFrameJoinsAgain(f *testing.F) {
	f.Add(poll(10).Encode())
	f.Add([]byte("007 0 a00"))
	f.Fuzz(func(t *testing.T, frame []byte) {
		text, runs := split(nil, nil, frame)
		if got := join(nil, string(text), runs); !bytes.Equal(got, frame) {
			t.Errorf("%q became %q", frame, got)
		}
	})
}
