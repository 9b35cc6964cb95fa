package doctor

import (
	"net/netip"
	"time"

	"rmqsniff/internal/insight/ledger"
	"rmqsniff/internal/insight/recent"
	"rmqsniff/internal/record"
	"rmqsniff/internal/textfmt"
)

var pullsPaused = &Rule{
	ID:       "pulls-paused",
	Severity: Warning,
	Meaning:  "A push consumer rests between its pulls although messages wait, so they reach it late however fast its listener is.",
	Fires:    "Twice in a row in one queue, a push consumer that has committed all that it was given waits 8 s or more to pull again, while over 32 messages wait.",
	Quiet:    "Flow control, in which the commits lag behind the pulls; pull consumers, which set their own pace; a pause with little to read.",
	Advice: "Look for pullInterval in the consumer's settings; its default is 0. It may be there to protect what the listener calls. " +
		"A shorter one lets more through. " + pullBatchCap,
}

var neverCommits = &Rule{
	ID:       "never-commits",
	Severity: Warning,
	Meaning:  "A pull consumer reads without committing, so after each restart it reads the same messages again.",
	Fires:    "A pull consumer repeats one commit for 30 s or more while it reads on, and then starts again from that offset.",
	Quiet:    "A consumer that was seen to commit something new, as at a checkpoint; one that is not restarted.",
	Advice: "Call commit() after handling the messages. With autoCommit on, messages that were polled and not yet handled are lost in a crash. " +
		"With Flink, check that checkpoints are on and succeed. Until then, the group's lag on the broker only grows.",
}

const (
	// longPause is well above the 3 s that a client waits after an error.
	longPause = 8 * time.Second
	// usualBatch is the default pullBatchSize.
	usualBatch = 32
)

// pullHabits watches how a consumer pulls.
type pullHabits struct {
	d *Doctor
	// pauses has the latest pull of each queue, if it came after a long pause.
	pauses  *recent.Table[ledger.Position, ledger.Mark]
	paused  *recent.Table[Subject, restingConsumer]
	rereads *recent.Table[Subject, rereading]
}

// restingConsumer is a group's pauses in one topic.
type restingConsumer struct {
	evidence
	longest   time.Duration
	waiting   int64 // the most in one queue
	consumers names
	host      netip.Addr // of one of them
}

// rereading is a group's returns to an old offset in one topic. Its count is of messages.
type rereading struct {
	evidence
	queue      ledger.Queue // of the latest
	from, back int64
}

func watchPullHabits(d *Doctor) {
	w := &pullHabits{
		d:       d,
		pauses:  newTable[ledger.Position, ledger.Mark](d, "queues with pauses", 10*time.Minute),
		paused:  newFindings[Subject, restingConsumer](d, pullsPaused),
		rereads: newFindings[Subject, rereading](d, neverCommits),
	}
	d.onChange(w.changed, record.Pull)
	d.onReport(w.reportPauses)
	d.onReport(w.reportRereads)
}

func (w *pullHabits) changed(r *record.Record, change *ledger.Change) {
	if !r.IsRequest() || !change.Position.Exists() {
		return
	}
	if change.PullPause >= longPause || w.pauses.Len() > 0 {
		w.pulledAfter(r, change)
	}
	if change.PulledBack >= stuckGrowth {
		w.pulledBack(r, change)
	}
}

func (w *pullHabits) pulledAfter(r *record.Record, change *ledger.Change) {
	p := change.Position
	from := r.Pulling().From
	hasFinished := p.Committed().Known && p.Committed().Value >= from
	heardAll := r.Conn.FromClient.LostBytes == 0
	rested := change.PullPause >= longPause && change.TakenFrom == nil && heardAll
	if !rested || !hasFinished || p.Lag().Value <= usualBatch || !p.Reading.IsPushed() {
		w.pauses.Delete(p)
		return
	}
	previous := w.pauses.Touch(p)
	if previous.Frame != 0 {
		sum := w.paused.Touch(Subject{Group: r.Group, Topic: r.Topic})
		sum.cite(*previous)
		sum.add(w.d.mark(r))
		sum.longest = max(sum.longest, change.PullPause)
		sum.waiting = max(sum.waiting, p.Lag().Value)
		sum.consumers.add(p.Consumer())
		sum.host = r.Conn.Client.Addr()
	}
	*previous = w.d.mark(r)
}

func (w *pullHabits) pulledBack(r *record.Record, change *ledger.Change) {
	p := change.Position
	from := r.Pulling().From
	if from != p.Committed().Value || !p.NeverCommitted(stuckAfter) {
		return
	}
	sum := w.rereads.Touch(Subject{Group: r.Group, Topic: r.Topic})
	sum.cite(p.Latest().Mark)
	sum.cite(w.d.mark(r))
	sum.count += change.PulledBack
	sum.queue = p.Queue()
	sum.from = from + change.PulledBack
	sum.back = from
}

func (w *pullHabits) reportPauses(out *reporter) {
	for subject, sum := range w.paused.All() {
		if !w.d.run.Capture.HasAllOfGroup(subject.Group) {
			continue
		}
		f := out.add(pullsPaused, &sum.evidence, subject)
		f.say("Group %s waits up to %s between its pulls of topic %s%s, although it has finished all that it was given.",
			subject.Group, textfmt.Duration(sum.longest), subject.Topic, sum.consumers.after(" on "))
		f.say("Meanwhile up to %s waited in one queue.", textfmt.Count(sum.waiting, "message"))
		f.Filter = anyOf(at("client_ip", sum.host), w.d.groupAndSends(subject.Group, subject.Topic))
	}
}

func (w *pullHabits) reportRereads(out *reporter) {
	for subject, sum := range w.rereads.All() {
		f := out.add(neverCommits, &sum.evidence, subject)
		f.say("Group %s reads topic %s and was never seen to commit a new offset, so it started over and read %s again.",
			subject.Group, subject.Topic, textfmt.Count(sum.count, "message"))
		f.say("In queue %s it had reached offset %d, and went back to %d.", queueName(sum.queue), sum.from, sum.back)
		f.advise("This shows the offsets that the broker has: %s", w.d.clusterOfGroup(subject.Group).mqadmin("consumerProgress -g %s", subject.Group))
		f.Filter = w.d.groupAndSends(subject.Group, subject.Topic)
	}
}
