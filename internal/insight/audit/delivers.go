package audit

import (
	"slices"
	"time"

	"rmqsniff/capture"
	"rmqsniff/codec"
	"rmqsniff/internal/insight/lag"
	"rmqsniff/internal/model"
	"rmqsniff/internal/record"
)

const (
	// lateAfter is how long a due message may take to reach a group.
	lateAfter = 10 * time.Second

	// handOverTime is how long after a member joins or leaves a queue may be without a reader.
	handOverTime = 20 * time.Second
)

// The faults of the promise delivers.
var (
	DeliveredLate = &Fault{
		Promise: Delivers,
		Least:   3,
		Text:    "%s got %d messages more than 10 s after they were due.",
		Advice:  "rmqsniff lag shows whether the group is behind in all its queues. If it is in none, look at how often it polls.",
	}
	NotDelivered = &Fault{
		Promise:   Delivers,
		Least:     3,
		Text:      "%s was still waiting for %d messages 10 s after they were due.",
		Advice:    "Look at the group's polls: they may be refused, held on other queues, or absent. rmqsniff trace follows one of the messages.",
		onAbsence: true,
	}
	LevelNotDelivered = &Fault{
		Promise:    Delivers,
		Least:      3,
		Text:       "%s had not been given %d delayed messages 10 s after they were due, if the broker's messageDelayLevel has its default lengths.",
		Advice:     "Look up messageDelayLevel on the broker.",
		MayBeMeant: true,
		onAbsence:  true,
	}
	Abandoned = &Fault{
		Promise:    Delivers,
		Least:      3,
		Text:       "%s had no member while %d messages waited for it.",
		Advice:     "Find out whether its application was stopped on purpose.",
		MayBeMeant: true,
		onAbsence:  true,
	}
	InOtherCluster = &Fault{
		Promise:   Delivers,
		Least:     3,
		Lasts:     lateAfter,
		Text:      "%s waits in one cluster and gets nothing, while %d messages of that topic were stored in another cluster, where nobody reads them.",
		Advice:    "Compare the name servers that the producer and the consumer are given.",
		onAbsence: true,
	}
	DeliveredEarly = &Fault{
		Promise: Delivers,
		Least:   1,
		Text:    "%s got %d timer {message|messages} 10 s or more before {it was|they were} due.",
		Advice:  "The broker may not know this kind of timer, or the producer's clock may be behind.",
	}
	PassedOver = &Fault{
		Promise:   Delivers,
		Least:     1,
		Text:      "%s skipped %d {message|messages} that its subscription matches.",
		Advice:    "The broker may apply another member's filter, or the consumer may have moved its own offset.",
		onAbsence: true,
	}
	DeletedUnread = &Fault{
		Promise: Delivers,
		Least:   1,
		Text:    "%s skipped %d {message|messages} that the broker had deleted.",
		Advice:  "They must be recovered at their source.",
	}
	FallsBehind = &Fault{
		Promise: Delivers,
		Least:   1,
		Text:    "%s falls behind: its backlog has grown steadily, by %d messages.",
		Advice:  "rmqsniff lag shows whether all queues are behind, or only one consumer's.",
	}
	FilterPassesNothing = &Fault{
		Promise:    Delivers,
		Least:      30,
		Text:       "%s was given nothing, because its filter rejected all of %d messages.",
		Advice:     "Compare the filter with the tags that are sent. It may be right, if its messages are rare.",
		MayBeMeant: true,
		isExcused:  func(_ *Audit, of *account, _ *tally) bool { return of.book.delivered > 0 },
	}
	Replayed = &Fault{
		Promise:    Delivers,
		Least:      10,
		Text:       "%s asks to start from the last offset, and was given %d messages from over a minute before it started.",
		Advice:     "A broker starts a new group at offset 0 while the queue's first message is still there.",
		MayBeMeant: true,
	}
)

