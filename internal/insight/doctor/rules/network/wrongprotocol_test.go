package network_test

import (
	"testing"

	"rmqsniff/internal/insight/doctor/rules/network"
	. "rmqsniff/internal/testkit/doctortest"
)

func TestWrongProtocol(t *testing.T) {
	Tell(t, network.WrongProtocol, []Story{
		{Name: "HTTP", Want: "warning wrong-protocol", Says: "10.0.1.2 speaks HTTP to broker 10.0.0.21:10911", Play: func(s *Scene) { s.Greet(App2, BrokerA, HttpGet, "") }},
		{Name: "gRPC at a name server", Want: "warning wrong-protocol", Says: "gRPC", Play: func(s *Scene) { s.Greet(App2, NameServer, GrpcPreface, "") }},
		{Name: "gRPC at a proxy", Play: func(s *Scene) {
			s.Connect(App1, "10.0.0.30:8080").Works()
			s.Greet(App2, "10.0.0.30:8080", GrpcPreface, "\x00\x00\x00\x04\x00\x00\x00\x00\x00")
		}},
		{Name: "somebody else's server", Play: func(s *Scene) { s.Greet(App2, "10.0.0.21:80", HttpGet, "") }},
	})
}
