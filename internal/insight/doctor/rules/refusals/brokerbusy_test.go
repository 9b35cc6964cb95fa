package refusals_test

import (
	"testing"
	"time"

	"rmqsniff/codec"
	"rmqsniff/internal/insight/doctor/rules/refusals"
	. "rmqsniff/internal/testkit/doctortest"
)

func TestBrokerBusy(t *testing.T) {
	Tell(t, refusals.BrokerBusy, []Story{
		{Name: "queue timeout", Want: "error broker-busy", Says: "1 of 2 sends as busy: they waited too long",
			Play: SendGets(codec.SystemBusy, "[TIMEOUT_CLEAN_QUEUE]broker busy, start flow control for a while")},
		{Name: "page cache", Want: "error broker-busy", Says: "page cache", Play: SendGets(codec.SystemError, "[PC_SYNCHRONIZED]broker busy")},
		{Name: "every send refused on arrival", Want: "error broker-busy", Says: "It may be a slave",
			Play: Repeats(3, time.Second, BrokerA, Send("orders"), Refused(codec.SystemBusy, "[REJECTREQUEST]system busy"))},
		{Name: "one send refused on arrival", Want: "error broker-busy", Says: "as busy: its page cache", Play: func(s *Scene) {
			s.Connect(App1, BrokerA).Call(Send("orders"), Refused(codec.SystemBusy, "[REJECTREQUEST]system busy")).Works()
		}},
		{Name: "on a pull", Want: "error request-failed", Play: Repeats(1, 0, BrokerA, Pull("orders", 0), Refused(codec.SystemBusy, "[OVERLOAD]system busy"))},
	})
}