// awaitsSince returns from when on a group can be expected to take a message that is due.
func awaitsSince(of *account, due capture.Time) capture.Time {
	since := max(due, of.book.began)
	group := of.book.group
	switch {
	case group == nil || group.SettledSince() == 0:
		return since
	case group.Pops: // its members own no queues
		return max(since, group.SettledSince())
	}
	return max(since, group.SettledSince().Add(handOverTime))
}

// delivered takes the first attempt to deliver a message. Its entry and its fate may be nil.
func (a *Audit) delivered(of *account, e *entry, known *fate, move *model.Move) {
	r := move.Record
	of.book.delivered++
	if known != nil && known.isCounted {
		return
	}
	due, isDueKnown := a.dueByStoreTime(of, move)
	if known != nil && e.only == nil {
		known.isCounted = true
		due, isDueKnown = a.dueByEntry(e, due, isDueKnown)
	}
	traits := func() sample {
		s := sampleOf(r)
		s.queue = move.Message().QueueID + 1
		s.message = a.messageOf(move)
		return s
	}
	switch {
	case !isDueKnown:
		of.unseen(Delivers, 1)
	case due.Sub(r.Time) >= lateAfter:
		a.bad(of, DeliveredEarly, a.model.Mark(r), traits()).took(due.Sub(r.Time))
	case r.Time.Sub(due) > lateAfter && r.Time.Sub(awaitsSince(of, due)) > lateAfter:
		a.bad(of, DeliveredLate, a.model.Mark(r), traits()).took(r.Time.Sub(due))
	case a.isReplayed(of, move):
		a.bad(of, Replayed, a.model.Mark(r), traits())
	case r.Time.Sub(due) > lateAfter: // it came before the group, or during a hand-over
	default:
		kept := a.good(of, Delivers, r)
		if kept != nil {
			*kept = traits()
			kept.of = of
		}
	}
}

// dueByStoreTime goes by the broker's clock, and so can only tell how much later a message came than the group's quickest.
// A backlog from before the capture is not judged.
func (a *Audit) dueByStoreTime(of *account, move *model.Move) (capture.Time, bool) {
	stored, known := record.FromMillis(move.Message().StoreTime)
	if !known || move.Traits.Parked && model.IsFromSDK(move.Record) {
		return 0, false
	}
	waited := move.Record.Time.Sub(stored)
	if of.book.firstStored == 0 {
		of.book.firstStored = stored
		of.book.quickest = waited
	}
	of.book.quickest = min(of.book.quickest, waited)
	isOldBacklog := stored.Sub(of.book.firstStored) < time.Second && waited-of.book.quickest > lateAfter
	return stored.Add(of.book.quickest), !isOldBacklog
}

// dueByEntry trusts the send, but for a delay level, whose length an operator may have changed.
func (a *Audit) dueByEntry(e *entry, otherwise capture.Time, isKnown bool) (capture.Time, bool) {
	const precision = 1500 * time.Millisecond
	if !e.delay.IsLevel() {
		return e.due, true
	}
	isOnTime := a.model.Now().Sub(e.due).Abs() < precision
	a.levelsAreUsual = a.levelsAreUsual || isOnTime && e.delay.Level() > 1
	if isOnTime {
		return e.due, true
	}
	return otherwise, isKnown
}

// judgeEntry counts a message that a group has not been given, once that is bad.
func (a *Audit) judgeEntry(e *entry, of *account, place Place) {
	now, group := a.model.Now(), of.book.group
	isStranded := place == OutOfSight && e.set != nil && of.book.delivered == 0 && a.isStranded(e, of)
	if place != Waiting && place != Skipped && !isStranded || now.Sub(e.due) <= lateAfter {
		return
	}
	fault := NotDelivered
	switch {
	case place == Skipped:
		fault = PassedOver
	case now.Sub(awaitsSince(of, e.due)) <= lateAfter || group.WasShortLived():
		return
	case isStranded:
		fault = InOtherCluster
	case group.LeftAt() != 0:
		fault = Abandoned
	case e.delay.IsLevel() && e.offset < 0 && !a.levelsAreUsual:
		fault = LevelNotDelivered
	}
	known := e.needFate(of)
	if known.isCounted {
		return
	}
	known.isCounted = true
	mark := e.stored // a send names no consumer group, which a filter may ask for
	mark.Selected = mark.Selected || of.selected || a.named("", of.group).selected
	t := a.bad(of, fault, mark, sample{server: e.set.Server, queue: e.queue + 1, message: e.message})
	t.Last = max(t.Last, e.due.Add(lateAfter))
}

