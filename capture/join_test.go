package capture_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/pipeline"
	"rmqsniff/internal/record"
	"rmqsniff/internal/testkit/wiretest"
)

// farHost sends each of its packets when that is due, as a live capture does.
type farHost struct {
	*io.PipeReader
	name string
	// lead is how far its clock is ahead at first, and drift how much it gains in a second. said is what it claims.
	lead, drift, said time.Duration
	failure           error
}

func (h *farHost) Name() string             { return h.name }
func (h *farHost) ClockLead() time.Duration { return h.said }
func (h *farHost) Dropped() int64           { return 3 }
func (h *farHost) Stop()                    {}

func (h *farHost) Close() error {
	h.PipeReader.Close()
	return h.failure
}

// play sends packets, whose times are true ones, and ends at that time.
func (h *farHost) play(packets []capture.Packet, end time.Time) capture.Remote {
	var pipe *io.PipeWriter
	h.PipeReader, pipe = io.Pipe()
	start := time.Now()
	go func() {
		defer pipe.Close()
		w := capture.NewWriter(pipe, capture.Pcapng)
		for _, p := range packets {
			time.Sleep(time.Until(p.Time.Std()))
			p.Time = p.Time.Add(h.lead + time.Duration(time.Since(start).Seconds()*float64(h.drift)))
			if w.Write(&p) != nil || w.Flush() != nil {
				return
			}
		}
		time.Sleep(time.Until(end))
	}()
	return h
}

const oneWay, atServer = 20 * time.Millisecond, 7 * time.Millisecond

// sendsAtBothEnds returns a send a second, as the client's host and the broker's see them.
func sendsAtBothEnds(sends int) (client, broker []capture.Packet) {
	c := wiretest.New()
	c.Now = capture.Time(time.Now().UnixNano())
	conn := c.Join(wiretest.Client, wiretest.Broker)
	seenLater := func(by time.Duration) {
		p := c.Packets[len(c.Packets)-1]
		p.Time = p.Time.Add(by)
		broker = append(broker, p)
	}
	c.Step = 0
	for i := range sends {
		c.Wait(time.Second)
		conn.Client.Hold(wiretest.Encode(wiretest.TypicalSend(i, "orders", 100))).Send()
		seenLater(oneWay)
		c.Wait(2*oneWay + atServer)
		conn.Server.Hold(wiretest.Encode(wiretest.TypicalReceipt(i))).Send()
		seenLater(-oneWay)
		conn.Client.Ack()
		seenLater(oneWay)
	}
	return c.Packets, broker
}

// outcomes keeps the responses, and the requests that got none.
type outcomes struct {
	record.Ignore
	waits     []time.Duration
	responses []record.Facts
	settled   []record.Facts
}

func (e *outcomes) Settled(r *record.Record) { e.settled = append(e.settled, r.Facts) }

func (e *outcomes) Record(r *record.Record) {
	if wait, paired := r.Elapsed(); paired {
		e.waits = append(e.waits, wait)
		e.responses = append(e.responses, r.Facts)
	}
}

func TestJoinedHostsSplitEachWaitWhateverTheirClocks(t *testing.T) {
	for name, far := range map[string]farHost{
		"same clock":             {},
		"an hour ahead":          {lead: time.Hour, said: time.Hour + 30*time.Millisecond},
		"behind, and never said": {lead: -5 * time.Minute},
		"drifting":               {drift: 400 * time.Microsecond},
	} {
		for _, brokerFirst := range []bool{false, true} {
			t.Run(name, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					const sends = 600
					atClient, atBroker := sendsAtBothEnds(sends)
					end := atClient[len(atClient)-1].Time.Std().Add(time.Second)
					broker := far
					broker.name = "broker-a"
					remotes := []capture.Remote{(&farHost{name: "app-1"}).play(atClient, end), broker.play(atBroker, end)}
					if brokerFirst {
						slices.Reverse(remotes)
					}
					var got outcomes
					report, err := pipeline.Run(context.Background(), capture.Join(remotes, nil), pipeline.Options{}, &got)
					if err != nil || len(got.responses) != sends || report.Capture.Dropped != 6 {
						t.Fatalf("got %d responses, %d drops and %v", len(got.responses), report.Capture.Dropped, err)
					}
					for i, r := range got.responses {
						isExact := (r.ServerTime-atServer).Abs() < 50*time.Microsecond && (got.waits[i]-atServer-2*oneWay).Abs() < 50*time.Microsecond
						if !isExact || r.Host != "app-1" {
							t.Fatalf("send %d waited %s, %s of that at the server, as seen on %q", i, got.waits[i], r.ServerTime, r.Host)
						}
					}
					warnings := fmt.Sprint(report.Warnings())
					if strings.Contains(warnings, "the clock of") != (far.lead != 0) || strings.Contains(warnings, "timed wrongly") {
						t.Errorf("the warnings are:\n%s", warnings)
					}
				})
			})
		}
	}
}

func TestHostThatGoesAwayIsNamedAndItsSilenceAccusesNobody(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		staying, _ := sendsAtBothEnds(60)
		c := wiretest.New()
		c.Now = capture.Time(time.Now().Add(time.Second).UnixNano())
		conn := c.Dial("10.7.0.1:40000", "10.7.0.2:10911")
		conn.Client.Send(wiretest.TypicalSend(1, "orders", 10))
		leaving := &farHost{name: "app-2", failure: errors.New("app-2 went away")}
		source := capture.Join([]capture.Remote{
			(&farHost{name: "app-1"}).play(staying, time.Now().Add(70*time.Second)),
			leaving.play(c.Packets, time.Now().Add(16*time.Second)),
		}, []error{errors.New("app-3 cannot be reached")})

		var got outcomes
		report, err := pipeline.Run(context.Background(), source, pipeline.Options{}, &got)
		if err == nil || !strings.Contains(err.Error(), "app-2") || len(got.responses) != 60 {
			t.Errorf("got %d responses and %v", len(got.responses), err)
		}
		if len(got.settled) != 1 || got.settled[0].Outcome != record.Pending || got.settled[0].Host != "app-2" {
			t.Errorf("the request that was open: %+v", got.settled)
		}
		if fmt.Sprint(report.Warnings()[:2]) != "[app-3 cannot be reached app-2 went away]" || report.Capture.HasAllOfGroup("billing") {
			t.Errorf("got %+v", report.Capture)
		}
	})
}

func TestTimePassesWhileJoinedHostsAreSilent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		atClient, _ := sendsAtBothEnds(1)
		host := &farHost{name: "app-1", lead: time.Hour, said: time.Hour}
		var got outcomes
		_, err := pipeline.Run(context.Background(), capture.Join([]capture.Remote{host.play(atClient[:1], time.Now().Add(time.Minute))}, nil), pipeline.Options{}, &got)
		if err != nil || len(got.settled) != 1 || got.settled[0].Outcome == record.Pending {
			t.Errorf("got %+v and %v", got.settled, err)
		}
	})
}
