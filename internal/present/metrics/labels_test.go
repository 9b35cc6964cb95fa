package metrics

import (
	"fmt"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"rmqsniff/codec"
	"rmqsniff/internal/bounded"
	"rmqsniff/internal/testkit/recordtest"
	"rmqsniff/internal/testkit/wiretest"
)

// fewSeries is the limit with the least memory.
var fewSeries = bounded.NewPool(bounded.Least).Bytes(bounded.Results) / seriesCost

func monitoredInLittleMemory(t *testing.T, c *wiretest.Capture, live bool) page {
	registry := prometheus.NewRegistry()
	recordtest.Run(t, c.Input(), New(registry, Options{Memory: bounded.NewPool(bounded.Least), Live: live}))
	return scrape(t, registry)
}

func sendTo(conn *wiretest.Conn, topic string, times int, code int32) {
	for i := range times {
		conn.Client.Send(send(i, topic))
		conn.Server.Send(wiretest.Response(code, int32(i)))
	}
}

func sendToEach(conn *wiretest.Conn, prefix string, topics, times int) {
	for i := range topics {
		sendTo(conn, fmt.Sprint(prefix, i), times, codec.Success)
	}
}

func TestHeaviestAndWorstGetSeriesHoweverLateTheyCome(t *testing.T) {
	c := wiretest.New()
	conn := c.Dial(wiretest.Client, wiretest.Broker)
	sendTo(conn, "early", 50, codec.Success)
	sendToEach(conn, "topic-", 4*fewSeries, 1)
	sendTo(conn, "busy", 100, codec.Success)
	sendTo(conn, "failing", 2, codec.SystemBusy)

	p := monitoredInLittleMemory(t, c, false)
	p.expect(t, 50+4*fewSeries+100+2, "rmqsniff_requests_total")
	p.expect(t, 50, "rmqsniff_requests_total", `topic="early"`)
	p.expect(t, 2, "rmqsniff_requests_total", `topic="failing"`)
	if busy := p.sum("rmqsniff_requests_total", `topic="busy"`); busy < 90 {
		t.Errorf("the busy topic has %v of its 100 requests", busy)
	}
	if n := len(p.series("rmqsniff_requests_total")); n != fewSeries+1 || p.sum("rmqsniff_limit_reached_total", `limit="labels"`) == 0 {
		t.Errorf("%d series, or the limit is not told", n)
	}
}

func TestUnknownCodesShareOneName(t *testing.T) {
	p := monitored(t, recordtest.Conversation(send(1, "orders"), wiretest.Oneway(7001, 2), wiretest.Oneway(7002, 3)).Input(), "")
	p.expect(t, 2, "rmqsniff_requests_total", `request_name="unknown"`)
}

func TestSeriesOutOfUseGiveWayWithoutRaisingOther(t *testing.T) {
	c := wiretest.New()
	conn := c.Dial(wiretest.Client, wiretest.Broker)
	sendToEach(conn, "old-", fewSeries, 8)
	sendTo(conn, "turned-away", 1, codec.Success)
	c.Idle(2 * time.Hour)
	sendTo(conn, "new", minLead/eventWeight, codec.Success)

	p := monitoredInLittleMemory(t, c, true)
	p.expect(t, 1, "rmqsniff_requests_total", `topic="new"`)
	p.expect(t, minLead/eventWeight, "rmqsniff_requests_total", `topic="other"`)
}
