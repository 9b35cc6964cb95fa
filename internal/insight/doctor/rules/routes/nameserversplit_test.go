package routes_test

import (
	"testing"
	"time"

	"rmqsniff/codec"
	"rmqsniff/internal/insight/doctor/rules/routes"
	. "rmqsniff/internal/testkit/doctortest"
)

var onlyA = OKWith(`{"brokerDatas":[{"brokerAddrs":{0:"10.0.0.21:10911"},"brokerName":"a"}],` +
	`"queueDatas":[{"brokerName":"a","perm":6,"readQueueNums":4,"writeQueueNums":4}]}`)

// refreshes asks two name servers n times. The first gives brokers a and b, and the second that answer.
func refreshes(n int, answer codec.Draft) func(*Scene) {
	return func(s *Scene) {
		first, second := s.Connect(App1, NameServer), s.Connect(App2, "10.0.0.11:9876")
		s.Every(30*time.Second, n, func(int) {
			first.Call(LookUp("orders"), TwoBrokers(6, 16))
			second.Call(LookUp("orders"), answer)
		})
	}
}

func TestNameServerSplit(t *testing.T) {
	Tell(t, routes.NameServerSplit, []Story{
		{Name: "two refreshes", Want: "error nameserver-split", Says: "10.0.0.11:9876 does not know b for topic orders", Play: refreshes(2, onlyA)},
		{Name: "topic unknown to one", Want: "error nameserver-split, error nameserver-split", Says: "does not know a", Play: func(s *Scene) {
			s.Connect(App2, "10.0.0.11:9876").Call(LookUp("stock"), onlyA)
			refreshes(3, NoSuchTopic)(s)
		}},
		{Name: "one refresh", Play: refreshes(1, onlyA)},
		{Name: "another cluster", Play: refreshes(2, Route("10.9.0.21:10911", 6))},
	})
}
