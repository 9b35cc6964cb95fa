package network_test

import (
	"testing"
	"time"

	"rmqsniff/internal/insight/doctor/rules/network"
	. "rmqsniff/internal/testkit/doctortest"
)

func TestSlowdown(t *testing.T) {
	Tell(t, network.Slowdown, []Story{
		{Name: "a third of a second", Want: "warning slowdown", Says: "took over 250 ms in the server", Play: func(s *Scene) {
			s.Connect(App1, BrokerA).AnswersAfter(330*time.Millisecond, 26*time.Second)
		}},
		{Name: "far above its earlier level", Want: "warning slowdown", Says: "Its median had been 2.", Play: func(s *Scene) {
			s.Connect(App1, BrokerA).AnswersAfter(2*time.Millisecond, 10*time.Second).AnswersAfter(150*time.Millisecond, 30*time.Second)
		}},
		{Name: "always the same level", Play: func(s *Scene) { s.Connect(App1, BrokerA).AnswersAfter(150*time.Millisecond, 40*time.Second) }},
		{Name: "one burst", Play: func(s *Scene) {
			s.Connect(App1, BrokerA).AnswersAfter(330*time.Millisecond, 12*time.Second).AnswersAfter(time.Millisecond, 20*time.Second)
		}},
		{Name: "a long way off", Play: func(s *Scene) {
			l := s.Connect(App1, BrokerA)
			s.Every(0, 80, func(int) { l.Retransmit(1, 400*time.Millisecond).Answer(OK()) })
		}},
	})
}
