package query

import (
	"slices"
	"testing"
	"time"

	"rmqsniff/capture"
	"rmqsniff/codec"
	"rmqsniff/internal/record"
	"rmqsniff/internal/testkit/wiretest"
	"rmqsniff/internal/textfmt"
)

func TestListings(t *testing.T) {
	s := read(t, fourSends())
	third, _ := s.Head(3)
	fifth, _ := s.Head(5)
	cases := []struct {
		name    string
		listing Listing
		want    []int64
	}{
		{name: "an exchange is one row", want: []int64{1, 3, 5, 7}},
		{name: "a frame is one row", listing: Listing{Unit: Frames}, want: []int64{1, 2, 3, 4, 5, 6, 7}},
		{name: "a response selects its exchange", listing: Listing{Scope: where(t, "status == error")}, want: []int64{3}},
		{name: "a body selects its message", listing: Listing{Scope: where(t, "four"), Unit: Messages}, want: []int64{7}},
		{name: "a pause keeps later records out", listing: Listing{Scope: Scope{Until: 5}}, want: []int64{1, 3}},
		{name: "the unanswered come before the slowest", listing: Listing{Order: ByLatency}, want: []int64{7, 5, 3, 1}},
		{name: "the largest comes first", listing: Listing{Scope: where(t, "frame > 4"), Order: BySize}, want: []int64{5, 7}},
		{name: "text sorts from A to Z", listing: Listing{Order: "topic"}, want: []int64{1, 3, 7, 5}},
		{name: "a message's field sorts by its number", listing: Listing{Unit: Messages, Order: "message.body_length"}, want: []int64{5, 7, 1, 3}},
		{name: "a range has both its ends", listing: Listing{Scope: Scope{Range: Range{From: third.Time, To: fifth.Time}}}, want: []int64{3, 5}},
	}
	for _, c := range cases {
		got := numbers(answer(t, s.List(c.listing)).Keys)
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got rows %v, want %v", c.name, got, c.want)
		}
	}
}

func TestSeeking(t *testing.T) {
	s := read(t, fourSends())
	keys := answer(t, s.List(Listing{})).Keys
	errorIsBad := func(r *record.Record) textfmt.Tone {
		if r.Status == record.Error {
			return textfmt.Bad
		}
		return textfmt.Warn
	}
	cases := []struct {
		name string
		seek Seek
		want Hit
	}{
		{name: "the next match", seek: Seek{Keys: keys, Filter: where(t, "topic == orders").Filter}, want: Hit{Key: keyOf(3)}},
		{name: "round the end", seek: Seek{Keys: keys, From: 1, Backwards: true, Filter: where(t, "stock").Filter}, want: Hit{Key: keyOf(5), Wrapped: true}},
		{name: "no match", seek: Seek{Keys: keys, Filter: where(t, "nowhere").Filter}},
		{name: "an error before a nearer warning", seek: Seek{Keys: keys, From: -1, Tone: errorIsBad}, want: Hit{Key: keyOf(3)}},
		{name: "a warning if there is no error", seek: Seek{Keys: keys[2:], Tone: errorIsBad}, want: Hit{Key: keyOf(7), OnlyForWarning: true}},
	}
	for _, c := range cases {
		got := answer(t, s.Seek(c.seek))
		if got != c.want {
			t.Errorf("%s: got %+v, want %+v", c.name, got, c.want)
		}
	}
}

// Responses arrive long after their requests were listed, as they do live.
func TestAListingKeptUpToDateIsTheOneMadeAfterwards(t *testing.T) {
	const requests, answeredAfter = 3000, 700
	c := wiretest.New()
	conn := c.Dial(wiretest.Client, wiretest.Broker)
	for i := range int32(requests) {
		conn.Client.Send(send(i, "orders", "body"))
		c.Wait(20 * time.Millisecond)
		if i >= answeredAfter && i%5 != 0 {
			conn.Server.Send(wiretest.Response(i%3, i-answeredAfter))
		}
	}
	s := start(t, trickle(c, previewPause/2), 0)

	kept := map[Listing]*Job[Rows]{}
	for _, expression := range []string{"", "send", "status == error", "!(status == ok)", "unanswered", "pending || latency > 1s"} {
		for _, l := range []Listing{{Unit: Exchanges}, {Unit: Messages}, {Order: ByLatency}} {
			l.Scope = where(t, expression)
			kept[l] = s.List(l)
		}
	}
	for l, job := range kept {
		got := answer(t, job)
		want := answer(t, s.List(l))
		if !slices.Equal(got.Keys, want.Keys) || got.Of != requests || len(want.Keys) == 0 {
			t.Errorf("%+v: %d of %d rows, and afterwards %d of %d", l, len(got.Keys), got.Of, len(want.Keys), want.Of)
		}
	}
}

func TestARangeKeepsItsRowsAroundARecordThatIsDatedBack(t *testing.T) {
	c := wiretest.New()
	conn := c.Dial(wiretest.Client, wiretest.Broker)
	var sent []capture.Time
	for i := range int32(60) {
		if i%4 == 0 { // these time out much later, with the time of their SYN
			c.Join(wiretest.NthClient(int(i)), wiretest.Broker).Syn()
		}
		conn.Client.Send(send(i, "orders", "body"))
		sent = append(sent, c.Now)
		conn.Server.Send(wiretest.Response(codec.Success, i))
		c.Idle(time.Second)
	}
	s := read(t, c.Input())
	for i, at := range sent {
		scope := where(t, "send")
		scope.Range.From = at.Add(-time.Millisecond)
		got := len(answer(t, s.List(Listing{Scope: scope})).Keys)
		if got != len(sent)-i {
			t.Errorf("from send %d on there are %d sends, want %d", i, got, len(sent)-i)
		}
	}
}
