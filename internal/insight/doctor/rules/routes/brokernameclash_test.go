package routes_test

import (
	"testing"
	"time"

	"rmqsniff/internal/insight/doctor/rules/routes"
	. "rmqsniff/internal/testkit/doctortest"
)

// mastersInTurn plays a refresh of a route for each address.
func mastersInTurn(addresses ...string) func(*Scene) {
	return func(s *Scene) {
		l := s.Connect(App1, NameServer)
		s.Every(30*time.Second, len(addresses), func(i int) { l.Call(LookUp("orders"), Route(addresses[i], 6)) })
	}
}

func TestBrokerNameClash(t *testing.T) {
	Tell(t, routes.BrokerNameClash, []Story{
		{Name: "back and forth", Want: "error broker-name-clash", Says: "changed hands 3 times", Play: mastersInTurn(BrokerA, BrokerB, BrokerA, BrokerB)},
		{Name: "moved, and moved back", Play: mastersInTurn(BrokerA, BrokerB, BrokerB, BrokerA)},
	})
}
