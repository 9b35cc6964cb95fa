package reading_test

import (
	"testing"

	"rmqsniff/internal/insight/doctor/rules/reading"
	. "rmqsniff/internal/testkit/doctortest"
)

func TestConsumerLag(t *testing.T) {
	Tell(t, reading.ConsumerLag, []Story{
		{Name: "steady rise", Want: "warning consumer-lag", Says: "rose from 0 to 300 in 60.0 s. It handles 1.0 messages a second, while 6.0 arrive. Its queues are read by 10.0.1.1",
			Play: Consumes(func(i int) (int, int) { return 5 * i, 30 * i })},
		{Name: "shrinking backlog", Play: Consumes(func(i int) (int, int) { return 50 * i, 1000 + 10*i })},
		{Name: "burst", Play: Consumes(func(i int) (int, int) { return 5 * i, 5*i + 500*(i/10) })},
		{Name: "stuck queue", Want: "error queue-stuck", Play: Consumes(func(i int) (int, int) { return 7, 8 + 30*i })},
	})
}
