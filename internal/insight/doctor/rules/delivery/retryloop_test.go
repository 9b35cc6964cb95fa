package delivery_test

import (
	"testing"

	"rmqsniff/internal/insight/doctor/rules/delivery"
	. "rmqsniff/internal/testkit/doctortest"
)

func TestRetryLoop(t *testing.T) {
	Tell(t, delivery.RetryLoop, []Story{
		{Name: "third retry", Want: "warning retry-loop", Says: "up to 3 times. It is order-7, of topic orders", Play: fails(3, "16", "0")},
		{Name: "pull from before the capture", Want: "warning retry-loop", Says: "Group billing keeps failing", Play: func(s *Scene) {
			m := Message("%RETRY%billing", 0, "KEYS", "order-7")
			m.ReconsumeTimes = 9
			s.Resume(App1, BrokerA).Works().Answer(Deliver(1, m))
		}},
		{Name: "second retry", Play: fails(2, "16", "0")},
	})
}
