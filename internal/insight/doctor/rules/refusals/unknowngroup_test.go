package refusals_test

import (
	"testing"
	"time"

	"rmqsniff/codec"
	"rmqsniff/internal/insight/doctor/rules/refusals"
	. "rmqsniff/internal/testkit/doctortest"
)

func TestUnknownGroup(t *testing.T) {
	Tell(t, refusals.UnknownGroup, []Story{
		{Name: "on 4.x", Want: "error unknown-group", Says: "Group billing does not exist",
			Play: Repeats(1, 0, BrokerA, Pull("orders", 0), Refused(codec.SubscriptionGroupNotExist, "subscription group [billing] does not exist"))},
		{Name: "on 5.x", Want: "error unknown-group", Says: "Their heartbeats succeed", Play: func(s *Scene) {
			l := s.Connect(App1, BrokerA).Call(Heartbeat("a", "orders:*"), OK())
			s.Every(20*time.Second, 2, func(int) { l.Call(ListMembers(), NoMembers) })
		}},
		{Name: "member list overtakes the heartbeat", Play: func(s *Scene) {
			s.Connect(App1, BrokerA).Call(ListMembers(), NoMembers).Call(ListMembers(), NoMembers).
				Call(Heartbeat("a", "orders:*"), OK()).Call(ListMembers(), Members("a"))
		}},
	})
}
