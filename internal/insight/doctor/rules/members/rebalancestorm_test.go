package members_test

import (
	"fmt"
	"testing"
	"time"

	"rmqsniff/internal/insight/doctor/rules/members"
	. "rmqsniff/internal/testkit/doctortest"
)

func TestRebalanceStorm(t *testing.T) {
	Tell(t, members.RebalanceStorm, []Story{
		{Name: "crash loop", Want: "warning rebalance-storm", Says: "on 10.0.1.2 joined group billing 3 times", Play: func(s *Scene) {
			s.Every(10*time.Second, 3, func(i int) { s.Connect(App2, BrokerA).Call(Heartbeat(fmt.Sprint("b@", i), "orders:*"), OK()).Close() })
		}},
		{Name: "seen by another member", Want: "warning rebalance-storm", Says: "on 10.0.1.2 joined group billing 3 times", Play: func(s *Scene) {
			l := s.Connect(App1, BrokerA)
			s.Every(10*time.Second, 3, func(i int) {
				l.Call(ListMembers(), Members("a")).Call(ListMembers(), Members("a", fmt.Sprint(App2, "@", i)))
			})
		}},
		{Name: "three consumers on a host", Play: func(s *Scene) {
			s.Every(time.Second, 3, func(i int) { s.Connect(App2, BrokerA).Call(Heartbeat(fmt.Sprint("b@", i), "orders:*"), OK()) })
		}},
		{Name: "rolling deploy", Play: func(s *Scene) {
			s.Every(5*time.Second, 6, func(i int) {
				s.Connect([]string{App1, App2, App3}[i%3], BrokerA).Call(Heartbeat(fmt.Sprint("b@", i), "orders:*"), OK()).Close()
			})
		}},
	})
}
