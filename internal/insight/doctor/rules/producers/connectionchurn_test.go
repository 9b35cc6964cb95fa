package producers_test

import (
	"fmt"
	"testing"
	"time"

	"rmqsniff/codec"
	"rmqsniff/internal/insight/doctor/rules/producers"
	. "rmqsniff/internal/testkit/doctortest"
	"rmqsniff/internal/testkit/wiretest"
)

// producersEvery starts 40 producers, each for one send.
func producersEvery(pause time.Duration, then func(l *Link, i int)) func(*Scene) {
	return func(s *Scene) {
		s.Every(pause, 40, func(i int) { then(s.Connect(App1, BrokerA).Works(), i) })
		s.Idle(time.Minute)
	}
}

func shutDown(l *Link, _ int) { l.Close() }

func leaveOpen(l *Link, i int) {
	l.Call(wiretest.WithBody(Request(codec.HeartBeat), fmt.Sprintf(`{"clientID":"app@%d","producerDataSet":[{"groupName":"shop"}]}`, i)), OK())
}

func TestConnectionChurn(t *testing.T) {
	Tell(t, producers.ConnectionChurn, []Story{
		{Name: "shut down", Want: "warning connection-churn", Says: "10.0.1.1 opened 40 connections", Play: producersEvery(time.Second, shutDown)},
		{Name: "left open", Want: "warning connection-churn", Says: "under a new client id", Play: producersEvery(2*time.Second, leaveOpen)},
		{Name: "many start together", Play: producersEvery(100*ms, leaveOpen)},
		{Name: "now and then", Play: producersEvery(10*time.Second, shutDown)},
	})
}
