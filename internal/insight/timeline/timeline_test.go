package timeline

import (
	"testing"
	"time"

	"rmqsniff/codec"
	"rmqsniff/internal/model"
	"rmqsniff/internal/testkit/recordtest"
	"rmqsniff/internal/testkit/wiretest"
)

func TestSpansWidenAndKeepTheirTotals(t *testing.T) {
	const sends, slowOne = 1000, 700
	c := wiretest.New()
	conn := c.Dial(wiretest.Client, wiretest.Broker)
	for i := range int32(sends) {
		conn.Client.Send(wiretest.Request(codec.SendMessage, i))
		code := int32(codec.Success)
		if i == slowOne {
			c.Wait(500 * time.Millisecond)
			code = codec.SystemBusy
		}
		conn.Server.Send(wiretest.Response(code, i))
		c.Wait(time.Second)
	}
	m := model.New(model.Options{})
	collector := New(m)
	recordtest.Run(t, c.Input(), m)

	timeline := collector.Timeline()
	var total Span
	for _, span := range timeline.Spans {
		total = total.joinedWith(span)
	}
	if total.Requests != sends || total.Errors != 1 || len(timeline.Spans) > maxSpans {
		t.Errorf("got %+v in %d spans", total, len(timeline.Spans))
	}
	if worst := timeline.Spans[slowOne*time.Second/timeline.Width]; worst.Errors != 1 || worst.Slowest < 500*time.Millisecond {
		t.Errorf("the slow refusal's span has %+v", worst)
	}
}
