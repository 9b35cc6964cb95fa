package producers_test

import (
	"strconv"
	"testing"
	"time"

	"rmqsniff/codec"
	"rmqsniff/internal/insight/doctor/rules/producers"
	. "rmqsniff/internal/testkit/doctortest"
	"rmqsniff/internal/testkit/wiretest"
)

// decides plays the ends of one transaction, all in answer to checks.
func decides(decisions ...int) func(*Scene) {
	return func(s *Scene) {
		l := s.Connect(App1, BrokerA).Works()
		s.Every(30*time.Second, len(decisions), func(i int) {
			l.Ask(wiretest.Oneway(codec.EndTransaction, 0, "producerGroup", "cashier", "msgId", "ID1", "fromTransactionCheck", "true",
				"commitOrRollback", strconv.Itoa(decisions[i])))
		})
	}
}

func TestTransactionUnresolved(t *testing.T) {
	Tell(t, producers.TransactionUnresolved, []Story{
		{Name: "unknown three times", Want: "warning transaction-unresolved", Says: "cashier (10.0.1.1) left 1 transaction open", Play: decides(0, 0, 0)},
		{Name: "both ways", Want: "error transaction-unresolved", Says: "both committed and rolled back", Play: decides(codec.TransactionRollback, codec.TransactionCommit)},
		{Name: "settled at the third check", Play: decides(0, 0, codec.TransactionCommit)},
		{Name: "checked after its commit", Play: decides(codec.TransactionCommit, codec.TransactionCommit)},
	})
}
