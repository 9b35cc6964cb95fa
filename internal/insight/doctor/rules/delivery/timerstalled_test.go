package delivery_test

import (
	"strconv"
	"testing"
	"time"

	"rmqsniff/codec"
	"rmqsniff/internal/insight/doctor/rules/delivery"
	. "rmqsniff/internal/testkit/doctortest"
)

// sendsTimers plays a minute in which a message with that property is sent every 5 s.
// The queue's end, as pulls show it, is given for each step.
func sendsTimers(property, value string, end func(step int) int) func(*Scene) {
	return func(s *Scene) {
		producer, consumer := s.Connect(App3, BrokerA), s.Connect(App1, BrokerA)
		s.Every(5*time.Second, 12, func(step int) {
			at := strconv.Itoa(end(step))
			consumer.Call(Pull("orders", end(step)), Refused(codec.PullNotFound, "", "maxOffset", at))
			producer.Call(Send("orders", property, value), StoredAt(step))
		})
	}
}

func neverGrows(int) int { return 7 }

func TestTimerStalled(t *testing.T) {
	Tell(t, delivery.TimerStalled, []Story{
		{Name: "queue never grows", Want: "error timer-stalled", Says: "did not deliver them when they were due", Play: sendsTimers("TIMER_DELAY_SEC", "5", neverGrows)},
		{Name: "delay level", Want: "info timer-stalled", Says: "messageDelayLevel", Play: sendsTimers("DELAY", "2", neverGrows)},
		{Name: "not yet due", Play: sendsTimers("TIMER_DELAY_SEC", "600", neverGrows)},
		{Name: "on time", Play: sendsTimers("TIMER_DELAY_SEC", "5", func(step int) int { return step })},
	})
}
