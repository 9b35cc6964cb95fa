package reading_test

import (
	"testing"
	"time"

	"rmqsniff/internal/insight/doctor/rules/reading"
	. "rmqsniff/internal/testkit/doctortest"
)

func TestQueueStuck(t *testing.T) {
	Tell(t, reading.QueueStuck, []Story{
		{Name: "flat commit", Want: "error queue-stuck", Says: "stayed at offset 7 for 60.0 s, while the backlog grew from 1 to 37. At that offset is message order-7",
			Play: Consumes(func(i int) (int, int) { return 7, 8 + 3*i })},
		{Name: "checkpoints a minute apart", Play: litePulls(func(i int) (int, int) { return 50 * i, 600 * (i / 12) })},
		{Name: "pull consumer that stops reading", Want: "error queue-stuck", Says: "stayed at offset 0", Play: litePulls(func(i int) (int, int) { return 50 * min(i, 5), 0 })},
		{Name: "pull consumer that stops its frequent commits", Want: "error queue-stuck", Says: "stayed at offset 250",
			Play: litePulls(func(i int) (int, int) { return 50 * i, 50 * min(i, 5) })},
		{Name: "idle queue", Play: Consumes(func(int) (int, int) { return 7, 7 })},
		{Name: "backlog that hardly grows", Play: Consumes(func(i int) (int, int) { return 7, 8 + i/2 })},
		{Name: "pulls that commit nothing", Play: func(s *Scene) {
			l := s.Connect(App1, BrokerA)
			s.Every(5*time.Second, 13, func(i int) { l.Call(Pull("orders", 10*i), Deliver(10*i+10, Message("orders", 10*i))) })
		}},
	})
}
