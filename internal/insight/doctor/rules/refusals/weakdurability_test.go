package refusals_test

import (
	"testing"
	"time"

	"rmqsniff/codec"
	"rmqsniff/internal/insight/doctor/rules/refusals"
	. "rmqsniff/internal/testkit/doctortest"
)

func TestWeakDurability(t *testing.T) {
	Tell(t, refusals.WeakDurability, []Story{
		{Name: "no slave", Want: "warning weak-durability", Says: "The messages are stored", Play: SendGets(codec.SlaveNotAvailable, "")},
		{Name: "slow slave is not a slow master", Want: "warning weak-durability", Says: "took up to 2.00 s", Play: func(s *Scene) {
			s.Connect(App1, BrokerA).Ask(Send("orders")).Wait(2 * time.Second).Answer(Refused(codec.FlushSlaveTimeout, ""))
		}},
		{Name: "success with a remark", Play: SendGets(codec.Success, "not set any response code")},
	})
}
