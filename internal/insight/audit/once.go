package audit

import (
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/bounded"
	"rmqsniff/internal/insight/events"
	"rmqsniff/internal/model"
	"rmqsniff/internal/record"
)

// The faults of the promise once.
var (
	AgainUnfinished = &Fault{
		Promise:   Once,
		Least:     3,
		Text:      "%s got %d messages a second time before it had finished them.",
		Advice:    "Two members may read one queue, a consumer may keep starting over, or it may not finish in time.",
		onAbsence: true,
	}
	AgainAfterLateFinish = &Fault{
		Promise: Once,
		Least:   3,
		Text:    "%s got %d messages again, because it finished them too late.",
		Advice:  "Ask for an invisible time that is well above what a whole batch takes to handle.",
	}
	AgainAfterFinish = &Fault{
		Promise: Once,
		Least:   1,
		Text:    "%s got %d {message|messages} again, although it had finished {it|them} in time.",
		Advice:  "Two members may read one queue, or the broker may have lost the group's progress. Make the listener safe against repeats.",
	}
	AgainAfterOldHandle = &Fault{
		Promise: Once,
		Least:   1,
		Text:    "%s got %d {message|messages} again that it had acknowledged under an old receipt handle, after it had changed the invisible time.",
		Advice:  "Acknowledge under the newest receipt handle.",
	}
	RetryOfAnother = &Fault{
		Promise:       Once,
		Least:         1,
		Text:          "%s got %d {retry|retries} that another group got too, from another topic. Joined with an underscore, the names of both groups and topics give the same retry topic.",
		Advice:        "One of the groups handles messages that are not meant for it. Rename a group, or have the brokers use enableRetryTopicV2.",
		NamesItsCause: true,
		needs:         "action == pop",
	}
	AgainFromOneOffset = &Fault{
		Promise:   Once,
		Least:     3,
		Text:      "%s started over from the same offset again and again with no new commit in between, and so got %d messages again.",
		Advice:    "The consumer may never commit what it has handled.",
		onAbsence: true,
	}
)

// resetTime is how long after an operator moves a group's offsets that accounts for what it reads again or passes over.
const resetTime = 10 * time.Minute

type repeating struct {
	// A pulled message is a repeat if its offset is in a range, and a popped one if its id has been finished.
	ranges *bounded.Table[model.Position, deliveredRange]
	acked  *bounded.Window[acked] // by id and group
	// retried has who last got each popped retry, by id and retry topic.
	retried *bounded.Table[bounded.Key, *account]
	resets  *bounded.Table[string, struct{}]
}

// acked is a popped message that has been acknowledged, and what it would be if it came again.
type acked struct {
	poppedAt int64
	repeat   *Fault
}

// deliveredRange is the offsets that a group has been given in one queue.
type deliveredRange struct {
	from, to, latest int64
	latestConn       uint64
	// backTo is the offset to which it last went back, at wentBack and on the connection conn.
	// sameAgain is set if an earlier run of a pull consumer had gone back there too.
	conn      uint64
	backTo    int64
	wentBack  capture.Time
	excused   bool
	sameAgain bool
}

func (a *Audit) watchRepeats() {
	a.ranges = newTable[model.Position, deliveredRange](a, "queues being read", 10*time.Minute)
	a.retried = newTable[bounded.Key, *account](a, "popped retries", time.Minute)
	a.resets = newTable[string, struct{}](a, "groups that were reset", resetTime)
	ids := a.model.NewShelf(bounded.Results, "repeats of acknowledged messages may be missed")
	a.acked = bounded.NewWindow[acked](ids, "acknowledged messages", model.HeartbeatPeriod, 10*time.Minute)
}

func (a *Audit) noteReset(event events.Event) {
	if event.Subject.Group != "" && (event.Kind == events.Admin || event.Kind == events.OffsetReset) {
		a.resets.Touch(event.Subject.Group)
	}
}

func (a *Audit) wasReset(of *account) bool { return a.resets.Get(of.group) != nil }

