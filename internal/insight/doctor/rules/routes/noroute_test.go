package routes_test

import (
	"testing"
	"time"

	"rmqsniff/internal/insight/doctor/rules/routes"
	. "rmqsniff/internal/testkit/doctortest"
)

func TestNoRoute(t *testing.T) {
	Tell(t, routes.NoRoute, []Story{
		{Name: "automatic creation is off", Want: "error no-route", Says: "Topic refunds is unknown to name server 10.0.0.10:9876: 3 look-ups", Play: func(s *Scene) {
			l := s.Connect(App1, NameServer)
			s.Every(time.Second, 3, func(int) { l.Call(LookUp("refunds"), NoSuchTopic).Call(LookUp("TBW102"), NoSuchTopic) })
		}},
		{Name: "consumer with a typing mistake", Want: "error no-route", Says: "There is a topic orders", Play: func(s *Scene) {
			s.Connect(App2, NameServer).Call(LookUp("orders"), Route(BrokerA, 6))
			Repeats(3, 20*time.Second, NameServer, LookUp("ordrs"), NoSuchTopic)(s)
		}},
		{Name: "read-only topic", Want: "error no-route", Says: "not writable (perm 4)", Play: Repeats(6, time.Second, NameServer, LookUp("orders"), Route(BrokerA, 4))},
		{Name: "master gone", Want: "error no-route", Says: "Broker broker-a has no master", Play: Repeats(3, 30*time.Second, NameServer, LookUp("orders"), OnlySlave)},
		{Name: "master restarts", Play: func(s *Scene) {
			s.Connect(App1, NameServer).Call(LookUp("orders"), OnlySlave).Wait(30*time.Second).Call(LookUp("orders"), Route(BrokerA, 6))
		}},
		{Name: "refresh of a read-only topic", Play: Repeats(6, 30*time.Second, NameServer, LookUp("orders"), Route(BrokerA, 4))},
		{Name: "new retry topic", Play: Repeats(6, 5*time.Second, NameServer, LookUp("%RETRY%billing"), NoSuchTopic)},
		{Name: "automatic creation", Play: func(s *Scene) {
			l := s.Connect(App1, NameServer)
			s.Every(3*time.Second, 4, func(int) { l.Call(LookUp("refunds"), NoSuchTopic).Call(LookUp("TBW102"), Route(BrokerA, 7)) })
		}},
		{Name: "created later", Play: func(s *Scene) {
			Repeats(5, 3*time.Second, NameServer, LookUp("refunds"), NoSuchTopic)(s)
			s.Connect(App1, NameServer).Call(LookUp("refunds"), Route(BrokerA, 6))
		}},
	})
}
