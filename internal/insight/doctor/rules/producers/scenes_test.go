package producers_test

import (
	"time"

	. "rmqsniff/internal/testkit/doctortest"
)

// ages plays 60 sends of one host, a quarter of a second apart.
func ages(host string, age func(i int) time.Duration, properties ...string) func(*Scene) {
	return func(s *Scene) {
		l := s.Connect(host, BrokerA)
		s.Every(250*time.Millisecond, 60, func(i int) { l.Call(s.SendAged(age(i), properties...), OK()) })
	}
}

func steadyAge(age time.Duration) func(int) time.Duration {
	return func(int) time.Duration { return age }
}

const ms = time.Millisecond
