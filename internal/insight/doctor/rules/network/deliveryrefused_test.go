package network_test

import (
	"testing"
	"time"

	"rmqsniff/internal/insight/doctor/rules/network"
	. "rmqsniff/internal/testkit/doctortest"
)

// closesAfterLarge plays three connections that each close after one large delivery.
func closesAfterLarge(offset func(i int) int) func(*Scene) {
	return func(s *Scene) {
		s.Every(3*time.Second, 3, func(i int) {
			large := Message("orders", offset(i))
			large.Body = make([]byte, 20_000)
			s.Connect(App1, BrokerA).Call(Pull("orders", offset(i)), Deliver(offset(i)+1, large)).Close()
		})
	}
}

func TestDeliveryRefused(t *testing.T) {
	Tell(t, network.DeliveryRefused, []Story{
		{Name: "same offset", Want: "error delivery-refused", Says: "offset 7 of queue 0", Play: closesAfterLarge(func(int) int { return 7 })},
		{Name: "a job that reads on each time", Play: closesAfterLarge(func(i int) int { return i })},
	})
}
