package pipeline

import (
	"bytes"
	"testing"
	"time"

	"rmqsniff/codec"
	"rmqsniff/internal/bounded"
	"rmqsniff/internal/record"
	"rmqsniff/internal/testkit/wiretest"
)

func send(opaque int32) codec.Draft {
	return wiretest.WithBody(wiretest.Request(codec.SendMessageV2, opaque, "a", "shop", "b", "orders", "e", "2"), "a message")
}

func poll(opaque int32) codec.Draft {
	return wiretest.Request(codec.PullMessage, opaque, "consumerGroup", "billing", "topic", "orders", "sysFlag", "2", "suspendTimeoutMillis", "15000")
}

func success(opaque int32) codec.Draft { return wiretest.Response(codec.Success, opaque) }

func TestResponsesFindTheirRequests(t *testing.T) {
	play(t, (*capt).Dial, []scenario{
		{"in any order", "request, request, response to 2, response to 1", func(_ *capt, k *conn) {
			k.Client.Send(send(1), send(2))
			k.Server.Send(success(2), success(1))
		}},
		{"when both ends use one opaque", "request, request, response to 2, response to 1", func(_ *capt, k *conn) {
			k.Client.Send(send(1))
			k.Server.Send(wiretest.Request(307, 1))
			k.Client.Send(success(1))
			k.Server.Send(success(1))
		}},
		{"on their own connection only", "request, response, 1 pending", func(c *capt, k *conn) {
			k.Client.Send(send(1))
			c.Dial("10.0.1.1:40001", wiretest.Broker).Server.Send(success(1))
		}},
		{"never a one-way request", "oneway, response", func(_ *capt, k *conn) {
			k.Client.Send(wiretest.Oneway(codec.EndTransaction, 1))
			k.Server.Send(success(1))
		}},
		{"the later of two with one opaque", "request, request, response to 2, 1 unseen", func(_ *capt, k *conn) {
			k.Client.Send(send(1), send(1))
			k.Server.Send(success(1))
		}},
		{"when the snap length cut both", "incomplete request, incomplete response to 1", func(c *capt, k *conn) {
			k.Client.Send(wiretest.WithBody(send(1), make([]byte, 3000)))
			k.Server.Send(wiretest.WithBody(success(1), make([]byte, 3000)))
			c.Snap(256)
		}},
		{"late", "request, response to 1, 1 unanswered", func(c *capt, k *conn) {
			k.Client.Send(send(1))
			c.Wait(record.AnswerDue + lateAnswer - time.Second)
			k.Server.Send(success(1))
		}},
		{"but not for ever", "request, response, 1 unanswered", func(c *capt, k *conn) {
			k.Client.Send(send(1))
			c.Wait(record.AnswerDue + lateAnswer + time.Second)
			k.Server.Send(success(1))
		}},
	})
}

func TestRequestIsUnansweredOnlyIfTheCaptureProvesIt(t *testing.T) {
	play(t, (*capt).Dial, []scenario{
		{"a poll has its hold in addition", "request, request, 1 unanswered, 2 pending", func(c *capt, k *conn) {
			k.Client.Send(send(1), poll(2))
			c.Idle(44 * time.Second)
		}},
		{"a close ends all", "request, request, closed 1, 1 unanswered, 2 cancelled", func(_ *capt, k *conn) {
			k.Client.Send(send(1), poll(2))
			k.Close()
		}},
		{"a close with only polls open is no news", "request, 1 cancelled", func(_ *capt, k *conn) {
			k.Client.Send(poll(1))
			k.Close()
		}},
		{"a reset", "request, reset 1, 1 unanswered", func(_ *capt, k *conn) {
			k.Client.Send(send(1))
			k.Server.Reset()
		}},
		{"the response may be in a gap", "request, gap lost 93, 1 unseen", func(c *capt, k *conn) {
			k.Client.Send(send(1))
			k.Server.Lose(make([]byte, 93))
			c.Idle(time.Minute)
		}},
		{"the response may be malformed", "request, malformed, 1 unseen", func(c *capt, k *conn) {
			k.Client.Send(send(1))
			k.Server.Write(bytes.Replace(success(1).Encode(), []byte(":"), []byte("}"), 1))
			c.Idle(time.Minute)
		}},
	})
	play(t, (*capt).Join, []scenario{
		{"only one direction is captured", "request, 1 unseen", func(c *capt, k *conn) {
			k.Server.Silent = true
			k.Client.Send(send(1))
			c.Idle(time.Minute)
		}},
		{"the sender repeats itself to a silent peer", "request, 1 unanswered", func(c *capt, k *conn) {
			s := k.Client.Hold(send(1).Encode())
			for range 3 {
				s.Send()
				c.Wait(time.Second)
			}
			c.Idle(time.Minute)
		}},
	})
}

func TestExchangeTellsNetworkTimeFromBrokerTime(t *testing.T) {
	c, k := dial()
	c.Step = 0
	s := k.Client.Hold(send(1).Encode())
	s.Send()
	c.Wait(200 * time.Millisecond)
	s.Send()
	k.Server.Ack()
	c.Wait(time.Second)
	k.Server.Send(success(1))
	r := collect(t, Options{}, c.Input()).last()
	if elapsed, _ := r.Elapsed(); elapsed != 1200*time.Millisecond || r.Request.Acked.Sub(r.Request.Time) != 200*time.Millisecond ||
		r.Request.Retransmissions != 1 || r.Request.Outcome != record.Answered {
		t.Errorf("got %v and %+v", elapsed, r.Request.Facts)
	}
}

func TestOpenRequestsLoseTheirBodiesBeforeTheirPairing(t *testing.T) {
	const requests = 6
	c, k := dial()
	c.MSS = 60_000
	for n := range int32(requests) {
		k.Client.Send(wiretest.WithBody(send(n), make([]byte, bounded.NewPool(little).Bytes(bounded.Pipeline)/bodyFraction/4-1000)))
	}
	for n := range int32(requests) {
		k.Server.Send(success(n))
	}
	var whole, paired int
	run(t, Options{Memory: bounded.NewPool(little)}, each(func(r *record.Record) {
		if r.Request != nil && r.Topic == "orders" {
			if paired++; !r.Request.Incomplete() {
				whole++
			}
		}
	}), c.Input())
	if paired != requests || whole == 0 || whole > 4 {
		t.Errorf("%d were paired, %d of them with their bodies", paired, whole)
	}
}
