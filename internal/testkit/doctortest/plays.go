package doctortest

import (
	"fmt"
	"strconv"
	"time"

	"rmqsniff/codec"
	"rmqsniff/internal/testkit/wiretest"
)

// Consumes plays a minute in which billing pulls and commits every 5 s. offsets gives the commit and the queue's end at each step.
func Consumes(offsets func(step int) (committed, end int)) func(*Scene) {
	return func(s *Scene) {
		l := s.Connect(App1, BrokerA)
		s.Every(5*time.Second, 13, func(i int) {
			committed, end := offsets(i)
			l.Call(Pull("orders", committed), Deliver(end, Message("orders", committed, "KEYS", fmt.Sprint("order-", committed))))
			l.Call(OfQueue(codec.UpdateConsumerOffset, "orders", "commitOffset", strconv.Itoa(committed)), OK())
		})
	}
}

// Subscribe plays two members that are active side by side.
func Subscribe(first, second []string) func(*Scene) {
	return func(s *Scene) {
		a, b := s.Connect(App1, BrokerA), s.Connect(App2, BrokerA)
		s.Every(30*time.Second, 2, func(int) {
			a.Call(Heartbeat("a", first...), OK())
			b.Call(Heartbeat("b", second...), OK())
		})
	}
}

// ResendNotice has the broker send a notice again and again. Nothing acknowledges it.
func (l *Link) ResendNotice() {
	notice := wiretest.Oneway(codec.NotifyConsumerIdsChanged, 1, "consumerGroup", "billing")
	segment := l.Server.Hold(notice.Encode())
	l.Scene.Every(300*time.Millisecond, 4, func(int) { segment.Send() })
}

const (
	ClientHello = "\x16\x03\x01\x00\x2f\x01\x00\x00\x2b\x03\x03" + "0123456789abcdef0123456789abcdef" + "\x00\x00\x02\x13\x01\x01\x00\x00\x00"
	ServerHello = "\x16\x03\x03\x00\x04\x02\x00\x00\x00"
	HttpGet     = "GET /health HTTP/1.1\r\nHost: broker\r\n\r\n"
	GrpcPreface = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
)

// Greet opens a connection with those bytes. The server sends its reply, if any, and closes.
func (s *Scene) Greet(host, server, opening, reply string) {
	l := s.Connect(host, server)
	l.Client.Write([]byte(opening))
	l.Server.Write([]byte(reply))
	l.Server.Fin()
	l.Client.Fin()
	s.Wait(time.Second)
}

// Retransmit sends a request that many times, and nothing acknowledges it.
func (l *Link) Retransmit(n int, pause time.Duration) *Link {
	segment := l.Client.Hold(l.Next(Send("orders")))
	l.Scene.Every(pause, n, func(int) { segment.Send() })
	return l
}

// Stall keeps the client's window closed for that long.
func (l *Link) Stall(d time.Duration) {
	l.Client.Advertise(0)
	l.Wait(d).Client.Advertise(0xffff)
}

const (
	Slave           = "10.0.0.23"
	ReplicationPort = "10.0.0.21:10912"
)

// AnswersAfter plays two sends a second for that long, each answered after a wait.
func (l *Link) AnswersAfter(wait, lasting time.Duration) *Link {
	const pause = 500 * time.Millisecond
	l.Scene.Every(pause-wait, int(lasting/pause), func(int) { l.Ask(Send("orders")).Wait(wait).Answer(OK()) })
	return l
}

// SendAged is a send whose message was born that long ago.
func (s *Scene) SendAged(age time.Duration, properties ...string) codec.Draft {
	born := strconv.FormatInt(s.Now.Add(-age).Std().UnixMilli(), 10)
	return Request(codec.SendMessageV2, "a", "shop", "b", "orders", "e", "0", "f", "0", "g", born, "i", wiretest.Properties(properties...))
}

// SendGets plays one send that is answered with that code.
func SendGets(code int32, remark string) func(*Scene) {
	return func(s *Scene) { s.Connect(App1, BrokerA).Works().Call(Send("orders"), Refused(code, remark)) }
}

// Repeats plays one exchange n times on a connection.
func Repeats(n int, pause time.Duration, server string, request, response codec.Draft) func(*Scene) {
	return func(s *Scene) {
		l := s.Connect(App1, server)
		s.Every(pause, n, func(int) { l.Call(request, response) })
	}
}

var (
	NoSuchTopic = Refused(codec.TopicNotExist, "No topic route info in name server")
	OnlySlave   = OKWith(`{"brokerDatas":[{"brokerAddrs":{1:"10.0.0.23:10911"},"brokerName":"broker-a"}],` +
		`"queueDatas":[{"brokerName":"broker-a","perm":6,"readQueueNums":4,"writeQueueNums":4}]}`)
	NoMembers = Refused(codec.SystemError, "no consumer for this group, billing")
)

// TwoBrokers is the route of a topic on two brokers, with 16 queues on the first.
func TwoBrokers(perm, queuesOfSecond int) codec.Draft {
	return OKWith(fmt.Sprintf(`{"brokerDatas":[{"brokerAddrs":{0:%q},"brokerName":"a"},{"brokerAddrs":{0:%q},"brokerName":"b"}],"queueDatas":[`+
		`{"brokerName":"a","perm":%[4]d,"readQueueNums":16,"writeQueueNums":16},{"brokerName":"b","perm":%[4]d,"readQueueNums":%[3]d,"writeQueueNums":%[3]d}]}`,
		BrokerA, BrokerB, queuesOfSecond, perm))
}
