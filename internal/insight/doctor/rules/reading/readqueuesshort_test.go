package reading_test

import (
	"testing"

	"rmqsniff/internal/insight/doctor/rules/reading"
	. "rmqsniff/internal/testkit/doctortest"
)

func TestReadQueuesShort(t *testing.T) {
	Tell(t, reading.ReadQueuesShort, []Story{
		{Name: "with its effect", Want: "error read-queues-short", Says: "billing neither pulled nor committed queues 2 and 3 of broker-a",
			Play: Shop{Queues: 4, Readable: 2, Sends: FourQueues, Reads: Always([]int{0, 1})}.Play},
		{Name: "without a consumer", Want: "error read-queues-short", Says: "orders has 4 write queues but only 1 to read (readQueueNums) on broker-a. Producers stored 42 messages in queues 1-3",
			Play: Shop{Queues: 4, Readable: 1, Sends: FourQueues, Reads: Always()}.Play},
		{Name: "shrinking safely", Play: Shop{Queues: 2, Readable: 4, Sends: []int{0, 1}, Reads: Always(FourQueues)}.Play},
		{Name: "no send beyond", Play: Shop{Queues: 4, Readable: 2, Sends: []int{0, 1}, Reads: Always([]int{0, 1})}.Play},
	})
}
