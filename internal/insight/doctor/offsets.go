package doctor

import (
	"slices"
	"time"

	"rmqsniff/capture"
	"rmqsniff/codec"
	"rmqsniff/internal/insight/ledger"
	"rmqsniff/internal/insight/recent"
	"rmqsniff/internal/record"
	"rmqsniff/internal/textfmt"
)

var offsetMoved = &Rule{
	ID:       "offset-moved",
	Severity: Error,
	Meaning:  "A broker deleted messages before a group had read them. The consumer jumps ahead, and its listener never knows.",
	Fires: "A pull is answered PULL_OFFSET_MOVED because its offset is below the queue's oldest. " +
		"For a new group that starts from offset 0 it is only information.",
	Quiet: "An offset that an operator has reset, and a jump backwards.",
	Advice: "The skipped messages are gone from the broker, and must be recovered at their source. Keep them longer (fileReservedTime, " +
		"and enough disk to stay under diskMaxUsedSpaceRatio), and alert on the group's lag.",
}

var historyReplayed = &Rule{
	ID:       "history-replayed",
	Severity: Info,
	Meaning:  "A group that asks to start from the last offset reads a queue from its first message.",
	Fires:    "A broker gives such a group offset 0 of a queue that is not empty, as it does while the queue's first message is still there.",
	Quiet:    "Empty queues; retry topics; a group that was already reading the topic 10 s earlier.",
	Advice: "Nothing, if the group is meant to read the old messages. Otherwise mqadmin's resetOffsetByTime moves its offsets on all brokers. " +
		"The group then skips every message before that time that it has not read, new ones too, so choose the time at which it first started. " +
		"Note its offsets first.",
}

// heldPull is how long a pull must have taken to show that the broker held it, because its queue was empty.
const heldPull = 100 * time.Millisecond

type offsets struct {
	d *Doctor
	// starts holds the queues for which a group was given no offset, or 0, until its first pull.
	starts *recent.Table[groupQueue, start]
	// jumped holds where a group has jumped to, so that a repeated answer is counted once.
	jumped   *recent.Table[groupQueue, int64]
	moved    *recent.Table[Subject, jump]
	replayed *recent.Table[Subject, replay]
}

type start struct {
	ledger.Mark
	isNew bool // the broker had no offset for the group
}

// jump is the messages that a group lost in one topic. Its count is of queues.
type jump struct {
	evidence
	messages int64
	// from, to and queue describe the latest jump.
	from, to    int64
	queue       ledger.Queue
	established bool // the group had read some of the queues before
}

// replay is the old messages that a group reads in one topic. Its count is of queues.
type replay struct {
	evidence
	messages int64
}

func watchOffsets(d *Doctor) {
	w := &offsets{
		d:        d,
		starts:   newTable[groupQueue, start](d, "starting consumers", time.Minute),
		jumped:   newTable[groupQueue, int64](d, "moved offsets", time.Minute),
		moved:    newFindings[Subject, jump](d, offsetMoved),
		replayed: newFindings[Subject, replay](d, historyReplayed),
	}
	d.onResponse(w.offsetGiven, record.QueryOffset)
	d.onResponse(w.pulled, record.Pull)
	d.onReport(w.reportJumps)
	d.onReport(w.reportReplays)
}

func (w *offsets) key(r *record.Record) groupQueue {
	return groupQueue{group: r.Group, Queue: w.d.cluster.QueueOf(r)}
}

func (w *offsets) offsetGiven(r *record.Record) {
	offset, given := r.GroupOffset()
	if given && offset <= 0 && r.Group != "" && !r.Forwarded {
		*w.starts.Touch(w.key(r)) = start{Mark: w.d.mark(r), isNew: offset == record.NoOffset}
	}
}

func (w *offsets) pulled(r *record.Record) {
	result := r.Pulled()
	isOfInterest := result.Outcome == record.PullOutOfDate || w.starts.Len() > 0
	if !isOfInterest || r.Group == "" || r.Forwarded || record.IsSystemGroup(r.Group) {
		return
	}
	switch result.Outcome {
	case record.PullOutOfDate:
		w.move(r, result)
	case record.PullRefused: // as when it comes before the first heartbeat; the consumer tries again
	default:
		w.firstPull(r)
	}
}

func (w *offsets) move(r *record.Record, result record.PullResult) {
	from := r.Request.Pulling().From
	to := result.Next
	if !result.Deleted || to <= from {
		return
	}
	key := w.key(r)
	counted := w.jumped.Touch(key)
	sum := w.moved.Touch(Subject{Group: r.Group, Topic: r.Topic})
	sum.cite(w.d.mark(r))
	if *counted == 0 {
		sum.count++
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

func (w *offsets) firstPull(r *record.Record) {
	key := w.key(r)
	began := w.starts.Get(key)
	if began == nil {
		return
	}
	w.starts.Delete(key)
	end, _ := r.QueueEnd()
	took, _ := r.Elapsed()
	readsOldMessages := r.Request.Pulling().From == 0 && end > 0 && took < heldPull
	group := w.d.cluster.Group(r.Group)
	meantToSkip := group != nil && group.FromLastOffset
	if began.isNew || !readsOldMessages || !meantToSkip {
		return
	}
	if codec.IsSystemTopic(r.Topic) || wasReading(group, r.Topic, began.Time) {
		return
	}
	sum := w.replayed.Touch(Subject{Group: r.Group, Topic: r.Topic})
	sum.add(began.Mark)
	sum.messages += end
}

// wasReading reports whether a group had been reading a topic for a while, on any broker. A queue that it
// is given after that is one that it has missed, and offset 0 is the right place to start.
func wasReading(group *ledger.GroupState, topic string, now capture.Time) bool {
	const aWhile = 10 * time.Second
	return slices.ContainsFunc(group.Readings, func(reading *ledger.Reading) bool {
		return reading.Set.Topic == topic && now.Sub(reading.Began) >= aWhile
	})
}

func (w *offsets) reportJumps(out *reporter) {
	for subject, sum := range w.moved.All() {
		f := out.add(offsetMoved, &sum.evidence, subject)
		f.say("Group %s skipped %s in %s of topic %s, which the broker had already deleted.",
			subject.Group, textfmt.Count(sum.messages, "message"), textfmt.Count(sum.count, "queue"), subject.Topic)
		f.say("In queue %s it jumped from offset %d to %d.", queueName(sum.queue), sum.from, sum.to)
		if !sum.established {
			f.say("The group is new, and only starts from the oldest message that is left.")
			f.Severity = Info
			f.adviseInstead("Nothing, unless the group was meant to see the deleted messages.")
		}
		f.Filter = all(is("group", subject.Group), is("topic", subject.Topic), "pull", "status == warning")
	}
}

func (w *offsets) reportReplays(out *reporter) {
	for subject, sum := range w.replayed.All() {
		f := out.add(historyReplayed, &sum.evidence, subject)
		f.say("Group %s asks to start from the last offset, but was given offset 0 in %s of topic %s, and reads the %s already there.",
			subject.Group, textfmt.Count(sum.count, "queue"), subject.Topic, textfmt.Count(sum.messages, "message"))
		f.advise("This shows what is left to read: %s", w.d.clusterOfGroup(subject.Group).mqadmin("consumerProgress -g %s", subject.Group))
		f.Filter = all(is("group", subject.Group), either("heartbeat", all(is("topic", subject.Topic), "action in {query_offset pull}")))
	}
}
