package delivery_test

import (
	"testing"

	"rmqsniff/internal/insight/doctor/rules/delivery"
	. "rmqsniff/internal/testkit/doctortest"
)

func TestDeadLetter(t *testing.T) {
	Tell(t, delivery.DeadLetter, []Story{
		{Name: "attempts used up", Want: "error dead-letter, warning retry-loop", Says: "after 3 retries. It is order-7", Play: fails(3, "3", "0")},
		{Name: "negative delay level", Want: "error dead-letter", Says: "%DLQ%billing", Play: fails(1, "16", "-1")},
		{Name: "sent there", Want: "error dead-letter", Says: "Group billing gave up", Play: Repeats(1, 0, BrokerA, Send("%DLQ%billing", "KEYS", "order-7"), StoredAt(1))},
		{Name: "one attempt left", Play: fails(2, "3", "0")},
	})
}
