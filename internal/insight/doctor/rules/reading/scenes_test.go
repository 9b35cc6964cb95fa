package reading_test

import (
	"strconv"
	"time"

	"rmqsniff/codec"
	. "rmqsniff/internal/testkit/doctortest"
)

// litePulls plays three minutes of a lite pull consumer whose queue grows by 50 in each step of 5 s.
func litePulls(offsets func(step int) (pulled, committed int)) func(*Scene) {
	return func(s *Scene) {
		l := s.Connect(App1, BrokerA)
		s.Every(5*time.Second, 36, func(i int) {
			pulled, committed := offsets(i)
			l.Call(OfQueue(codec.LitePullMessage, "orders", "queueOffset", strconv.Itoa(pulled), "sysFlag", "22"), Deliver(50*i+10))
			l.Call(OfQueue(codec.UpdateConsumerOffset, "orders", "commitOffset", strconv.Itoa(committed)), OK())
		})
	}
}
