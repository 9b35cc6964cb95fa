package members_test

import (
	"testing"
	"time"

	"rmqsniff/codec"
	"rmqsniff/internal/insight/doctor/rules/members"
	. "rmqsniff/internal/testkit/doctortest"
	"rmqsniff/internal/testkit/wiretest"
)

// locksAfter plays requests for a lock, 20 s apart, of which that many are refused.
func locksAfter(refusals int) func(*Scene) {
	const queue = `{"topic":"orders","brokerName":"broker-a","queueId":0}`
	lock := wiretest.WithBody(Request(codec.LockBatchMQ), `{"consumerGroup":"billing","clientId":"a","mqSet":[`+queue+`]}`)
	return func(s *Scene) {
		Repeats(refusals, 20*time.Second, BrokerA, lock, OKWith(`{"lockOKMQSet":[]}`))(s)
		s.Connect(App1, BrokerA).Call(lock, OKWith(`{"lockOKMQSet":[`+queue+`]}`))
	}
}

func TestLockWait(t *testing.T) {
	Tell(t, members.LockWait, []Story{
		{Name: "a minute", Want: "warning lock-wait", Says: "In group billing, a waited 60.0 s for the lock of 1 queue of topic orders", Play: locksAfter(3)},
		{Name: "hand-over", Play: locksAfter(1)},
	})
}
