package delivery_test

import (
	"strconv"
	"time"

	"rmqsniff/codec"
	. "rmqsniff/internal/testkit/doctortest"
)

// fails plays that many retries of a message, each of which is sent back.
func fails(retries int, limit, delayLevel string) func(*Scene) {
	return func(s *Scene) {
		l := s.Connect(App1, BrokerA)
		s.Every(10*time.Second, retries, func(i int) {
			m := Message("%RETRY%billing", i, "UNIQ_KEY", "ID1", "KEYS", "order-7", "RETRY_TOPIC", "orders")
			m.ReconsumeTimes = int32(i + 1)
			l.Call(Pull(m.Topic, i), Deliver(i+1, m))
			l.Call(Request(codec.ConsumerSendMsgBack, "group", "billing", "originTopic", "orders", "offset", strconv.Itoa(i),
				"maxReconsumeTimes", limit, "delayLevel", delayLevel), OK())
		})
	}
}
