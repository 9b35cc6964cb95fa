package delivery_test

import (
	"strconv"
	"testing"
	"time"

	"rmqsniff/codec"
	"rmqsniff/internal/insight/doctor/rules/delivery"
	. "rmqsniff/internal/testkit/doctortest"
	"rmqsniff/internal/testkit/wiretest"
)

// popsTwice plays two pops of a message that is hidden for 5 s. Unless it is 0, a request with that code comes between.
func popsTwice(between int32) func(*Scene) {
	return func(s *Scene) {
		l := s.Connect(App1, BrokerA)
		s.Every(10*time.Second, 2, func(i int) {
			m, popTime := Message("orders", 4, "UNIQ_KEY", "ID1", "KEYS", "order-7"), strconv.Itoa(1000+i)
			m.ReconsumeTimes = int32(i)
			l.Call(OfQueue(codec.PopMessage, "orders"), wiretest.WithBody(OK("popTime", popTime, "invisibleTime", "5000"), wiretest.Stored(m)))
			if between != 0 {
				l.Call(OfQueue(between, "orders", "offset", "4", "extraInfo", "4 "+popTime+" 5000 0 0 broker-a 0 4"), OK())
			}
		})
	}
}

func TestPopRedelivery(t *testing.T) {
	Tell(t, delivery.PopRedelivery, []Story{
		{Name: "no acknowledgement", Want: "warning pop-redelivery", Says: "billing got 1 message up to 2 times", Play: popsTwice(0)},
		{Name: "acknowledged", Want: "warning broken-promise", Says: "again, although it had finished it in time", Play: popsTwice(codec.AckMessage)},
		{Name: "put off", Play: popsTwice(codec.ChangeInvisibleTime)},
	})
}
