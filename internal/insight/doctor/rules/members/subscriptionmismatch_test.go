package members_test

import (
	"testing"
	"time"

	"rmqsniff/codec"
	"rmqsniff/internal/insight/doctor/rules/members"
	. "rmqsniff/internal/testkit/doctortest"
)

func TestSubscriptionMismatch(t *testing.T) {
	Tell(t, members.SubscriptionMismatch, []Story{
		{Name: "one more tag", Want: "error subscription-mismatch", Says: "a on 10.0.1.1 to orders [paid], but b on 10.0.1.2 to orders [new || paid]",
			Play: Subscribe([]string{"orders:paid"}, []string{"orders:paid||new"})},
		{Name: "one more topic", Want: "error subscription-mismatch", Says: "to only orders, but b on 10.0.1.2 to refunds",
			Play: Subscribe([]string{"orders:*"}, []string{"orders:*", "refunds:*"})},
		{Name: "only its effect", Want: "error subscription-mismatch", Says: "appear to subscribe to different topics",
			Play: Repeats(3, 3*time.Second, BrokerA, Pull("orders", 0), Refused(codec.SubscriptionNotExist, "the consumer's subscription not exist"))},
		{Name: "spelling and retry topics", Play: Subscribe([]string{"orders:a||b", "%RETRY%billing:*"}, []string{"orders: b || a"})},
		{Name: "heartbeat without subscriptions", Play: Subscribe([]string{"orders:a"}, nil)},
		{Name: "successor with other tags", Play: func(s *Scene) {
			s.Connect(App1, BrokerA).Call(Heartbeat("a", "orders:old"), OK()).Wait(10 * time.Second).Works().Close()
			s.Connect(App2, BrokerA).Call(Heartbeat("b", "orders:new"), OK()).Wait(10 * time.Second).Works()
		}},
	})
}
