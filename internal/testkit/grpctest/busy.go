package grpctest

import (
	"fmt"
	"strings"

	"rmqsniff/internal/testkit/wiretest"
)

// BusyProducer adds a connection with that many sends, with the headers that the Java SDK writes.
func BusyProducer(c *wiretest.Capture, calls int) {
	conn := Dial(c, Client, Proxy)
	for i := range calls {
		stream := uint32(2*i + 1)
		id := fmt.Sprintf("01%032X", i)
		request := Message(1, "orders", id, strings.Repeat("x", 200), Text(1, "paid"), Text(2, fmt.Sprint("order-", i)))
		conn.Call(stream, "SendMessage", request,
			"x-mq-language", "JAVA",
			"x-mq-client-id", "shop@24781@0@oud71yd0",
			"x-mq-request-id", fmt.Sprintf("%08x-1b4e-4c0a-9d5e-3f2a7c6b8d90", i),
			"x-mq-date-time", "20260101T000000Z",
			"grpc-timeout", fmt.Sprint(2999000+i%1000, "u"))
		conn.Answer(stream, Stored(id, int64(i)))
	}
}
