package reading_test

import (
	"testing"
	"time"

	"rmqsniff/codec"
	"rmqsniff/internal/insight/doctor/rules/reading"
	. "rmqsniff/internal/testkit/doctortest"
)

func jumps(remark string) func(*Scene) {
	return Repeats(2, time.Second, BrokerA, Pull("orders", 5), Refused(codec.PullOffsetMoved, remark, "nextBeginOffset", "103", "minOffset", "103", "maxOffset", "200"))
}

func TestOffsetMoved(t *testing.T) {
	Tell(t, reading.OffsetMoved, []Story{
		{Name: "messages deleted", Want: "error offset-moved", Says: "billing skipped 98 messages in 1 queue of topic orders", Play: jumps("OFFSET_TOO_SMALL")},
		{Name: "reset by an operator", Play: jumps("OFFSET_RESET")},
	})
}
