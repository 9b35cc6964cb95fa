package diff

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"rmqsniff/codec"
	"rmqsniff/internal/model"
	"rmqsniff/internal/testkit/recordtest"
	"rmqsniff/internal/testkit/wiretest"
)

// scene describes made-up traffic with random arrivals, latencies and sizes.
type scene struct {
	span, gap, latency time.Duration // the last two are means
	size               int
	refusals           float64
	version            int32
	tags, members      string
	queues             int
	client, broker     string
}

var usual = scene{
	span:    time.Minute,
	gap:     200 * time.Millisecond,
	latency: 3 * time.Millisecond,
	size:    100,
	version: 407,
	tags:    "paid",
	members: `"10.0.1.1@1","10.0.1.2@2"`,
	queues:  8,
	client:  wiretest.Client,
	broker:  wiretest.Broker,
}

func (s scene) profile(t *testing.T, seed uint64) *Profile {
	t.Helper()
	random := rand.New(rand.NewPCG(seed, 1))
	around := func(mean time.Duration) time.Duration { return time.Duration(random.ExpFloat64() * float64(mean)) }
	c := wiretest.New()
	conn := c.Dial(s.client, s.broker)
	exchange := func(request, response codec.Draft) {
		request.Version = s.version
		conn.Client.Send(request)
		c.Wait(around(s.latency))
		conn.Server.Send(response)
	}
	success := wiretest.Response(codec.Success, 1)
	heartbeat := `{"consumerDataSet":[{"groupName":"billing","subscriptionDataSet":[{"topic":"orders","subString":%q}]}]}`
	exchange(wiretest.WithBody(wiretest.Request(codec.HeartBeat, 1), fmt.Sprintf(heartbeat, s.tags)), success)
	exchange(wiretest.Request(codec.GetConsumerListByGroup, 1, "consumerGroup", "billing"),
		wiretest.WithBody(success, `{"consumerIdList":[`+s.members+`]}`))
	route := `{"queueDatas":[{"brokerName":"broker-a","readQueueNums":%d,"writeQueueNums":%[1]d,"perm":6}]}`
	exchange(wiretest.Request(codec.GetRouteInfoByTopic, 1, "topic", "orders"), wiretest.WithBody(success, fmt.Sprintf(route, s.queues)))

	for c.Now.Sub(wiretest.Start) < s.span {
		c.Wait(around(s.gap))
		response := success
		if random.Float64() < s.refusals {
			response = wiretest.Response(codec.SystemBusy, 1)
		}
		body := strings.Repeat("x", 1+random.IntN(2*s.size))
		exchange(wiretest.WithBody(wiretest.Request(codec.SendMessageV2, 1, "a", "checkout", "b", "orders"), body), response)
	}
	m := model.New(model.Options{})
	profile := NewProfile(m, nil)
	recordtest.Run(t, c.Input(), m)
	return profile
}

func TestChanceAndLengthAreNoChange(t *testing.T) {
	if testing.Short() {
		t.Skip("reads much traffic")
	}
	short := usual
	short.refusals = 0.02
	long := short
	long.span *= 3
	for seed := range uint64(8) {
		result := Compare(short.profile(t, seed), long.profile(t, 100+seed))
		if len(result.Changes)+len(result.Notes) > 0 {
			t.Errorf("seed %d: %+v", seed, result)
		}
	}
}

func TestEachKindOfChangeIsFoundAlone(t *testing.T) {
	before := usual.profile(t, 1)
	for want, change := range map[string]func(*scene){
		"more sends to orders":                          func(s *scene) { s.gap /= 3 },
		"fewer sends to orders":                         func(s *scene) { s.gap *= 3 },
		"more size of the messages to orders":           func(s *scene) { s.size *= 4 },
		"errors sends to orders":                        func(s *scene) { s.refusals = 0.1 },
		"config release of client 10.0.1.1":             func(s *scene) { s.version = 413 },
		"config subscription of consumer group billing": func(s *scene) { s.tags = "created" },
		"fewer members of consumer group billing":       func(s *scene) { s.members = `"10.0.1.1@9"` },
		"config route of orders":                        func(s *scene) { s.queues = 4 },
		"":                                              func(s *scene) { s.members = `"10.0.1.1@7","10.0.1.2@8"` }, // a restart

		"slower sends to orders; slower server 10.0.0.21:10911": func(s *scene) { s.latency *= 10 },
	} {
		after := usual
		change(&after)
		changes := Compare(before, after.profile(t, 2)).Changes
		for _, found := range changes {
			if !strings.Contains(want, string(found.Direction)+" "+found.Subject) {
				t.Errorf("want %q, and got %+v", want, found)
			}
		}
		if len(changes) != len(strings.FieldsFunc(want, func(r rune) bool { return r == ';' })) {
			t.Errorf("want %q, and got %+v", want, changes)
		}
	}
}

func TestDifferentPlacesAreNamed(t *testing.T) {
	elsewhere := usual
	elsewhere.client = "10.0.9.1:5000"
	elsewhere.broker = "10.0.9.2:10911"
	notes := Compare(usual.profile(t, 1), elsewhere.profile(t, 1)).Notes
	if len(notes) != 1 || !strings.Contains(notes[0].String(), "different places") {
		t.Errorf("got %q", notes)
	}
}
