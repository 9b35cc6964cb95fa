package members_test

import (
	"testing"
	"time"

	"rmqsniff/internal/insight/doctor/rules/members"
	. "rmqsniff/internal/testkit/doctortest"
)

func TestDuplicateClientID(t *testing.T) {
	Tell(t, members.DuplicateClientID, []Story{
		{Name: "listed twice", Want: "error duplicate-client-id", Says: "group billing share the client id a@1",
			Play: Repeats(2, 20*time.Second, BrokerA, ListMembers(), Members("a@1", "b@1", "a@1"))},
		{Name: "while it reconnects", Play: func(s *Scene) {
			s.Connect(App1, BrokerA).Call(ListMembers(), Members("a@1", "a@1")).Wait(time.Second).Call(ListMembers(), Members("a@1"))
		}},
		{Name: "on two brokers", Play: func(s *Scene) {
			Repeats(2, 20*time.Second, BrokerA, ListMembers(), Members("a@1"))(s)
			Repeats(2, 20*time.Second, BrokerB, ListMembers(), Members("a@1"))(s)
		}},
	})
}
