package members_test

import (
	"testing"

	"rmqsniff/internal/insight/doctor/rules/members"
	. "rmqsniff/internal/testkit/doctortest"
)

func TestAllocationClash(t *testing.T) {
	Tell(t, members.AllocationClash, []Story{
		{Name: "blocks and round robin", Want: "error allocation-clash", Says: "reads queue 1 of broker-a of topic orders twice: 10.0.1.1@1 and 10.0.1.2@1",
			Play: Shop{Queues: 4, Sends: FourQueues, Reads: Always([]int{0, 1}, []int{1, 3})}.Play},
		{Name: "overlap in a hand-over", Play: Shop{Sends: FourQueues, Reads: During(4, 8, [][]int{{0, 1, 2}, {2, 3}}, [][]int{{0, 1}, {2, 3}})}.Play},
	})
}
