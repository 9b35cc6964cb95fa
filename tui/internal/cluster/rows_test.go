package cluster

import (
	"testing"

	"rmqsniff/internal/history/query"
	"rmqsniff/internal/insight/ledger"
)

func TestATrendHasTheToneThatTheLagCommandGivesIt(t *testing.T) {
	for _, trend := range []ledger.Trend{ledger.Unread, ledger.Gone, ledger.Refused, ledger.Stuck, ledger.Silent, ledger.Rising} {
		sum := ledger.LagSum{Trend: trend}
		var r row
		r.setBacklog(query.Backlog{LagSum: sum})
		_, want := sum.Outlook()
		if r.tone != want || r.note == "" {
			t.Errorf("%s has the tone %d and the note %q, want the tone %d", trend, r.tone, r.note, want)
		}
	}
}
