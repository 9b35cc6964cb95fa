package messages

import (
	"cmp"
	"slices"

	"rmqsniff/internal/bounded"
	"rmqsniff/internal/filter"
	"rmqsniff/internal/filter/field"
	"rmqsniff/internal/model"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
)

// Unstored is a model.Reader that finds the messages that were sent and never confirmed.
type Unstored struct {
	model  *model.Model
	filter *filter.Filter
	failed *bounded.Table[bounded.Key, failure]
	// latest is the copy of the latest try that failed. Its messages share it.
	latest *keptFrame
	sends  int64
	blindSpots
}

// failure is a message of which no try is known to have succeeded.
type failure struct {
	frame *keptFrame // the latest try
	index int
	hasID bool
	// tries is the latest run of them, and earlier those that the model has forgotten since.
	tries, earlier model.Tries
	// seesAll is set if the capture would have shown any further try, and nearLoss if it lost packets of the producer then.
	seesAll, nearLoss bool
}

// NewUnstored returns a reader that lists the messages whose last try the filter selects. That may be nil.
func NewUnstored(m *model.Model, selection *filter.Filter) *Unstored {
	shelf := m.NewShelf(bounded.Sole, "the list lacks their messages")
	u := &Unstored{model: m, filter: selection, failed: bounded.NewTable[bounded.Key, failure](shelf, "failed sends", bounded.Forever)}
	u.failed.Cheap = func(*failure) bool { return false }
	u.failed.Forgetting = u.release
	m.Add(u, model.Messages)
	return u
}

// Step implements model.Reader.
func (u *Unstored) Step(step *model.Step) {
	u.blindSpots.count(step)
	if step.Ends() && step.Request.Op.Action == record.Send {
		u.sends++
	}
	if step.Record != nil && step.Record.Type == record.Gap {
		u.noteLoss(step.Record)
	}
	u.latest = nil
	for i := range step.Moves {
		move := &step.Moves[i]
		switch {
		case move.Message() == nil:
		case move.Kind != model.NotStored && move.Kind != model.Unconfirmed: // a delivery proves as much as an answer
			u.failed.Delete(move.KeyIn(move.Carrier.Topic))
		case move.Tries != nil:
			u.fail(step, move)
		}
	}
}

func (u *Unstored) fail(step *model.Step, move *model.Move) {
	request := step.Request
	f := u.failed.Admit(move.Tries.Key, bounded.Routine)
	if f == nil {
		return
	}
	if move.Tries.First > f.tries.First {
		f.earlier.Add(f.tries)
	}
	f.tries = *move.Tries
	f.hasID = len(move.Traits.ID) > 0
	if f.frame != nil && f.frame.record.facts.Number > request.Number { // that try was sent later
		return
	}
	u.release(f)
	if u.latest == nil {
		u.latest = keepFrame(request, step.Response)
	}
	if !u.failed.Charge(u.latest.cost(), bounded.Routine) {
		u.failed.Delete(move.Tries.Key)
		return
	}
	u.latest.users++
	f.frame = u.latest
	f.index = move.Index
	f.seesAll = u.seesAllTries(f)
	f.nearLoss = u.isNearLoss(f)
}

func (u *Unstored) release(f *failure) {
	if f.frame != nil {
		u.failed.Refund(f.frame.release())
		f.frame = nil
	}
}

// Each calls visit with each unconfirmed message, in the order of their first tries. The subject is its last try.
func (u *Unstored) Each(visit func(*field.Subject)) {
	failures := slices.SortedFunc(u.failed.Values(), func(a, b *failure) int {
		return cmp.Or(cmp.Compare(a.all().First, b.all().First), cmp.Compare(a.index, b.index))
	})
	wasShort := len(u.model.Shortages()) > 0
	var v viewer
	for _, f := range failures {
		reason, certain := u.judge(f, wasShort)
		subject := v.show(f.frame, f.index, &field.Unconfirmed{Certain: certain, Tries: f.all().Count, Reason: reason})
		if u.filter.Match(subject) {
			visit(subject)
		}
	}
}

// WhyEmpty says why Each listed nothing.
func (u *Unstored) WhyEmpty() prose.Text {
	switch {
	case u.sends == 0:
		return prose.Textf("no send could be read in the capture; capture on a producer's host or on a broker")
	case u.failed.Len() > 0:
		return prose.Textf("the filter matched none of %d unconfirmed {message|messages}", u.failed.Len())
	}
	return prose.Textf("every send that could be read was stored (%d in all)", u.sends)
}
