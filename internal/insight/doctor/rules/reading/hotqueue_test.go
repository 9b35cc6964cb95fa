package reading_test

import (
	"slices"
	"testing"

	"rmqsniff/internal/insight/doctor/rules/reading"
	. "rmqsniff/internal/testkit/doctortest"
)

var allToOneQueue = make([]int, 20)

func TestHotQueue(t *testing.T) {
	Tell(t, reading.HotQueue, []Story{
		{Name: "with lag", Want: "warning hot-queue", Says: "took 280 of 280 sends to topic orders, which has 4 queues. They came from producer group shop. Group billing fell behind",
			Play: Shop{Queues: 4, Sends: allToOneQueue, Reads: Always(FourQueues), Handles: 5}.Play},
		{Name: "without lag", Want: "info hot-queue", Play: Shop{Queues: 4, Sends: allToOneQueue, Reads: Always(FourQueues)}.Play},
		{Name: "one queue", Want: "warning consumer-lag", Says: "Nearly all of that rise is in queue 0", Play: Shop{Queues: 1, Sends: allToOneQueue, Reads: Always([]int{0}), Handles: 5}.Play},
		{Name: "number of queues not seen", Play: Shop{Sends: allToOneQueue, Reads: Always()}.Play},
		{Name: "even", Play: Shop{Queues: 4, Sends: slices.Repeat(FourQueues, 5), Reads: Always(FourQueues)}.Play},
	})
}
