package network_test

import (
	"testing"
	"time"

	"rmqsniff/codec"
	"rmqsniff/internal/insight/doctor/rules/network"
	. "rmqsniff/internal/testkit/doctortest"
	"rmqsniff/internal/testkit/wiretest"
)

func resendsAnswer(n int, pause time.Duration) func(*Scene) {
	return func(s *Scene) {
		l := s.Connect(App1, BrokerA).Ask(Send("orders"))
		segment := l.Server.Hold(wiretest.Response(codec.Success, 1).Encode())
		s.Every(pause, 1+n, func(int) { segment.Send() })
		l.Client.Ack()
		l.Works()
	}
}

func TestLoss(t *testing.T) {
	Tell(t, network.Loss, []Story{
		{Name: "slow retransmissions", Want: "warning network-loss", Says: "between 10.0.1.1 and broker 10.0.0.21:10911", Play: func(s *Scene) {
			l := s.Connect(App1, BrokerA).Works().Retransmit(4, 400*time.Millisecond)
			l.Server.Ack()
			l.Answer(OK())
		}},
		{Name: "and a freeze", Want: "warning slow-response, warning network-loss", Says: "at worst 1.60 s", Play: func(s *Scene) {
			l := s.Connect(App1, BrokerA).Ask(Send("orders")).Wait(1500*time.Millisecond).Answer(OK()).Retransmit(4, 400*time.Millisecond)
			l.Server.Ack()
			l.Answer(OK())
		}},
		{Name: "black hole", Want: "error network-loss", Says: "1 request never got through", Play: func(s *Scene) {
			s.Connect(App1, BrokerA).Works().Retransmit(5, time.Second)
		}},
		{Name: "black hole for large packets", Want: "error network-loss", Says: "an MTU black hole", Play: func(s *Scene) {
			l := s.Connect(App1, BrokerA).Works()
			parts := l.Client.Hold(l.Next(wiretest.WithBody(Send("orders"), make([]byte, 2000)))).Split(1448)
			parts[0].Send()
			parts[1].Send()
			s.Every(time.Second, 4, func(int) { parts[0].Send() })
		}},
		{Name: "answer lost beyond the capture", Want: "warning network-loss", Says: "had to send 1 answer again, up to 4 times", Play: resendsAnswer(4, 500*time.Millisecond)},
		{Name: "answer sent again twice", Play: resendsAnswer(2, 500*time.Millisecond)},
		{Name: "broker cut off altogether", Want: "error broker-unreachable", Play: func(s *Scene) {
			s.Connect(App1, BrokerA).Works().Retransmit(5, time.Second)
			s.Refuse(3, App1, BrokerA)
		}},
		{Name: "quick retransmissions", Play: func(s *Scene) {
			l := s.Connect(App1, BrokerA).Works().Retransmit(3, 50*time.Millisecond)
			l.Server.Ack()
			l.Answer(OK())
		}},
	})
}
