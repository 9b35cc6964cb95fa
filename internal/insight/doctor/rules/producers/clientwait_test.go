package producers_test

import (
	"testing"
	"time"

	"rmqsniff/internal/insight/doctor/rules/producers"
	. "rmqsniff/internal/testkit/doctortest"
)

func halfway(before, after time.Duration) func(int) time.Duration {
	return func(i int) time.Duration {
		if i < 30 {
			return before
		}
		return after
	}
}

func TestClientWait(t *testing.T) {
	Tell(t, producers.ClientWait, []Story{
		{Name: "a queue builds up", Want: "warning client-wait", Says: "Producer group shop on 10.0.1.1 held 40 sends",
			Play: ages(App1, func(i int) time.Duration { return time.Duration(i) * 51 * ms })},
		{Name: "a queue drains", Want: "warning client-wait", Says: "held", Play: ages(App1, func(i int) time.Duration { return time.Duration(60-i) * 50 * ms })},
		{Name: "a wrong clock", Play: ages(App1, steadyAge(5*time.Second))},
		{Name: "the clock is set back", Play: ages(App1, halfway(0, 2*time.Second))},
		{Name: "the clock is set forward", Play: ages(App1, halfway(5*time.Second, 0))},
		{Name: "one born time", Play: ages(App1, func(i int) time.Duration { return time.Duration(i) * 250 * ms })},
		{Name: "second tries", Play: ages(App1, func(i int) time.Duration { return time.Duration(i%2) * 3 * time.Second })},
	})
}
