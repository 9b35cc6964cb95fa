package reading_test

import (
	"testing"
	"time"

	"rmqsniff/internal/insight/doctor/rules/reading"
	. "rmqsniff/internal/testkit/doctortest"
)

func TestGroupGone(t *testing.T) {
	Tell(t, reading.GroupGone, []Story{
		{Name: "last member leaves", Want: "warning group-gone", Says: "lost its last member, and 45.", Play: Shop{Sends: FourQueues, Reads: Always(FourQueues), Leaves: 4}.Play},
		{Name: "lag after a quarter of an hour", Want: "warning group-gone", Says: "Its lag reached 176", Play: Shop{Sends: []int{0}, Reads: Always([]int{0}), Leaves: 4, Steps: 180}.Play},
		{Name: "restart", Play: Shop{Sends: FourQueues, Reads: Always(FourQueues), Leaves: 4, Returns: 8}.Play},
		{Name: "slow restart", Want: "info group-gone", Says: "It was back after", Play: Shop{Sends: FourQueues, Reads: Always(FourQueues), Leaves: 2, Returns: 12}.Play},
		{Name: "nothing to read", Play: Shop{Reads: Always(FourQueues), Leaves: 4}.Play},
		{Name: "seen from its own host", Play: func(s *Scene) {
			s.Connect(App1, NameServer).Call(LookUp("orders"), Route(BrokerA, 6))
			s.Connect(App1, BrokerA).Call(Heartbeat("a", "orders:*"), OK()).Call(Pull("orders", 0), Deliver(0)).Close()
			producer := s.Connect(App1, BrokerA)
			s.Every(5*time.Second, 12, func(i int) { producer.Call(Send("orders"), StoredAt(i)) })
		}},
	})
}
