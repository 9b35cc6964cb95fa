package cluster

import (
	"testing"

	"rmqsniff/internal/insight/lag"
	"rmqsniff/internal/model"
)

func TestATrendHasTheToneThatTheLagCommandGivesIt(t *testing.T) {
	for _, trend := range []model.Trend{model.Unread, model.Gone, model.Refused, model.Stuck, model.Silent, model.Rising} {
		sum := lag.Sum{Trend: trend}
		var r row
		r.setBacklog(sum)
		_, want := sum.Outlook()
		if r.tone != want || r.note.IsEmpty() {
			t.Errorf("%s has the tone %d and the note %q, want the tone %d", trend, r.tone, r.note, want)
		}
	}
}
