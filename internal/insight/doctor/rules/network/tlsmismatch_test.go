package network_test

import (
	"testing"

	"rmqsniff/internal/insight/doctor/rules/network"
	. "rmqsniff/internal/testkit/doctortest"
)

func TestTLSMismatch(t *testing.T) {
	Tell(t, network.TLSMismatch, []Story{
		{Name: "server without TLS", Want: "error tls-mismatch, info encrypted", Says: "10.0.1.1 uses TLS, but broker 10.0.0.21:10911 does not", Play: func(s *Scene) {
			s.Every(0, 2, func(int) { s.Greet(App1, BrokerA, ClientHello, "") })
		}},
		{Name: "server that enforces TLS", Want: "error tls-mismatch, info encrypted", Says: "10.0.1.1 does not use TLS", Play: func(s *Scene) {
			s.Greet(App2, BrokerA, ClientHello, ServerHello)
			s.Every(0, 2, func(int) { s.Greet(App1, BrokerA, string(Send("orders").Encode()), "") })
		}},
		{Name: "one failure", Want: "info encrypted", Play: func(s *Scene) { s.Greet(App1, BrokerA, ClientHello, "") }},
		{Name: "both kinds served", Want: "info encrypted", Play: func(s *Scene) {
			s.Every(0, 2, func(int) { s.Greet(App2, BrokerA, ClientHello, ServerHello) })
			s.Connect(App1, BrokerA).Works()
		}},
	})
}
