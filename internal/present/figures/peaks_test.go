package figures

import (
	"fmt"
	"testing"
	"time"

	"rmqsniff/codec"
	"rmqsniff/internal/insight/stats"
	"rmqsniff/internal/testkit/wiretest"
)

func TestPeakIsTheBusiestSecondHoweverLateItsAnswersCome(t *testing.T) {
	c := wiretest.New()
	conn := c.Dial(wiretest.Client, wiretest.Broker)
	send := func(opaque int32) codec.Draft { return wiretest.Request(codec.SendMessage, opaque, "topic", "orders") }
	for opaque := range int32(5) {
		conn.Client.Send(send(opaque))
	}
	for opaque := range int32(5) {
		c.Wait(2 * time.Second)
		conn.Server.Send(wiretest.Response(codec.Success, opaque))
	}
	c.Idle(5 * time.Minute)
	for opaque := range int32(3) {
		conn.Client.Send(send(5 + opaque))
	}
	got := printed(t, c, stats.Collector{By: by("topic")}, Printer{}, "count", "peak_rate", "peak_byte_rate")
	expect(t, got, fmt.Sprintf("8,5,%d", 5*len(wiretest.Encode(send(0)))))
}
