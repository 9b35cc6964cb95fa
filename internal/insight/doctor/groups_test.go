package doctor

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"rmqsniff/codec"
	"rmqsniff/internal/testkit/wiretest"
)

// A shop is a capture on broker-a. A producer on app3 sends to orders, and members of billing on app1 and app2 read it.
type shop struct {
	// queues is how many the route gives for writing, and readable for reading. Without queues, no route is seen.
	queues, readable int
	// sends lists the queue of each message that is sent in one step of 5 s.
	sends []int
	tag   string
	// reads lists the queues that each member reads in a step. A nil list means that it sends nothing at all.
	reads func(step int) [][]int
	// listed is the ids in the broker's member list. By default it has one for each of reads.
	listed []string
	// filter is the members' expression. If skips is set, it rejects every message.
	filter string
	skips  bool
	// handles limits how many messages of a queue a member commits in a step. With noCommits it commits none.
	handles   int
	noCommits bool
	// leaves and returns are the steps at which the first member closes its connection, and opens another.
	leaves, returns int
	steps           int

	ends, done map[int]int
}

func always(reads ...[]int) func(int) [][]int { return func(int) [][]int { return reads } }

func (p shop) play(s *scene) {
	p.ends, p.done = map[int]int{}, map[int]int{}
	producer := s.dial(app3, brokerA)
	if p.queues > 0 {
		s.dial("10.0.0.21", nameServer).call(p.registration(), ok())
	}
	hosts := []string{app1, app2}[:len(p.reads(0))]
	var links []*link
	var ids []string
	for _, host := range hosts {
		links = append(links, s.dial(host, brokerA))
		ids = append(ids, host+"@1")
	}
	if p.listed == nil {
		p.listed = ids
	}
	s.every(5*time.Second, cmp.Or(p.steps, 14), func(step int) {
		p.produce(producer)
		if p.leaves > 0 && step == p.leaves {
			links[0].Close()
		}
		if p.returns > 0 && step == p.returns {
			links[0] = s.dial(hosts[0], brokerA)
		}
		isAway := p.leaves > 0 && step >= p.leaves && (p.returns == 0 || step < p.returns)
		for i, queues := range p.reads(step) {
			if queues != nil && (i > 0 || !isAway) {
				p.consume(links[i], ids[i], queues, step)
			}
		}
	})
}

func (p shop) registration() codec.Draft {
	header := request(codec.RegisterBroker, "brokerName", "broker-a", "brokerAddr", brokerA, "brokerId", "0")
	return wiretest.WithBody(header, fmt.Sprintf(`{"topicConfigSerializeWrapper":{"topicConfigTable":{"orders":`+
		`{"topicName":"orders","perm":6,"readQueueNums":%d,"writeQueueNums":%d}}}}`, cmp.Or(p.readable, p.queues), p.queues))
}

func (p shop) produce(producer *link) {
	for _, queue := range p.sends {
		message, stored := send("orders", "TAGS", p.tag), storedAt(p.ends[queue])
		message.Ext["e"] = strconv.Itoa(queue)
		stored.Ext["queueId"] = strconv.Itoa(queue)
		producer.call(message, stored)
		p.ends[queue]++
	}
}

func (p shop) consume(l *link, id string, queues []int, step int) {
	if step%4 == 0 {
		l.call(heartbeat(id, "orders:"+cmp.Or(p.filter, "*")), ok()).call(listMembers(), members(p.listed...))
	}
	for _, queue := range queues {
		from, end := p.done[queue], p.ends[queue]
		p.done[queue] = min(end, from+cmp.Or(p.handles, end))
		ask, answer := pull("orders", from), deliver(end, message("orders", from))
		if p.skips {
			answer = refused(codec.PullRetryImmediately, "", "nextBeginOffset", strconv.Itoa(end), "maxOffset", strconv.Itoa(end))
		}
		commit := ofQueue(codec.UpdateConsumerOffset, "orders", "commitOffset", strconv.Itoa(p.done[queue]))
		ask.Ext["queueId"] = strconv.Itoa(queue)
		commit.Ext["queueId"] = strconv.Itoa(queue)
		l.call(ask, answer)
		if !p.noCommits {
			l.call(commit, ok())
		}
	}
}

