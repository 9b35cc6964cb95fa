package network_test

import (
	"testing"
	"time"

	"rmqsniff/internal/insight/doctor/rules/network"
	. "rmqsniff/internal/testkit/doctortest"
)

func TestConnectionDropped(t *testing.T) {
	Tell(t, network.ConnectionDropped, []Story{
		{Name: "closed on a send", Want: "error connection-dropped", Says: "10.0.0.21:10911 closed 1 connection from 10.0.1.1", Play: func(s *Scene) {
			s.Connect(App1, BrokerA).Works().Ask(Send("orders")).Server.Fin()
		}},
		{Name: "reset after a silence", Want: "error connection-dropped", Says: "points at a firewall", Play: func(s *Scene) {
			s.Connect(App1, BrokerA).Works().Wait(25*time.Second).Retransmit(1, 0).Server.Reset()
		}},
		{Name: "client closes first", Play: func(s *Scene) { s.Connect(App1, BrokerA).Works().Ask(Send("orders")).Close() }},
		{Name: "only a poll is open", Play: func(s *Scene) { s.Connect(App1, BrokerA).Works().Ask(Pull("orders", 0)).Server.Fin() }},
	})
}
