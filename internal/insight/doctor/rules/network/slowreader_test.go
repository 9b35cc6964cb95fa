package network_test

import (
	"testing"
	"time"

	"rmqsniff/internal/insight/doctor/rules/network"
	. "rmqsniff/internal/testkit/doctortest"
)

func TestSlowReader(t *testing.T) {
	Tell(t, network.SlowReader, []Story{
		{Name: "closed window", Want: "warning slow-reader", Says: "Client 10.0.1.1:40001 stopped reading", Play: func(s *Scene) {
			s.Connect(App1, BrokerA).Works().Stall(2 * time.Second)
		}},
		{Name: "closed for a moment", Play: func(s *Scene) { s.Connect(App1, BrokerA).Works().Stall(300 * time.Millisecond) }},
	})
}
