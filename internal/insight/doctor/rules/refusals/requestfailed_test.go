package refusals_test

import (
	"testing"
	"time"

	"rmqsniff/codec"
	"rmqsniff/internal/insight/doctor/rules/refusals"
	. "rmqsniff/internal/testkit/doctortest"
)

func TestRequestFailed(t *testing.T) {
	Tell(t, refusals.RequestFailed, []Story{
		{Name: "disabled group", Want: "error request-failed", Says: `"subscription group no permission, billing"`,
			Play: Repeats(2, time.Second, BrokerA, Pull("orders", 0), Refused(codec.NoPermission, "subscription group no permission, billing"))},
		{Name: "stale subscription that lasts", Want: "error request-failed", Says: "code 25",
			Play: Repeats(13, 3*time.Second, BrokerA, Pull("orders", 0), Refused(codec.SubscriptionNotLatest, "the consumer's subscription not latest"))},
		{Name: "stale subscription until the next heartbeat",
			Play: Repeats(9, 3*time.Second, BrokerA, Pull("orders", 0), Refused(codec.SubscriptionNotLatest, "the consumer's subscription not latest"))},
		{Name: "stale subscription that clears", Play: func(s *Scene) {
			l := s.Connect(App1, BrokerA)
			s.Every(3*time.Second, 4, func(int) {
				l.Call(Pull("orders", 0), Refused(codec.SubscriptionNotLatest, "")).Call(Pull("orders", 0), Refused(codec.PullNotFound, ""))
			})
		}},
		{Name: "operator finds nothing", Play: Repeats(3, time.Second, BrokerA, Request(codec.QueryMessage, "topic", "orders"), Refused(codec.QueryNotFound, ""))},
	})
}
