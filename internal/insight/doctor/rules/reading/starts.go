package reading

import (
	"time"

	"rmqsniff/internal/bounded"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/model"
	"rmqsniff/internal/record"
)

type groupQueue struct {
	group string
	model.Queue
}

func groupQueueOf(m *model.Model, r *record.Record) groupQueue {
	return groupQueue{group: r.Group, Queue: m.QueueOf(r)}
}

// start is a broker's answer that a group has no offset in a queue, or 0.
type start struct {
	model.Mark
	isNew bool // the broker had none
}

// watchStarts returns a table of them, which holds each for a minute.
func watchStarts(p *doctor.Pass) *bounded.Table[groupQueue, start] {
	starts := doctor.NewTable[groupQueue, start](p, "starting consumers", time.Minute)
	p.OnResponse(func(step *model.Step) {
		r := step.Response
		offset, given := r.GroupOffset()
		if given && offset <= 0 && r.Group != "" && !r.Forwarded {
			*starts.Touch(groupQueueOf(p.Model, r)) = start{Mark: p.Mark(r), isNew: offset == record.NoOffset}
		}
	}, record.QueryOffset)
	return starts
}
