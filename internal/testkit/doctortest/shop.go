package doctortest

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"rmqsniff/codec"
	"rmqsniff/internal/testkit/wiretest"
)

// Shop is a capture on broker-a. A producer on app3 sends to orders, and members of billing on app1 and app2 read it.
type Shop struct {
	// Queues is how many the route gives for writing, and Readable for reading. Without Queues, no route is seen.
	Queues, Readable int
	// Sends lists the queue of each message that is sent in one step of 5 s.
	Sends []int
	Tag   string
	// Reads lists the queues that each member reads in a step. A nil list means that it sends nothing at all.
	Reads func(step int) [][]int
	// Listed is the ids in the broker's member list. By default it has one for each of Reads.
	Listed []string
	// Filter is the members' expression. If Skips is set, it rejects every message.
	Filter string
	Skips  bool
	// Handles limits how many messages of a queue a member commits in a step. With NoCommits it commits none.
	Handles   int
	NoCommits bool
	// Leaves and Returns are the steps at which the first member closes its connection, and opens another.
	Leaves, Returns int
	Steps           int

	Ends, Done map[int]int
}

func Always(reads ...[]int) func(int) [][]int { return func(int) [][]int { return reads } }

func (p Shop) Play(s *Scene) {
	p.Ends, p.Done = map[int]int{}, map[int]int{}
	producer := s.Connect(App3, BrokerA)
	if p.Queues > 0 {
		s.Connect("10.0.0.21", NameServer).Call(p.registration(), OK())
	}
	hosts := []string{App1, App2}[:len(p.Reads(0))]
	var links []*Link
	var ids []string
	for _, host := range hosts {
		links = append(links, s.Connect(host, BrokerA))
		ids = append(ids, host+"@1")
	}
	if p.Listed == nil {
		p.Listed = ids
	}
	s.Every(5*time.Second, cmp.Or(p.Steps, 14), func(step int) {
		p.Produce(producer)
		if p.Leaves > 0 && step == p.Leaves {
			links[0].Close()
		}
		if p.Returns > 0 && step == p.Returns {
			links[0] = s.Connect(hosts[0], BrokerA)
		}
		isAway := p.Leaves > 0 && step >= p.Leaves && (p.Returns == 0 || step < p.Returns)
		for i, queues := range p.Reads(step) {
			if queues != nil && (i > 0 || !isAway) {
				p.Consume(links[i], ids[i], queues, step)
			}
		}
	})
}

func (p Shop) registration() codec.Draft {
	header := Request(codec.RegisterBroker, "brokerName", "broker-a", "brokerAddr", BrokerA, "brokerId", "0")
	return wiretest.WithBody(header, fmt.Sprintf(`{"topicConfigSerializeWrapper":{"topicConfigTable":{"orders":`+
		`{"topicName":"orders","perm":6,"readQueueNums":%d,"writeQueueNums":%d}}}}`, cmp.Or(p.Readable, p.Queues), p.Queues))
}

func (p Shop) Produce(producer *Link) {
	for _, queue := range p.Sends {
		message, stored := Send("orders", "TAGS", p.Tag), StoredAt(p.Ends[queue])
		message.Ext["e"] = strconv.Itoa(queue)
		stored.Ext["queueId"] = strconv.Itoa(queue)
		stored.Ext["msgId"] = StoredAt(logOffset(queue, p.Ends[queue])).Ext["msgId"]
		producer.Call(message, stored)
		p.Ends[queue]++
	}
}

func (p Shop) Consume(l *Link, id string, queues []int, step int) {
	if step%4 == 0 {
		l.Call(Heartbeat(id, "orders:"+cmp.Or(p.Filter, "*")), OK()).Call(ListMembers(), Members(p.Listed...))
	}
	for _, queue := range queues {
		from, end := p.Done[queue], p.Ends[queue]
		p.Done[queue] = min(end, from+cmp.Or(p.Handles, end))
		var messages []wiretest.Message
		for offset := from; offset < end && offset < p.Done[queue]; offset++ {
			message := Message("orders", offset, "TAGS", p.Tag)
			message.QueueID = int32(queue)
			message.CommitOffset = int64(logOffset(queue, offset))
			messages = append(messages, message)
		}
		ask, answer := Pull("orders", from), Deliver(end, messages...)
		if p.Skips {
			answer = Refused(codec.PullRetryImmediately, "", "nextBeginOffset", strconv.Itoa(end), "maxOffset", strconv.Itoa(end))
		}
		commit := OfQueue(codec.UpdateConsumerOffset, "orders", "commitOffset", strconv.Itoa(p.Done[queue]))
		ask.Ext["queueId"] = strconv.Itoa(queue)
		commit.Ext["queueId"] = strconv.Itoa(queue)
		l.Call(ask, answer)
		if !p.NoCommits {
			l.Call(commit, OK())
		}
	}
}

func logOffset(queue, offset int) int { return queue<<20 + offset }

var FourQueues = []int{0, 1, 2, 3}

// During gives one plan for the steps from one up to another, and another for the rest.
func During(from, until int, then, otherwise [][]int) func(int) [][]int {
	return func(step int) [][]int {
		if step >= from && step < until {
			return then
		}
		return otherwise
	}
}
