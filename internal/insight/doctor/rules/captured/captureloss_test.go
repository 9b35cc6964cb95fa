package captured_test

import (
	"testing"
	"time"

	"rmqsniff/internal/insight/doctor/rules/captured"
	. "rmqsniff/internal/testkit/doctortest"
)

func TestLoss(t *testing.T) {
	Tell(t, captured.Loss, []Story{
		{Name: "short snap length", Want: "info capture-loss", Says: "cut", Play: func(s *Scene) {
			l := s.Connect(App1, BrokerA).Works()
			frame := l.Next(Send("orders"))
			l.Client.Hold(frame).SendCut(len(frame) - 2)
			l.Answer(OK())
		}},
		{Name: "one direction", Want: "info capture-loss", Says: "one direction only", Play: func(s *Scene) {
			l := s.Resume(App1, BrokerA)
			l.Server.Silent = true
			s.Every(5*time.Second, 10, func(int) { l.Ask(Send("orders")) })
		}},
		{Name: "start inside a frame", Play: func(s *Scene) {
			l := s.Resume(App1, BrokerA)
			l.Client.Write(Send("orders").Encode()[30:])
			l.Works().Works()
		}},
	})
}
