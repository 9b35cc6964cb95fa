package captured_test

import (
	"testing"
	"time"

	"rmqsniff/internal/insight/doctor/rules/captured"
	. "rmqsniff/internal/testkit/doctortest"
)

func TestHealthChecks(t *testing.T) {
	Tell(t, captured.HealthChecks, []Story{
		{Name: "regular", Want: "info health-checks", Says: "5 connections from 10.0.1.3", Play: func(s *Scene) {
			s.Every(5*time.Second, 5, func(int) { s.Connect(App3, BrokerA).Close() })
		}},
		{Name: "one", Play: func(s *Scene) { s.Connect(App3, BrokerA).Close() }},
	})
}
