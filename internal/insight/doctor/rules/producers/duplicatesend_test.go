package producers_test

import (
	"testing"
	"time"

	"rmqsniff/codec"
	"rmqsniff/internal/insight/doctor/rules/producers"
	. "rmqsniff/internal/testkit/doctortest"
)

func TestDuplicateSend(t *testing.T) {
	Tell(t, producers.DuplicateSend, []Story{
		{Name: "two results", Want: "warning duplicate-send", Says: "stored twice in topic orders (order-7)", Play: func(s *Scene) {
			twice := Send("orders", "UNIQ_KEY", "ID1", "KEYS", "order-7")
			s.Connect(App1, BrokerA).Call(twice, StoredAt(1)).Call(twice, StoredAt(2))
		}},
		{Name: "two deliveries", Want: "warning duplicate-send", Says: "(ID1)",
			Play: Repeats(1, 0, BrokerA, Pull("orders", 1), Deliver(3, Message("orders", 1, "UNIQ_KEY", "ID1"), Message("orders", 2, "UNIQ_KEY", "ID1")))},
		{Name: "refused and tried again", Want: "error broker-busy", Play: func(s *Scene) {
			twice := Send("orders", "UNIQ_KEY", "ID1")
			s.Connect(App1, BrokerA).Call(twice, Refused(codec.SystemBusy, "")).Call(twice, StoredAt(2))
		}},
		{Name: "delivered twice", Play: Repeats(2, time.Second, BrokerA, Pull("orders", 1), Deliver(2, Message("orders", 1, "UNIQ_KEY", "ID1")))},
		{Name: "batch that shares a key", Play: func(s *Scene) {
			a, b := Message("orders", 1, "UNIQ_KEY", "ID1"), Message("orders", 2, "UNIQ_KEY", "ID1")
			a.StoreTime, b.StoreTime = 1, 1
			s.Connect(App1, BrokerA).Call(Pull("orders", 1), Deliver(3, a, b))
		}},
		{Name: "delayed copy", Play: func(s *Scene) {
			s.Connect(App1, BrokerA).Call(Send("orders", "UNIQ_KEY", "ID1", "DELAY", "2"), StoredAt(1)).
				Call(Pull("orders", 2), Deliver(3, Message("orders", 2, "UNIQ_KEY", "ID1", "REAL_TOPIC", "orders")))
		}},
	})
}
