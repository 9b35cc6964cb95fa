package stats

import (
	"testing"
	"time"

	"rmqsniff/codec"
	"rmqsniff/internal/filter/field"
	"rmqsniff/internal/model"
	"rmqsniff/internal/testkit/recordtest"
	"rmqsniff/internal/testkit/wiretest"
)

func TestMessagesAreThoseOfTheRecordings(t *testing.T) {
	for _, sample := range []string{"demo", "pop", "go-client", "binary-header"} {
		want := map[string]int64{}
		for _, f := range wiretest.Frames(t, sample) {
			for _, m := range f.Messages {
				want[m.Topic]++
			}
		}
		report := func(p *Period) {
			for _, g := range p.Sorted(FigureNamed("count"), 0) {
				want[g.Key[0].Text] -= g.Count
			}
		}
		collector := &Collector{By: field.NamedAll("message.topic"), Messages: true, Interval: time.Second, Report: report}
		m := model.New(model.Options{})
		collector.Read(m)
		recordtest.Run(t, recordtest.Sample(sample), m)
		for topic, missed := range want {
			if missed != 0 {
				t.Errorf("%s: %d messages of %s were not counted", sample, missed, topic)
			}
		}
	}
}

func TestTimerMessageWaitsFromItsDueTimeAndCommitsAreTimed(t *testing.T) {
	c := wiretest.New()
	c.Step = 0
	conn := c.Dial(wiretest.Client, wiretest.Broker)
	queue := []string{"consumerGroup", "billing", "topic", "orders", "queueId", "0"}
	born := c.Now.Std().Add(-62 * time.Second).UnixMilli()
	timer := wiretest.Message{Topic: "orders", QueueOffset: 7, BornTime: born, Properties: wiretest.Properties("TIMER_DELAY_SEC", "60")}
	next := timer
	next.QueueOffset++
	conn.Client.Send(wiretest.Request(codec.PullMessage, 1, queue...))
	conn.Server.Send(wiretest.WithBody(wiretest.Response(codec.Success, 1), wiretest.Stored(timer, next)))
	for _, offset := range []string{"7", "8", "8", "9"} {
		c.Wait(5 * time.Second)
		conn.Client.Send(wiretest.Oneway(codec.UpdateConsumerOffset, 2, append(queue, "commitOffset", offset)...))
	}

	groups := collect(t, c, &Collector{By: field.NamedAll("group"), Messages: true}, nil)
	row := groups.Sorted(FigureNamed("count"), 0)[0].Row()
	if row.Latency.Max.Round(time.Second) != 62*time.Second || row.Wait.Max.Round(time.Second) != 2*time.Second {
		t.Errorf("the age is %v and the wait %v, want 62s and 2s", row.Latency.Max, row.Wait.Max)
	}
	if row.Commit.Count != 2 || row.Commit.P50 != 10*time.Second || row.Commit.Max != 20*time.Second {
		t.Errorf("the commits came after %+v, want 10s and 20s", row.Commit)
	}
}
