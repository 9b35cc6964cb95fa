package reading

import (
	"time"

	"rmqsniff/internal/bounded"
	"rmqsniff/internal/insight/audit"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/insight/doctor/rules/phrase"
	"rmqsniff/internal/insight/show"
	"rmqsniff/internal/model"
	"rmqsniff/internal/record"
)

// OffsetMoved is the rule offset-moved.
var OffsetMoved = &doctor.Rule{
	ID:       "offset-moved",
	Severity: doctor.Error,
	Breaks:   []audit.Promise{audit.Delivers},
	Meaning:  "A broker deleted messages before a group had read them. The consumer jumps ahead, and its listener never knows.",
	Fires: "A pull is answered PULL_OFFSET_MOVED because its offset is below the queue's oldest. " +
		"For a new group that starts from offset 0 it is only information.",
	Quiet: "An offset that an operator has reset, and a jump backwards.",
	Advice: "The skipped messages are gone from the broker, and must be recovered at their source. Keep them longer (fileReservedTime, " +
		"and enough disk to stay under diskMaxUsedSpaceRatio), and alert on the group's lag.",
	Watch: watchJumps,
}

type jumps struct {
	*doctor.Pass
	starts *bounded.Table[groupQueue, start]
	// jumped holds where a group has jumped to, so that a repeated answer is counted once.
	jumped *bounded.Table[groupQueue, int64]
	cases  *doctor.Cases[doctor.Subject, jump]
}

// jump is the messages that a group lost in one topic. Its count is of queues.
type jump struct {
	doctor.Evidence
	messages int64
	// from, to and queue describe the latest jump.
	from, to    int64
	queue       model.Queue
	established bool // the group had read some of the queues before
}

func watchJumps(p *doctor.Pass) {
	w := &jumps{Pass: p, starts: watchStarts(p), jumped: doctor.NewTable[groupQueue, int64](p, "moved offsets", time.Minute)}
	w.cases = doctor.NewCases(p, w.report)
	p.OnResponse(w.pulled, record.Pull)
}

func (w *jumps) pulled(step *model.Step) {
	r := step.Response
	if r.Status != record.Warning || !step.Position.Exists() {
		return
	}
	result := r.Pulled()
	from, to := r.Request.Pulling().From, result.Next
	if !result.Deleted || to <= from {
		return
	}
	key := groupQueueOf(w.Model, r)
	counted := w.jumped.Touch(key)
	sum := w.cases.Open(doctor.Subject{Group: r.Group, Topic: r.Topic})
	sum.Cite(w.Mark(r))
	if *counted == 0 {
		sum.Count++
	}
	sum.messages += max(0, to-max(from, *counted))
	*counted = max(*counted, to)
	sum.from = from
	sum.to = to
	sum.queue = key.Queue
	began := w.starts.Get(key)
	isNewHere := from == 0 && began != nil && began.isNew
	sum.established = sum.established || !isNewHere
}

func (w *jumps) report(subject doctor.Subject, sum *jump) {
	f := w.Report(&sum.Evidence, subject)
	f.Say("Group %s skipped %d {message|messages} in %d {queue|queues} of topic %s, which the broker had already deleted.",
		subject.Group, sum.messages, sum.Count, subject.Topic)
	f.Say("In %s it jumped from offset %s to %s.", phrase.Queues(sum.queue), sum.from, sum.to)
	if !sum.established {
		f.Say("The group is new, and only starts from the oldest message that is left.")
		f.Severity = doctor.Info
		f.AdviseInstead("Nothing, unless the group was meant to see the deleted messages.")
	}
	f.Filter = show.All(show.Is("group", subject.Group), show.Is("topic", subject.Topic), "pull", "status == warning")
}
