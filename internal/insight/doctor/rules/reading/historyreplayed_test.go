package reading_test

import (
	"testing"
	"time"

	"rmqsniff/codec"
	"rmqsniff/internal/insight/doctor/rules/reading"
	. "rmqsniff/internal/testkit/doctortest"
)

// starts plays a group that is given offset 0 of a queue with that many messages.
func starts(end int) func(*Scene) {
	return func(s *Scene) {
		s.Connect(App1, BrokerA).Call(Heartbeat("a", "orders:*"), OK()).Call(OfQueue(codec.QueryConsumerOffset, "orders"), OK("offset", "0")).
			Call(Pull("orders", 0), Deliver(end))
	}
}

func TestHistoryReplayed(t *testing.T) {
	Tell(t, reading.HistoryReplayed, []Story{
		{Name: "full queue", Want: "info history-replayed", Says: "reads the 500 messages already there", Play: starts(500)},
		{Name: "empty queue", Play: starts(0)},
		{Name: "first pull refused", Want: "info history-replayed", Says: "in 1 queue", Play: func(s *Scene) {
			s.Connect(App1, BrokerA).Call(Heartbeat("a", "orders:*"), OK()).Call(OfQueue(codec.QueryConsumerOffset, "orders"), OK("offset", "0")).
				Call(Pull("orders", 0), Refused(codec.SubscriptionNotLatest, "")).Call(Pull("orders", 0), Deliver(500))
		}},
		{Name: "broker that the group had missed", Play: func(s *Scene) {
			s.Connect(App1, BrokerB).Call(Pull("orders", 9), Deliver(9)).Wait(15 * time.Second)
			starts(500)(s)
		}},
	})
}
