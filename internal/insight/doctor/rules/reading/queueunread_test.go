package reading_test

import (
	"testing"

	"rmqsniff/internal/insight/doctor/rules/reading"
	. "rmqsniff/internal/testkit/doctortest"
)

func TestQueueUnread(t *testing.T) {
	Tell(t, reading.QueueUnread, []Story{
		{Name: "two of four", Want: "warning queue-unread", Says: "billing neither pulled nor committed queues 2 and 3 of 10.0.0.21:10911 of topic orders for 65.",
			Play: Shop{Sends: FourQueues, Reads: Always([]int{0, 1})}.Play},
		{Name: "subscribed and never pulling", Want: "warning queue-unread", Says: "At least 56 messages wait", Play: Shop{Sends: FourQueues, Reads: Always([]int{})}.Play},
		{Name: "listeners blocked from the start", Want: "warning queue-unread", Says: "has never committed an offset",
			Play: Shop{Sends: FourQueues, Reads: Always(FourQueues), NoCommits: true}.Play},
		{Name: "idle queues", Play: Shop{Sends: []int{0, 1}, Reads: Always([]int{0, 1})}.Play},
		{Name: "long hand-over", Want: "warning broken-promise", Says: "was still waiting for 6 messages", Play: Shop{Sends: FourQueues, Reads: During(4, 8, [][]int{{0, 1}}, [][]int{FourQueues})}.Play},
		{Name: "listed member that says nothing to the broker", Want: "warning broken-promise", Play: Shop{Sends: FourQueues, Reads: Always([]int{0, 1}), Listed: []string{App1 + "@1", App2 + "@1"}}.Play},
	})
}
