package messages

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"rmqsniff/codec"
	"rmqsniff/internal/bounded"
	"rmqsniff/internal/filter"
	"rmqsniff/internal/filter/field"
	"rmqsniff/internal/model"
	"rmqsniff/internal/testkit/recordtest"
	"rmqsniff/internal/testkit/wiretest"
)

const otherBroker = "10.0.0.22:10911"

var identity = wiretest.Properties("UNIQ_KEY", "ID")

// producer sends one message again and again.
type producer struct {
	*wiretest.Capture
	conns  map[string]*wiretest.Conn
	opaque int32
}

func (p *producer) to(server string) *wiretest.Conn {
	if p.conns[server] == nil {
		p.conns[server] = p.Dial(wiretest.Client, server)
	}
	return p.conns[server]
}

func (p *producer) send(broker string) {
	p.opaque++
	send := wiretest.Request(codec.SendMessageV2, p.opaque, "b", "orders", "i", identity)
	p.to(broker).Client.Send(wiretest.WithBody(send, "body"))
}

func (p *producer) try(broker string, result int32) {
	p.send(broker)
	response := wiretest.Response(result, p.opaque)
	if result == codec.Success {
		response = wiretest.Response(result, p.opaque, "queueId", "0", "queueOffset", "1", "msgId", "A")
	}
	p.to(broker).Server.Send(response)
}

func (p *producer) askRoute() {
	p.to(wiretest.NameServer).Client.Send(wiretest.Request(codec.GetRouteInfoByTopic, 99, "topic", "orders"))
	p.to(wiretest.NameServer).Server.Send(wiretest.Response(codec.Success, 99))
}

