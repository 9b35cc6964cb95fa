package audit_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"time"

	"rmqsniff/codec"
	. "rmqsniff/internal/testkit/doctortest"
	"rmqsniff/internal/testkit/wiretest"
)

type damage string

const (
	none          damage = "none"
	dropsOne      damage = "drops one delivery and commits past it"
	repeatsOne    damage = "repeats one"
	swapsTwo      damage = "swaps two of one key"
	withholdsOne  damage = "withholds a retry"
	rounds               = 60
	roundTime            = 2 * time.Second
	roundsToRetry        = 5
)

// broker plays two minutes at a broker. Group billing pulls orders and hands one message back. Group ledger pops postings, which ask for order.
type broker struct {
	*Scene
	random                   *rand.Rand
	damage                   damage
	producer, puller, popper *Link
	orders, postings         []wiretest.Message
}

func play(seed uint64, d damage) *broker {
	b := &broker{Scene: NewScene(), random: rand.New(rand.NewPCG(seed, 0)), damage: d}
	b.producer, b.puller, b.popper = b.Connect(App3, BrokerA), b.Connect(App1, BrokerA), b.Connect(App2, BrokerA)
	damaged := 22 + b.random.IntN(12)
	var failed wiretest.Message
	b.Every(roundTime, rounds, func(round int) {
		if round%15 == 0 {
			b.puller.Call(Heartbeat(App1+"@1", "orders:*"), OK()).Call(ListMembers(), Members(App1+"@1"))
		}
		now := none
		if round == damaged {
			now = d
		}
		given := b.pull(now)
		b.pop(now, round)
		if round == damaged {
			failed = given[0]
			b.puller.Call(Request(codec.ConsumerSendMsgBack, "group", "billing", "originTopic", "orders", "offset", fmt.Sprint(failed.CommitOffset),
				"delayLevel", "0", "originMsgId", idOf("orders", int(failed.QueueOffset)), "maxReconsumeTimes", "16"), OK())
		}
		b.puller.Call(OfQueue(codec.UpdateConsumerOffset, "orders", "commitOffset", strconv.Itoa(len(b.orders))), OK())
		if round == damaged+roundsToRetry && d != withholdsOne {
			b.retry(failed)
		}
	})
	return b
}

func idOf(topic string, offset int) string { return fmt.Sprint("ID-", topic, "-", offset) }

// store sends two to four messages, and returns them.
func (b *broker) store(topic string, queue *[]wiretest.Message, properties ...string) []wiretest.Message {
	from := len(*queue)
	for range 2 + b.random.IntN(3) {
		offset, logOffset := len(*queue), len(b.orders)+len(b.postings)
		all := append([]string{"UNIQ_KEY", idOf(topic, offset)}, properties...)
		answer := StoredAt(logOffset)
		answer.Ext["queueOffset"] = strconv.Itoa(offset)
		b.producer.Call(Send(topic, all...), answer)
		message := Message(topic, offset, all...)
		message.CommitOffset = int64(logOffset)
		*queue = append(*queue, message)
	}
	return (*queue)[from:]
}

func (b *broker) pull(now damage) []wiretest.Message {
	from := len(b.orders)
	b.puller.Ask(Pull("orders", from))
	given := b.store("orders", &b.orders)
	if now == dropsOne {
		given = given[1:]
	}
	if now == repeatsOne {
		given = b.orders[from-1:]
	}
	b.puller.Answer(Deliver(len(b.orders), given...))
	return given
}

func (b *broker) retry(failed wiretest.Message) {
	const topic = codec.RetryPrefix + "billing"
	again := Message(topic, 0, "UNIQ_KEY", idOf("orders", int(failed.QueueOffset)), "RETRY_TOPIC", "orders")
	again.ReconsumeTimes = 1
	again.CommitOffset = 1 << 20
	b.puller.Call(Pull(topic, 0), Deliver(1, again)).Call(OfQueue(codec.UpdateConsumerOffset, topic, "commitOffset", "1"), OK())
}

func (b *broker) pop(now damage, round int) {
	request := func(code int32, ext ...string) codec.Draft {
		return Request(code, append([]string{"consumerGroup", "ledger", "topic", "postings", "queueId", "0"}, ext...)...)
	}
	popTime := strconv.Itoa(1000 + round)
	b.popper.Ask(request(codec.PopMessage))
	given := append([]wiretest.Message(nil), b.store("postings", &b.postings, "__SHARDINGKEY", "account-1")...)
	b.popper.Answer(wiretest.WithBody(OK("popTime", popTime, "invisibleTime", "30000", "restNum", "0"), wiretest.Stored(given...)))
	if now == swapsTwo {
		given[0], given[1] = given[1], given[0]
	}
	for _, message := range given {
		offset := fmt.Sprint(message.QueueOffset)
		b.popper.Wait(100*time.Millisecond).Call(request(codec.AckMessage, "offset", offset, "extraInfo", offset+" "+popTime+" 30000 0 0 broker-a 0 "+offset), OK())
	}
}
