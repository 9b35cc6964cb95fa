package wiretest

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"rmqsniff/codec"
)

// Shape is traffic that would show a cost that grows faster than the input.
type Shape struct {
	Name string
	// Size is the n to measure at, along with a tenth of it.
	Size  int
	Build func(c *Capture, n int)
}

// NthClient returns one of 16 million client addresses.
func NthClient(n int) string { return fmt.Sprintf("11.%d.%d.%d:40000", n>>16, n>>8&255, n&255) }

// TypicalSend returns a send with all the fields that the Java client writes, and a body of that size.
func TypicalSend(opaque int, topic string, size int) codec.Draft {
	id := fmt.Sprintf("0A1401024B434E0E2F2A7F4F%08X", opaque)
	send := Request(codec.SendMessageV2, int32(opaque),
		"a", "shop", // producerGroup
		"b", topic,
		"c", "TBW102", // defaultTopic
		"d", "4", // defaultTopicQueueNums
		"e", "2", // queueId
		"f", "0", // sysFlag
		"g", "1735689600000", // bornTimestamp
		"h", "0", // flag
		"i", Properties("UNIQ_KEY", id, "WAIT", "true"),
		"j", "0", // reconsumeTimes
		"k", "false", // unitMode
		"m", "false", // batch
		"n", "broker-a", // brokerName
	)
	return WithBody(send, bytes.Repeat([]byte("x"), size))
}

// TypicalReceipt returns the response to a TypicalSend.
func TypicalReceipt(opaque int) codec.Draft {
	return Response(codec.Success, int32(opaque), "msgId", "0A14001500002A9F0000000000000100", "queueId", "2", "queueOffset", strconv.Itoa(opaque))
}

const typicalBody = 256

// Shapes lists the hard inputs that the command compare measures.
var Shapes = []Shape{
	{Name: "connections open at once", Size: 50_000, Build: connectionsOpenAtOnce},
	{Name: "connections never closed", Size: 1_000_000, Build: connectionsNeverClosed},
	{Name: "requests never answered", Size: 100_000, Build: requestsNeverAnswered},
	{Name: "messages of 4 MB", Size: 100, Build: largeMessages},
	{Name: "segments in reverse order", Size: 100_000, Build: segmentsInReverse},
	{Name: "topics", Size: 100_000, Build: manyTopics},
	{Name: "megabytes of noise", Size: 1000, Build: megabytesOfNoise},
}

func connectionsOpenAtOnce(c *Capture, n int) {
	request := TypicalSend(1, "orders", typicalBody).Encode()
	response := TypicalReceipt(1).Encode()
	conns := make([]*Conn, n)
	for i := range conns {
		conns[i] = c.Dial(NthClient(i), Broker)
		conns[i].Client.Write(request)
	}
	for _, conn := range conns {
		conn.Server.Write(response)
	}
}

func connectionsNeverClosed(c *Capture, n int) {
	request := TypicalSend(1, "orders", typicalBody).Encode()
	response := TypicalReceipt(1).Encode()
	for i := range n {
		conn := c.Dial(NthClient(i), Broker)
		conn.Client.Write(request)
		conn.Server.Write(response)
	}
}

func requestsNeverAnswered(c *Capture, n int) {
	conn := c.Dial(Client, Broker)
	for i := range n {
		conn.Client.Send(TypicalSend(i, "orders", typicalBody))
	}
	c.Idle(time.Minute)
}

func largeMessages(c *Capture, n int) {
	conn := c.Dial(Client, Broker)
	for i := range n {
		conn.Client.Send(TypicalSend(i, "orders", 4e6))
		conn.Server.Send(TypicalReceipt(i))
	}
}

func segmentsInReverse(c *Capture, n int) {
	const segmentSize = 64
	frame := Encode(Oneway(codec.NotifyConsumerIdsChanged, 1, "consumerGroup", "billing"))
	stream := bytes.Repeat(frame, n*segmentSize/len(frame))
	conn := c.Dial(Client, Broker)
	segments := conn.Server.Hold(stream).Split(segmentSize)
	for _, segment := range slices.Backward(segments) {
		segment.Send()
	}
}

func manyTopics(c *Capture, n int) {
	conn := c.Dial(Client, Broker)
	for i := range n {
		conn.Client.Send(TypicalSend(i, "topic-"+strconv.Itoa(i), typicalBody))
		conn.Server.Send(TypicalReceipt(i))
	}
}

func megabytesOfNoise(c *Capture, n int) {
	conn := c.Dial(Client, Broker)
	conn.Client.Send(TypicalSend(1, "orders", typicalBody)) // so that all the rest is searched for frames
	random := rand.NewChaCha8([32]byte{})
	noise := make([]byte, 1e6)
	for range n {
		random.Read(noise)
		conn.Client.Write(noise)
	}
}