var fourQueues = []int{0, 1, 2, 3}

// during gives one plan for the steps from one up to another, and another for the rest.
func during(from, until int, then, otherwise [][]int) func(int) [][]int {
	return func(step int) [][]int {
		if step >= from && step < until {
			return then
		}
		return otherwise
	}
}

var unreadStories = []story{
	{"two of four", "warning queue-unread", "billing neither pulled nor committed queues 2 and 3 of 10.0.0.21:10911 of topic orders for 65.",
		shop{sends: fourQueues, reads: always([]int{0, 1})}.play},
	{"subscribed and never pulling", "warning queue-unread", "At least 56 messages wait", shop{sends: fourQueues, reads: always([]int{})}.play},
	{"listeners blocked from the start", "warning queue-unread", "has never committed an offset",
		shop{sends: fourQueues, reads: always(fourQueues), noCommits: true}.play},
	{"idle queues", "", "", shop{sends: []int{0, 1}, reads: always([]int{0, 1})}.play},
	{"hand-over", "", "", shop{sends: fourQueues, reads: during(4, 8, [][]int{{0, 1}}, [][]int{fourQueues})}.play},
	{"listed member outside the capture", "", "", shop{sends: fourQueues, reads: always([]int{0, 1}), listed: []string{app1 + "@1", app2 + "@1"}}.play},
}

var goneStories = []story{
	{"last member leaves", "warning group-gone", "lost its last member (10.0.1.1@1), and 45.", shop{sends: fourQueues, reads: always(fourQueues), leaves: 4}.play},
	{"lag after a quarter of an hour", "warning group-gone", "Its lag is 176", shop{sends: []int{0}, reads: always([]int{0}), leaves: 4, steps: 180}.play},
	{"restart", "", "", shop{sends: fourQueues, reads: always(fourQueues), leaves: 4, returns: 8}.play},
	{"slow restart", "info group-gone", "It was back after", shop{sends: fourQueues, reads: always(fourQueues), leaves: 2, returns: 12}.play},
	{"nothing to read", "", "", shop{reads: always(fourQueues), leaves: 4}.play},
	{"seen from its own host", "", "", func(s *scene) {
		s.dial(app1, nameServer).call(lookUp("orders"), route(brokerA, 6))
		s.dial(app1, brokerA).call(heartbeat("a", "orders:*"), ok()).call(pull("orders", 0), deliver(0)).Close()
		producer := s.dial(app1, brokerA)
		s.every(5*time.Second, 12, func(i int) { producer.call(send("orders"), storedAt(i)) })
	}},
}

var readQueueStories = []story{
	{"with its effect", "error read-queues-short", "As a result, 28 messages are unread by group billing in queues 2 and 3 of broker-a",
		shop{queues: 4, readable: 2, sends: fourQueues, reads: always([]int{0, 1})}.play},
	{"without a consumer", "error read-queues-short", "orders has 4 write queues but only 1 to read (readQueueNums) on broker-a. Producers stored 42 messages in queues 1-3",
		shop{queues: 4, readable: 1, sends: fourQueues, reads: always()}.play},
	{"shrinking safely", "", "", shop{queues: 2, readable: 4, sends: []int{0, 1}, reads: always(fourQueues)}.play},
	{"no send beyond", "", "", shop{queues: 4, readable: 2, sends: []int{0, 1}, reads: always([]int{0, 1})}.play},
}

var allocationStories = []story{
	{"blocks and round robin", "error allocation-clash", "reads queue 1 of broker-a of topic orders twice: 10.0.1.1@1 and 10.0.1.2@1",
		shop{queues: 4, sends: fourQueues, reads: always([]int{0, 1}, []int{1, 3})}.play},
	{"overlap in a hand-over", "", "", shop{sends: fourQueues, reads: during(4, 8, [][]int{{0, 1, 2}, {2, 3}}, [][]int{{0, 1}, {2, 3}})}.play},
}

// resendNotice has the broker send a notice again and again. Nothing acknowledges it.
func (l *link) resendNotice() {
	notice := wiretest.Oneway(codec.NotifyConsumerIdsChanged, 1, "consumerGroup", "billing")
	segment := l.Server.Hold(notice.Encode())
	l.scene.every(300*time.Millisecond, 4, func(int) { segment.Send() })
}

