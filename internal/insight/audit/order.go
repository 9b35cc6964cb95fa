package audit

import (
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/bounded"
	"rmqsniff/internal/model"
)

// The faults of the promise order.
var (
	InWorkTogether = &Fault{
		Promise:   Order,
		Least:     3,
		Text:      "%s does not keep order: %d messages were handed out while an earlier one of their message group was still in work.",
		Advice:    "The group may not be set to consume in order.",
		onAbsence: true,
	}
	FinishedOutOfOrder = &Fault{
		Promise: Order,
		Least:   3,
		Text:    "%s does not keep order: %d messages were finished after a later one of their message group.",
		Advice:  "The consumer may handle the messages of one batch side by side.",
	}
)

type ordering struct {
	// finishedUpTo has the place of the latest message of each message group that has been finished.
	finishedUpTo *bounded.Table[bounded.Key, finishedPlace]
}

type finishedPlace struct {
	offset int64
	at     capture.Time
}

func (a *Audit) watchOrder() {
	a.finishedUpTo = newTable[bounded.Key, finishedPlace](a, "message groups", time.Minute)
}

func (a *Audit) checkOrder(of *account, move *model.Move) {
	// Acknowledgements that leave at the same moment may overtake each other on the way.
	const sameMoment = 50 * time.Millisecond
	d, r := move.Delivery, move.Record
	if move.Kind == model.Delivered && move.Overtakes != nil {
		a.badRecord(of, InWorkTogether, r).Cite(move.Overtakes.Mark)
	}
	if move.Kind != model.Finished || d.Retries > 0 { // a retry has a place in another queue
		return
	}
	latest := a.finishedUpTo.Touch(d.OrderKey)
	if d.Offset < latest.offset && r.Time.Sub(latest.at) > sameMoment {
		a.badRecord(of, FinishedOutOfOrder, r)
		return
	}
	*latest = finishedPlace{offset: max(d.Offset, latest.offset), at: r.Time}
	a.good(of, Order, r)
}
