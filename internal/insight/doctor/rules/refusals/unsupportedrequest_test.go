package refusals_test

import (
	"testing"

	"rmqsniff/codec"
	"rmqsniff/internal/insight/doctor/rules/refusals"
	. "rmqsniff/internal/testkit/doctortest"
)

func TestUnsupportedRequest(t *testing.T) {
	Tell(t, refusals.UnsupportedRequest, []Story{
		{Name: "new request", Want: "warning unsupported-request", Says: "does not support request 351",
			Play: Repeats(1, 0, BrokerA, Request(codec.GetTopicConfig), Refused(codec.RequestCodeNotSupported, " request type 351 not supported"))},
		{Name: "unknown to us but served", Play: Repeats(1, 0, BrokerA, Request(31234), OK())},
	})
}
