package remoting

import (
	"fmt"
	"strings"

	"rmqsniff/codec"
	"rmqsniff/internal/record"
	"rmqsniff/internal/record/words"
)

func (s *summary) request() {
	f := s.frame
	switch f.record.Op.Action {
	case record.Send, record.PushReply:
		s.send()
	case record.Pull:
		s.queue()
		s.header(" ", "@%s", "queueOffset")
		if f.number("sysFlag", 0)&codec.PullCommits != 0 {
			s.header(" ", "commit %s", "commitOffset")
		}
	case record.CommitOffset:
		s.queue()
		s.header(" ", "commit %s", "commitOffset")
	case record.QueryOffset, record.QueryQueueEnd, record.Notify:
		s.queue()
	case record.Pop:
		s.queue()
		s.header(" ", "up to %s", "maxMsgNums")
		s.header(" ", "up to %s", "maxMsgNum") // as a lite pop spells it
	case record.Acknowledge:
		s.acknowledge()
	case record.Postpone:
		s.acknowledge()
		s.Text(" ").Quote("hidden for %s", []byte(words.Millis(f.number("invisibleTime", 0))))
	case record.SendHeartbeat:
		s.heartbeat(f.Structure())
	case record.ReturnMessage:
		s.header("", "%s", "originMsgId")
		sayRetryDelay(s.Then(" "), f.number("delayLevel", 0))
	case record.EndTransaction:
		s.endTransaction()
	case record.CheckTransaction:
		s.Keys(f.Messages())
		s.header(" ", "%s", "transactionId")
	case record.LockQueues, record.UnlockQueues:
		s.queues(f.Structure().Get("mqSet").List())
	case record.RegisterBroker:
		s.header("", "%s", "brokerName")
		s.header(" ", "id %s", "brokerId")
		s.header(" ", "%s", "brokerAddr")
	case record.Recall:
		s.Quote("recall %s", f.Recalled())
	case record.QueryRoute: // the topic has its own column
	default:
		s.otherFields()
	}
}

func (s *summary) send() {
	s.queue()
	record.SummarizeSend(&s.Line, s.frame.Messages(), s.frame.BodySize())
}

func (s *summary) acknowledge() {
	if s.frame.record.Op.Code != codec.BatchAckMessage {
		s.queue()
		s.header(" ", "@%s", "offset")
		return
	}
	s.List(s.frame.Structure().Get("acks").List(), ", ", func(entry *codec.Value) {
		offsets := strings.Trim(fmt.Sprint(codec.AckedOffsets(entry)), "[]")
		s.Text("q" + entry.Get("q").Str() + " @" + offsets)
	})
}

func (s *summary) endTransaction() {
	end := s.frame.TransactionEnd()
	s.Say(decisionWords[end.Decision])
	s.header(" ", "%s", "msgId")
	if end.AfterCheck {
		s.Say(", after a check")
	}
}

func (s *summary) heartbeat(body *codec.Value) {
	s.List(body.Get("consumerDataSet").List(), "; ", func(consumer *codec.Value) {
		s.Quote("%s consumes", []byte(consumer.Get("groupName").Str()))
		s.subscriptions(consumer.Get("subscriptionDataSet").List())
	})
	var producers []codec.Value
	for _, producer := range body.Get("producerDataSet").List() {
		if producer.Get("groupName").Str() != innerProducer {
			producers = append(producers, producer)
		}
	}
	if len(producers) == 0 {
		return
	}
	s.Then("; ")
	s.List(producers, ", ", func(producer *codec.Value) { s.Text(producer.Get("groupName").Str()) })
	s.Say(" produces")
}

func (s *summary) subscriptions(all []codec.Value) {
	var own []codec.Value
	for _, subscription := range all {
		if !strings.HasPrefix(subscription.Get("topic").Str(), codec.RetryPrefix) {
			own = append(own, subscription)
		}
	}
	s.List(own, "{#subscriptions},", func(subscription *codec.Value) {
		s.Text(" ").Text(subscription.Get("topic").Str())
		expression := subscription.Get("subString").Str()
		if expression != "" && expression != "*" {
			s.Text(" [").Text(expression).Text("]")
		}
	})
}

// queues adds a list of message queues, naming each topic once.
func (s *summary) queues(set []codec.Value) {
	previous := ""
	s.List(set, " ", func(queue *codec.Value) {
		topic := queue.Get("topic").Str()
		if topic != previous {
			s.Text(topic).Text(" ")
			previous = topic
		}
		s.Text("q").Text(queue.Get("queueId").Str())
	})
}
