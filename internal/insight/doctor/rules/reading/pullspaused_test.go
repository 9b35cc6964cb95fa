package reading_test

import (
	"strconv"
	"testing"
	"time"

	"rmqsniff/codec"
	"rmqsniff/internal/insight/doctor/rules/reading"
	. "rmqsniff/internal/testkit/doctortest"
)

// pullsEvery plays a push consumer that takes 32 messages at each pull, and leaves 100 behind.
// It has committed all but so many at once.
func pullsEvery(pause time.Duration, unfinished int) func(*Scene) {
	return func(s *Scene) {
		l := s.Connect(App1, BrokerA).Call(Heartbeat("a", "orders:*"), OK())
		s.Every(pause, 4, func(step int) {
			from := 2000 + 32*step
			l.Call(Pull("orders", from), Deliver(from+132, Message("orders", from)))
			l.Call(OfQueue(codec.UpdateConsumerOffset, "orders", "commitOffset", strconv.Itoa(from+32-unfinished)), OK())
		})
	}
}

func TestPullsPaused(t *testing.T) {
	Tell(t, reading.PullsPaused, []Story{
		{Name: "pullInterval", Want: "warning pulls-paused", Says: "waits up to 9.0", Play: pullsEvery(9*time.Second, 0)},
		{Name: "flow control", Play: pullsEvery(9*time.Second, 1000)},
		{Name: "short pauses", Play: pullsEvery(time.Second, 0)},
	})
}