// isStranded reports whether a message lies where nobody reads, while a group polls its topic in another cluster.
func (a *Audit) isStranded(e *entry, of *account) bool {
	if a.sightOf(of, e.set).isOwn || e.set.IsRead() || !a.model.SeesAllClientsOf(e.set.Server) || of.book.group.LeftAt() != 0 {
		return false
	}
	return slices.ContainsFunc(of.book.group.Readings, func(reading *model.Reading) bool {
		return reading.Set.Topic == of.topic && a.model.InTwoClusters(reading.Set.Server, e.set.Server)
	})
}

// passedOver takes the answer to a pull that moves a group on without a message.
func (a *Audit) passedOver(step *model.Step) {
	r := step.Response
	if r.Status == record.OK || !step.Position.Exists() || codec.IsSystemTopic(r.Topic) {
		return
	}
	result := r.Pulled()
	if result.Outcome != record.PullSkipped && !result.Deleted {
		return
	}
	from := r.Request.Pulling().From
	of := a.readerOf(r.Topic, r.Group)
	switch {
	case from == record.NoOffset || result.Next <= from:
	case result.Deleted && from > 0: // a new group starts at the oldest that is left
		a.deletedUnread(of, r, from, result.Next)
	case !result.Deleted && of.book.delivered == 0:
		of.add(a.badRecord(of, FilterPassesNothing, r), result.Next-from-1)
	}
}

// deletedUnread counts each message once, however often a consumer asks for it.
func (a *Audit) deletedUnread(of *account, r *record.Record, from, next int64) {
	if of.book.deletedTo == nil {
		of.book.deletedTo = map[model.Queue]int64{}
	}
	queue := a.model.QueueOf(r)
	from = max(from, of.book.deletedTo[queue])
	if next > from {
		of.book.deletedTo[queue] = next
		of.add(a.badRecord(of, DeletedUnread, r), next-from-1)
	}
}

// offsetGiven notes a group that asks for the last offset, and is started at the first.
func (a *Audit) offsetGiven(step *model.Step) {
	offset, given := step.Response.GroupOffset()
	if given && offset == 0 && step.Position.Exists() && !codec.IsSystemTopic(step.Response.Topic) {
		book := a.readerOf(step.Response.Topic, step.Response.Group).book
		if book.delivered == 0 {
			book.startedAt = step.Response.Time
		}
	}
}

func (a *Audit) isReplayed(of *account, move *model.Move) bool {
	book := of.book
	if book.startedAt == 0 || book.group == nil || !book.group.FromLastOffset {
		return false
	}
	stored, _ := record.FromMillis(move.Message().StoreTime)
	return book.startedAt.Sub(stored) > time.Minute
}

func (a *Audit) reviewBacklogs() {
	reviewed := map[names]bool{}
	for reading := range a.model.Readings() {
		key := names{topic: reading.Set.Topic, group: reading.Group.Name}
		if !reading.HasTraffic() || reviewed[key] {
			continue
		}
		reviewed[key] = true
		positions, waiting := lag.FreshPositions(a.model.Now(), reading.Group, key.topic)
		if waiting < lag.LeastRise {
			continue
		}
		rise, isSteady := lag.SteadyRise(positions...)
		if isSteady {
			of := a.named(key.topic, key.group)
			t := a.tallyOf(of, FallsBehind)
			t.Merge(&rise.Commits)
			of.add(t, max(0, rise.To-rise.From-t.Count))
		}
	}
}

// LevelsAreUsual reports whether a delay level has been seen to have its default length.
func (a *Audit) LevelsAreUsual() bool { return a.levelsAreUsual }
