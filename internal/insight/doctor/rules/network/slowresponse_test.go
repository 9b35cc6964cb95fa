package network_test

import (
	"testing"
	"time"

	"rmqsniff/codec"
	"rmqsniff/internal/insight/doctor/rules/network"
	. "rmqsniff/internal/testkit/doctortest"
)

func TestSlowResponse(t *testing.T) {
	Tell(t, network.SlowResponse, []Story{
		{Name: "late answer", Want: "warning slow-response", Says: "10.0.0.21:10911 kept 1 of 2 requests waiting for 1 s or more, at worst 1.50 s", Play: func(s *Scene) {
			s.Connect(App1, BrokerA).Works().Ask(Send("orders")).Wait(1500 * time.Millisecond).Answer(OK())
		}},
		{Name: "client gives up", Want: "error slow-response", Says: "1 request got no answer", Play: func(s *Scene) {
			s.Connect(App1, BrokerA).Works().Ask(Send("orders")).Wait(3 * time.Second).Close()
		}},
		{Name: "open when the capture ends", Want: "error slow-response", Says: "at worst 4.00 s", Play: func(s *Scene) {
			s.Connect(App1, BrokerA).Works().Ask(Send("orders")).Wait(4 * time.Second)
			s.Connect(App2, NameServer)
		}},
		{Name: "capture ends before the answer is due", Play: func(s *Scene) {
			s.Connect(App1, BrokerA).Works().Ask(Send("orders"))
			s.Idle(2 * time.Second)
		}},
		{Name: "two ports of a proxy, with the clients on its host", Want: "warning slow-response, warning slow-response", Play: func(s *Scene) {
			for _, proxy := range []string{"10.0.0.30:8080", "10.0.0.30:8081"} {
				l := s.Connect("10.0.0.30", proxy).Call(LookUp("orders"), Route(proxy, 6))
				l.Ask(Send("orders")).Wait(1500 * time.Millisecond).Answer(OK())
			}
		}},
		{Name: "just in time", Play: func(s *Scene) {
			s.Connect(App1, BrokerA).Ask(Send("orders")).Wait(900 * time.Millisecond).Answer(OK())
		}},
		{Name: "held pull", Play: func(s *Scene) {
			s.Connect(App1, BrokerA).Ask(Pull("orders", 0)).Wait(15 * time.Second).Answer(Refused(codec.PullNotFound, ""))
		}},
		{Name: "notice that a proxy relays without the one-way bit", Play: func(s *Scene) {
			s.Connect(App1, BrokerA).Works().Server.Send(Request(codec.NotifyConsumerIdsChanged, "consumerGroup", "billing"))
			s.Idle(time.Minute)
		}},
		{Name: "answer in a gap", Want: "info capture-loss", Play: func(s *Scene) {
			l := s.Connect(App1, BrokerA).Works().Ask(Send("orders"))
			l.Server.Lose(OK().Encode())
			l.Wait(5 * time.Second).Works().Close()
		}},
		{Name: "rest of the connection not captured", Play: func(s *Scene) {
			s.Connect(App1, BrokerA).Works().Ask(Send("orders")).Wait(10 * time.Second)
			s.Connect(App2, BrokerA).Works()
		}},
	})
}
