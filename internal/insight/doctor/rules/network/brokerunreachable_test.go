package network_test

import (
	"testing"
	"time"

	"rmqsniff/internal/insight/doctor/rules/network"
	. "rmqsniff/internal/testkit/doctortest"
)

func TestBrokerUnreachable(t *testing.T) {
	Tell(t, network.BrokerUnreachable, []Story{
		{Name: "route comes later", Want: "error broker-unreachable", Says: "broker-a (172.17.0.2:7000) cannot be reached from 10.0.1.1: 3 SYNs", Play: func(s *Scene) {
			s.Refuse(3, App1, "172.17.0.2:7000")
			s.Connect(App1, NameServer).Call(LookUp("orders"), Route("172.17.0.2:7000", 6))
		}},
		{Name: "ICMP from a container's address", Want: "error broker-unreachable", Says: "looks like a Docker container's own", Play: func(s *Scene) {
			s.Connect(App1, NameServer).Call(LookUp("orders"), Route("172.17.0.2:10911", 6))
			s.Every(time.Second, 3, func(int) {
				l := s.Resume(App1, "172.17.0.2:10911")
				l.Syn()
				l.Unreachable()
			})
		}},
		{Name: "restart", Want: "info broker-unreachable", Says: "It answered again", Play: func(s *Scene) {
			s.Connect(App1, BrokerA).Works().Close()
			s.Refuse(8, App1, BrokerA)
			s.Connect(App1, BrokerA).Works()
		}},
		{Name: "restart seen only in handshakes", Want: "info broker-unreachable", Says: "It answered again", Play: func(s *Scene) {
			s.Refuse(8, App1, BrokerA)
			s.Connect(App1, BrokerA)
		}},
		{Name: "two failures", Play: func(s *Scene) { s.Refuse(2, App1, BrokerA) }},
		{Name: "somebody else's server", Play: func(s *Scene) { s.Refuse(9, App1, "10.0.0.21:5432") }},
	})
}
