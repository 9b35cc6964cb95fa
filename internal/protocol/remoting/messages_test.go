package remoting_test

import (
	"testing"
	"time"

	"rmqsniff/codec"
	"rmqsniff/internal/record"
	"rmqsniff/internal/testkit/recordtest"
	"rmqsniff/internal/testkit/wiretest"
)

// The version numbers of 4.9.7 and 5.3.3.
const release4, release5 = 407, 479

func TestRetrySendIsDeadLetteredAsItsBrokerDoesIt(t *testing.T) {
	for _, c := range []struct {
		client, broker int32
		times          string
		dead           bool
	}{
		{release4, release4, "1", false},
		{release4, release4, "2", true},
		{release5, release4, "2", true},
		{release4, release5, "2", true},
		{release5, release5, "2", false},
		{release5, release5, "3", true},
	} {
		send := wiretest.Request(codec.SendMessageV2, 1, "b", "%RETRY%billing", "j", c.times, "l", "2")
		answer := wiretest.Response(codec.Success, 1, "queueId", "0", "queueOffset", "0")
		send.Version, answer.Version = c.client, c.broker
		if letter, dead := recordtest.Last(t, send, answer).DeadLetter(); dead != c.dead || dead && letter.Group != "billing" {
			t.Errorf("%+v: got %+v, %t", c, letter, dead)
		}
	}
}

func TestUnknownRequestWithAHoldTimeIsAPoll(t *testing.T) {
	for _, key := range []string{"pollTime", "suspendTimeoutMillis"} {
		if r := recordtest.Last(t, wiretest.Request(29999, 1, key, "20000")); !r.Poll || r.Hold != 20*time.Second {
			t.Errorf("%s gives a hold of %v", key, r.Hold)
		}
	}
	if recordtest.Last(t, wiretest.Request(29999, 1, "timeout", "20000")).Poll {
		t.Error("a request without a hold time is a poll")
	}
}

func TestReplyIsASendThatIsStored(t *testing.T) {
	r := recordtest.Last(t, wiretest.Request(codec.SendReplyMessageV2, 1, "b", "c_REPLY_TOPIC"), wiretest.Response(codec.Success, 1, "queueId", "0", "queueOffset", "7"))
	if place, stored := r.Placement(0); r.Op.Action != record.Send || !stored || place.QueueOffset != 7 {
		t.Errorf("got %v and %+v", r.Op.Action, place)
	}
}

func TestEachKindOfDelayHasItsDueTime(t *testing.T) {
	const sent = 1_798_000_000_000
	for property, want := range map[string]int64{
		"DELAY\x013":                          sent + 10_000,
		"TIMER_DELAY_SEC\x015":                sent + 5_000,
		"TIMER_DELAY_MS\x01250":               sent + 250,
		"TIMER_DELIVER_MS\x011798000060000":   sent + 60_000,
		"__STARTDELIVERTIME\x011798000060000": sent + 60_000,
	} {
		traits := record.TraitsOf(codec.Properties(property), 0)
		if !traits.Waits() || !traits.Parked || traits.Delay.Due(sent) != want {
			t.Errorf("%q is due at %d: %+v", property, traits.Delay.Due(sent), traits)
		}
	}
	if record.TraitsOf(codec.Properties("DELAY\x010"), 0).Waits() {
		t.Error("level 0 is a delay")
	}
}
