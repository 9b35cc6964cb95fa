package producers_test

import (
	"fmt"
	"testing"
	"time"

	"rmqsniff/internal/insight/doctor/rules/producers"
	. "rmqsniff/internal/testkit/doctortest"
)

func inTurn(plays ...func(*Scene)) func(*Scene) {
	return func(s *Scene) {
		for _, play := range plays {
			play(s)
		}
	}
}

func TestClockSkew(t *testing.T) {
	Tell(t, producers.ClockSkew, []Story{
		{Name: "behind", Want: "warning clock-skew", Says: "The clock of 10.0.1.2 is 40.0 s behind", Play: inTurn(ages(App1, steadyAge(0)), ages(App2, steadyAge(40*time.Second)))},
		{Name: "ahead, with timers", Want: "error clock-skew", Says: "too late",
			Play: inTurn(ages(App1, steadyAge(0)), ages(App2, steadyAge(-time.Hour), "TIMER_DELIVER_MS", "1900000000000"))},
		{Name: "seen from a consumer", Want: "warning clock-skew", Says: "The clock of 10.0.1.3 is 40.0 s behind", Play: func(s *Scene) {
			l := s.Connect(App1, BrokerA)
			s.Every(time.Second, 20, func(i int) {
				m := Message("orders", i)
				m.StoreTime = s.Now.Std().UnixMilli()
				m.BornTime = m.StoreTime - int64(i%2)*40_000
				m.BornHost = fmt.Sprint("10.0.1.", 2+i%2, ":4000")
				l.Call(Pull("orders", i), Deliver(i+1, m))
			})
		}},
		{Name: "the capturing host is wrong", Play: inTurn(ages(App1, steadyAge(time.Hour)), ages(App2, steadyAge(time.Hour)))},
		{Name: "the capturing host is wrong, and sends too",
			Play: inTurn(ages(App1, steadyAge(time.Hour)), ages(App2, steadyAge(time.Hour)), ages(App3, steadyAge(0)))},
	})
}
