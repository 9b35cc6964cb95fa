package network_test

import (
	"testing"

	"rmqsniff/internal/insight/doctor/rules/network"
	. "rmqsniff/internal/testkit/doctortest"
)

func TestVIPPortBlocked(t *testing.T) {
	Tell(t, network.VIPPortBlocked, []Story{
		{Name: "main port works", Want: "error vip-port-blocked", Says: "10.0.0.21:10909", Play: func(s *Scene) {
			s.Refuse(3, App1, "10.0.0.21:10909")
			s.Connect(App1, BrokerA).Works()
		}},
		{Name: "both ports down", Want: "error broker-unreachable", Says: "10.0.0.21:10911", Play: func(s *Scene) {
			s.Refuse(3, App1, "10.0.0.21:10909")
			s.Refuse(3, App1, BrokerA)
		}},
	})
}
