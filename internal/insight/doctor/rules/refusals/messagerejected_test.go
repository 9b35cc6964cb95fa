package refusals_test

import (
	"testing"

	"rmqsniff/codec"
	"rmqsniff/internal/insight/doctor/rules/refusals"
	. "rmqsniff/internal/testkit/doctortest"
)

func TestMessageRejected(t *testing.T) {
	Tell(t, refusals.MessageRejected, []Story{
		{Name: "too large", Want: "error message-rejected", Says: "to topic orders was rejected", Play: SendGets(codec.MessageIllegal, "msg body length limit 8192B")},
		{Name: "timer", Want: "error message-rejected", Says: "timer message illegal", Play: SendGets(codec.MessageIllegal, "timer message illegal, the delay time is too long")},
		{Name: "accepted", Play: SendGets(codec.Success, "")},
	})
}
