package stats

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"rmqsniff/codec"
	"rmqsniff/internal/bounded"
	"rmqsniff/internal/filter/field"
	"rmqsniff/internal/model"
	"rmqsniff/internal/testkit/recordtest"
	"rmqsniff/internal/testkit/wiretest"
)

// collect runs a Collector of the whole capture, and returns its table.
func collect(t *testing.T, c *wiretest.Capture, collector *Collector, memory *bounded.Pool) (groups *Groups) {
	t.Helper()
	collector.Report = func(p *Period) { groups = p.Groups }
	m := model.New(model.Options{Memory: memory})
	collector.Read(m)
	recordtest.Run(t, c.Input(), m)
	return groups
}

func TestShortOfMemoryTheTotalsAndTheWorstGroupsSurvive(t *testing.T) {
	c := wiretest.New()
	conn := c.Dial(wiretest.Client, wiretest.Broker)
	var sent int32
	send := func(topic string, result int32, took time.Duration) {
		sent++
		conn.Client.Send(wiretest.Request(codec.SendMessage, sent, "topic", topic))
		c.Wait(took)
		conn.Server.Send(wiretest.Response(result, sent))
	}
	send("slow", codec.Success, time.Second)
	send("refused", codec.SystemBusy, 0)
	for i := range 400 * 3 { // more than the table holds, and each busier than any later one at first
		send(fmt.Sprint("early", i/3), codec.Success, 0)
	}
	for i := range 4000 {
		send(fmt.Sprint("late", i), codec.Success, 0)
		if i%40 == 0 {
			send("steady", codec.Success, 0)
		}
	}

	collector := &Collector{By: field.NamedAll("topic")}
	groups := collect(t, c, collector, bounded.NewPool(1<<19))
	for figure, want := range map[string]string{"max": "slow", "errors": "refused", "count": "steady"} {
		got := groups.Sorted(FigureNamed(figure), 1)[0].Key[0].Text
		if got != want {
			t.Errorf("by %s, %s leads; want %s", figure, got, want)
		}
	}
	var total Group
	for _, g := range groups.Sorted(FigureNamed("count"), 0) {
		total.Merge(g)
		isEarly := g.Key[0].Text == "slow" || g.Key[0].Text == "refused"
		if isEarly && g.Incomplete || g.Key[0].Text == "steady" && !g.Incomplete {
			t.Errorf("%s: incomplete is %t", g.Key[0].Text, g.Incomplete)
		}
	}
	if total.Count != int64(sent) || total.Errors != 1 || total.Latency.Count != int64(sent) {
		t.Errorf("the totals of %d sends are %+v", sent, total.Sums)
	}
	shortages := collector.Shortages()
	if len(shortages) != 1 || !strings.Contains(shortages[0].String(), "--memory") || groups.bytes > 2*groups.maxBytes {
		t.Errorf("%d bytes of %d, and %v", groups.bytes, groups.maxBytes, shortages)
	}
}