func TestUnstoredIsSureOnlyOfWhatTheCaptureShows(t *testing.T) {
	const broker, busy = wiretest.Broker, codec.SystemBusy
	for _, test := range []struct {
		name, want string
		traffic    func(*producer)
	}{
		{name: "a later try is stored", want: "", traffic: func(p *producer) {
			p.try(broker, busy)
			p.try(otherBroker, codec.Success)
		}},
		{name: "a try is stored before an earlier one is given up", want: "", traffic: func(p *producer) {
			p.send(broker)
			p.Wait(3 * time.Second)
			p.try(otherBroker, codec.Success)
			p.Idle(40 * time.Second)
		}},
		{name: "it is delivered", want: "", traffic: func(p *producer) {
			p.send(broker)
			p.to(otherBroker).Client.Send(wiretest.Request(codec.PullMessage, 7, "topic", "orders"))
			body := wiretest.Stored(wiretest.Message{Topic: "orders", Properties: identity})
			p.to(otherBroker).Server.Send(wiretest.WithBody(wiretest.Response(codec.Success, 7), body))
		}},
		{name: "one broker refuses all three tries", want: "no 3 every try was refused", traffic: func(p *producer) {
			for range 3 {
				p.try(broker, busy)
			}
		}},
		{name: "refused, seen at the broker", want: "unknown 1 .*capture on the producer's host", traffic: func(p *producer) {
			p.try(broker, busy)
			p.Idle(5 * time.Second)
		}},
		{name: "refused, seen at the producer", want: "no 1 ", traffic: func(p *producer) {
			p.askRoute()
			p.try(broker, busy)
			p.Idle(5 * time.Second)
		}},
		{name: "refused as the capture ends", want: "unknown 1 .*the capture ends", traffic: func(p *producer) {
			p.askRoute()
			p.try(broker, busy)
		}},
		{name: "refused, and a packet is missing", want: "unknown 1 .*are missing", traffic: func(p *producer) {
			p.askRoute()
			p.try(broker, busy)
			p.to(broker).Client.Lose([]byte("another try"))
			p.to(broker).Client.Send(wiretest.Oneway(codec.HeartBeat, 8))
			p.Idle(5 * time.Second)
		}},
		{name: "no answer and then a refusal", want: "unknown 2 a try got no answer", traffic: func(p *producer) {
			p.askRoute()
			p.send(broker)
			p.try(otherBroker, busy)
			p.Idle(5 * time.Second)
		}},
		{name: "one-way", want: "unknown 1 it was sent one-way", traffic: func(p *producer) {
			p.to(broker).Client.Send(wiretest.Oneway(codec.SendMessageV2, 1, "b", "orders", "i", identity))
		}},
	} {
		p := &producer{Capture: wiretest.New(), conns: map[string]*wiretest.Conn{}}
		test.traffic(p)
		m := model.New(model.Options{})
		unstored := NewUnstored(m, nil)
		recordtest.Run(t, p.Input(), m)
		var rows []string
		unstored.Each(func(s *field.Subject) {
			rows = append(rows, fmt.Sprint(s.Unconfirmed.Stored(), " ", s.Unconfirmed.Tries, " ", s.Unconfirmed.Reason))
		})
		got := strings.Join(rows, "\n")
		start, within, _ := strings.Cut(test.want, ".*")
		if len(rows) != min(len(test.want), 1) || !strings.HasPrefix(got, start) || !strings.Contains(got, within) {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}

func TestUnstoredIsNotSureOnceMemoryWasShort(t *testing.T) {
	p := &producer{Capture: wiretest.New(), conns: map[string]*wiretest.Conn{}}
	for range 3 {
		p.try(wiretest.Broker, codec.SystemBusy)
	}
	m := model.New(model.Options{})
	unstored := NewUnstored(m, nil)
	unstored.failed.Charge(math.MaxInt32, bounded.Routine) // which is refused, and counts as given up
	recordtest.Run(t, p.Input(), m)
	var stored []string
	unstored.Each(func(s *field.Subject) { stored = append(stored, s.Unconfirmed.Stored()) })
	if !slices.Equal(stored, []string{"unknown"}) {
		t.Errorf("got %q, want one unknown message", stored)
	}
}

func TestSorterListsTheLargestWithoutHoles(t *testing.T) {
	var frames []codec.Draft
	var want []int
	for i := range 100 {
		size := 1 + i*37%100
		frames = append(frames, wiretest.WithBody(wiretest.Oneway(codec.SendMessage, 1), strings.Repeat("x", size)))
		want = append(want, 100-i)
	}
	share := func(budget bounded.Budget) *bounded.Share { return bounded.NewPool(budget).Share(bounded.Sole) }
	const ample, tiny = bounded.Default, 100 << 10
	for _, sorter := range []*Sorter{{Memory: share(ample)}, {Top: 3, Memory: share(ample)}, {Top: 3, Memory: share(tiny)}, {Memory: share(tiny)}} {
		sorter.By = field.Named("message.body_length")
		var everything *filter.Filter
		recordtest.Run(t, recordtest.Conversation(frames...).Input(), everything.MessageGate(sorter.Add))
		var got []int
		sorter.Each(func(s *field.Subject) { got = append(got, int(s.Shown(sorter.By)[0].Num)) })

		_, isShort := sorter.Shortage()
		isWhole := len(got) == len(want) || len(got) == sorter.Top
		expectsShort := sorter.Memory.Limit() < tiny && sorter.Top == 0
		if len(got) == 0 || !slices.Equal(got, want[:len(got)]) || isShort != expectsShort || isWhole == isShort {
			t.Errorf("top %d in %d bytes: got %v, and short is %t", sorter.Top, sorter.Memory.Limit(), got, isShort)
		}
	}
}

func TestUnansweredTryCountsLongAfterTheModelHasForgottenIt(t *testing.T) {
	p := &producer{Capture: wiretest.New(), conns: map[string]*wiretest.Conn{}}
	p.send(wiretest.Broker)
	p.Idle(time.Minute)
	p.Idle(10 * time.Minute)
	for range 3 {
		p.try(wiretest.Broker, codec.SystemBusy)
	}
	m := model.New(model.Options{})
	unstored := NewUnstored(m, nil)
	recordtest.Run(t, p.Input(), m)
	var got []string
	unstored.Each(func(s *field.Subject) { got = append(got, fmt.Sprint(s.Unconfirmed.Stored(), s.Unconfirmed.Tries)) })
	if !slices.Equal(got, []string{"unknown4"}) {
		t.Errorf("got %q", got)
	}
}
