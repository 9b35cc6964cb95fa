package delivery_test

import (
	"testing"

	"rmqsniff/internal/insight/doctor/rules/delivery"
	. "rmqsniff/internal/testkit/doctortest"
)

// getsTimer plays the delivery of a message that was born just now, and is due in 10 minutes.
func getsTimer(properties ...string) func(*Scene) {
	return func(s *Scene) {
		m := Message("orders", 1, append(properties, "TIMER_DELAY_SEC", "600", "KEYS", "order-7")...)
		m.BornTime = s.Now.Std().UnixMilli()
		m.StoreTime = m.BornTime
		s.Connect(App1, BrokerA).Call(Pull("orders", 1), Deliver(2, m))
	}
}

func TestTimerIgnored(t *testing.T) {
	Tell(t, delivery.TimerIgnored, []Story{
		{Name: "at once", Want: "error timer-ignored", Says: "before they were due. One of them is order-7", Play: getsTimer()},
		{Name: "kept back by the broker", Play: getsTimer("TIMER_OUT_MS", "1")},
	})
}
