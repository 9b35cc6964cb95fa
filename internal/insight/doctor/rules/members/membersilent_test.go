package members_test

import (
	"strconv"
	"testing"
	"time"

	"rmqsniff/codec"
	"rmqsniff/internal/insight/doctor/rules/members"
	. "rmqsniff/internal/testkit/doctortest"
)

// hostDies plays a member that reads queue 0 for 15 s, and then sends no packet at all.
func hostDies(s *Scene) {
	p := Shop{Sends: []int{0}, Listed: []string{App1 + "@1"}, Ends: map[int]int{}, Done: map[int]int{}}
	producer, member := s.Connect(App3, BrokerA), s.Connect(App1, BrokerA)
	s.Connect(App2, BrokerA).Works()
	s.Every(5*time.Second, 12, func(step int) {
		p.Produce(producer)
		if step < 3 {
			p.Consume(member, p.Listed[0], []int{0}, step)
		} else if step == 3 {
			member.ResendNotice()
		}
	})
}

// hostIsDead plays a group that still lists a member on app2, from which no packet comes.
func hostIsDead(s *Scene) {
	s.Resume(App2, BrokerA).ResendNotice()
	Shop{Sends: FourQueues, Reads: Always([]int{0, 1}), Listed: []string{App1 + "@1", App2 + "@1"}}.Play(s)
}

func TestMemberSilent(t *testing.T) {
	Tell(t, members.MemberSilent, []Story{
		{Name: "paused", Want: "warning member-silent", Says: "billing on 10.0.1.2 sent no request for 45.",
			Play: Shop{Sends: FourQueues, Reads: During(3, 11, [][]int{{0, 1}, nil}, [][]int{{0, 1}, {2, 3}})}.Play},
		{Name: "host dies", Want: "warning member-silent", Says: "its host or its network is gone", Play: hostDies},
		{Name: "host dead before the capture", Want: "warning member-silent", Says: "its host or its network is gone", Play: hostIsDead},
		{Name: "short pause", Play: Shop{Sends: FourQueues, Reads: During(3, 5, [][]int{{0, 1}, nil}, [][]int{{0, 1}, {2, 3}})}.Play},
		{Name: "holding no queue", Play: Shop{Sends: FourQueues, Reads: Always(FourQueues, []int{})}.Play},
		{Name: "pause in the capture", Play: func(s *Scene) {
			producer, member := s.Connect(App3, BrokerA), s.Connect(App1, BrokerA)
			s.Every(40*time.Second, 3, func(i int) {
				producer.Call(Send("orders"), StoredAt(i))
				member.Call(Pull("orders", i), Deliver(i+1)).Call(OfQueue(codec.UpdateConsumerOffset, "orders", "commitOffset", strconv.Itoa(i+1)), OK())
			})
		}},
	})
}