func (a *Audit) checkPullRepeat(of *account, step *model.Step, move *model.Move) {
	p, d, r := step.Position, move.Delivery, move.Record
	group := p.Reading.Group
	if group.Broadcasts {
		return
	}
	given := a.ranges.Touch(p)
	if given.to == 0 {
		*given = deliveredRange{from: d.Offset, to: d.Offset, latest: d.Offset - 1, backTo: record.NoOffset}
	}
	if d.Offset <= given.latest {
		a.goBack(of, given, d, p.Committed())
	}
	isRepeat := d.Offset >= given.from && d.Offset < given.to
	given.latest = d.Offset
	given.latestConn = d.Conn.Serial
	given.to = max(given.to, d.Offset+1)
	switch {
	case !isRepeat:
		a.good(of, Once, r)
	case !group.Announced: // it may yet turn out to broadcast
		of.unseen(Once, 1)
	case given.excused:
	case given.sameAgain:
		a.badRecord(of, AgainFromOneOffset, r)
	case move.Earlier != nil:
		a.badRecord(of, AgainUnfinished, r).Cite(move.Earlier.Mark)
	default:
		a.badRecord(of, AgainAfterFinish, r)
	}
}

// goBack judges a return to an earlier offset. One now and then is a hand-over, whether the change of members was seen or not.
func (a *Audit) goBack(of *account, given *deliveredRange, d *model.Delivery, committed model.Offset) {
	group := of.book.group
	// A new owner starts from the last commit. A pull consumer may seek wherever it likes.
	isBeforeCommit := group != nil && !group.PullsItself && committed.Known && d.Offset < committed.Value && d.Conn.Serial == given.latestConn
	isRare := d.Time.Sub(given.wentBack) > time.Minute && !isBeforeCommit
	isHandOver := group != nil && d.Time.Sub(group.SettledSince()) < 2*handOverTime
	isSameOffset := d.Offset == given.backTo && d.Time.Sub(given.wentBack) > time.Second
	given.sameAgain = isSameOffset && group != nil && group.PullsItself && d.Conn.Serial != given.conn
	given.excused = isRare && !isSameOffset || isHandOver && !given.sameAgain || a.wasReset(of)
	given.conn = d.Conn.Serial
	if given.backTo != record.NoOffset && given.latest+1 >= given.from { // it has read all from there on
		given.from = min(given.from, given.backTo)
	}
	given.backTo = d.Offset
	given.wentBack = d.Time
}

func (a *Audit) checkPopRepeat(of *account, move *model.Move) {
	d, r := move.Delivery, move.Record
	key := move.KeyIn(d.Group).Text(d.Topic)
	if move.Kind == model.Delivered && d.Retries > 0 {
		a.checkRetryTopic(of, move)
	}
	before, wasAcked := a.acked.Get(key)
	switch {
	case move.Kind == model.Finished && move.Superseded:
		a.acked.Put(key, acked{poppedAt: d.PoppedAt, repeat: AgainAfterOldHandle})
	case move.Kind == model.Finished && d.State == model.DoneLate:
		a.acked.Put(key, acked{poppedAt: d.PoppedAt, repeat: AgainAfterLateFinish})
	case move.Kind == model.Finished:
		a.acked.Put(key, acked{poppedAt: d.PoppedAt, repeat: AgainAfterFinish})
	case move.Kind == model.Denied && wasAcked:
		a.acked.Put(key, acked{poppedAt: d.PoppedAt, repeat: AgainUnfinished})
	case move.Kind != model.Delivered || a.wasReset(of):
	case wasAcked && before.poppedAt == d.PoppedAt: // the same delivery, on a hop whose packets were held up
	case before.repeat != nil:
		a.badRecord(of, before.repeat, r)
		a.acked.Put(key, acked{poppedAt: d.PoppedAt})
	case move.Earlier != nil && d.Lapses > move.Earlier.Lapses:
		a.badRecord(of, AgainUnfinished, r).Cite(move.Earlier.Mark)
	default:
		a.good(of, Once, r)
	}
}

// checkRetryTopic takes a popped retry. Its topic is named after the group and the first topic, with nothing to tell where one ends.
func (a *Audit) checkRetryTopic(of *account, move *model.Move) {
	last := a.retried.Touch(move.KeyIn(of.group + "_" + of.topic))
	if *last != nil && (*last).names != of.names {
		a.badRecord(of, RetryOfAnother, move.Record)
		a.bad(*last, RetryOfAnother, a.model.Mark(move.Record), sample{})
	}
	*last = of
}