// hostDies plays a member that reads queue 0 for 15 s, and then sends no packet at all.
func hostDies(s *scene) {
	p := shop{sends: []int{0}, listed: []string{app1 + "@1"}, ends: map[int]int{}, done: map[int]int{}}
	producer, member := s.dial(app3, brokerA), s.dial(app1, brokerA)
	s.dial(app2, brokerA).works()
	s.every(5*time.Second, 12, func(step int) {
		p.produce(producer)
		if step < 3 {
			p.consume(member, p.listed[0], []int{0}, step)
		} else if step == 3 {
			member.resendNotice()
		}
	})
}

// hostIsDead plays a group that still lists a member on app2, from which no packet comes.
func hostIsDead(s *scene) {
	s.join(app2, brokerA).resendNotice()
	shop{sends: fourQueues, reads: always([]int{0, 1}), listed: []string{app1 + "@1", app2 + "@1"}}.play(s)
}

var silenceStories = []story{
	{"paused", "warning member-silent", "billing on 10.0.1.2 (10.0.1.2@1) sent no request for 45.",
		shop{sends: fourQueues, reads: during(3, 11, [][]int{{0, 1}, nil}, [][]int{{0, 1}, {2, 3}})}.play},
	{"host dies", "warning member-silent", "its host or its network is gone", hostDies},
	{"host dead before the capture", "warning member-silent", "its host or its network is gone", hostIsDead},
	{"short pause", "", "", shop{sends: fourQueues, reads: during(3, 5, [][]int{{0, 1}, nil}, [][]int{{0, 1}, {2, 3}})}.play},
	{"holding no queue", "", "", shop{sends: fourQueues, reads: always(fourQueues, []int{})}.play},
	{"pause in the capture", "", "", func(s *scene) {
		producer, member := s.dial(app3, brokerA), s.dial(app1, brokerA)
		s.every(40*time.Second, 3, func(i int) {
			producer.call(send("orders"), storedAt(i))
			member.call(pull("orders", i), deliver(i+1)).call(ofQueue(codec.UpdateConsumerOffset, "orders", "commitOffset", strconv.Itoa(i+1)), ok())
		})
	}},
}

func filters(expression, tag string) func(*scene) {
	return shop{sends: fourQueues, reads: always(fourQueues), filter: expression, tag: tag, skips: true}.play
}

var tagStories = []story{
	{"comma", "warning filter-matches-nothing", "passed over 56 messages of topic orders and was given none, because its filter (new,paid)", filters("new,paid", "paid")},
	{"one bar", "warning filter-matches-nothing", "the tag being sent, paid", filters("new | paid", "paid")},
	{"letter case", "warning filter-matches-nothing", "", filters("PAID", "paid")},
	{"wildcard", "warning filter-matches-nothing", "", filters("pa*", "paid")},
	{"other tags", "info filter-matches-nothing", "The messages had tag paid", filters("refunded", "paid")},
	{"rare tag that gets some", "", "", func(s *scene) {
		filters("PAID", "paid")(s)
		s.dial(app1, brokerA).call(pull("orders", 14), deliver(15, message("orders", 14, "TAGS", "PAID")))
	}},
}

var allToOneQueue = make([]int, 20)

var hotQueueStories = []story{
	{"with lag", "warning hot-queue", "took 280 of 280 sends to topic orders, which has 4 queues. They came from producer group shop. Group billing fell behind",
		shop{queues: 4, sends: allToOneQueue, reads: always(fourQueues), handles: 5}.play},
	{"without lag", "info hot-queue", "", shop{queues: 4, sends: allToOneQueue, reads: always(fourQueues)}.play},
	{"one queue", "warning consumer-lag", "Nearly all of that rise is in queue 0", shop{queues: 1, sends: allToOneQueue, reads: always([]int{0}), handles: 5}.play},
	{"number of queues not seen", "", "", shop{sends: allToOneQueue, reads: always()}.play},
	{"even", "", "", shop{queues: 4, sends: slices.Repeat(fourQueues, 5), reads: always(fourQueues)}.play},
}
