package doctor

import (
	"fmt"
	"slices"
	"time"

	"rmqsniff/codec"
	"rmqsniff/internal/insight/ledger"
	"rmqsniff/internal/insight/recent"
	"rmqsniff/internal/record"
	"rmqsniff/internal/textfmt"
)

var queueStuck = &Rule{
	ID:       "queue-stuck",
	Severity: Error,
	Meaning:  "A group's offset in a queue does not move, although messages wait. Usually one message never finishes.",
	Fires:    "A consumer commits the same offset for 30 s, while the backlog behind it grows by 10 or more. Its pulls may well go on.",
	Quiet: "An idle queue; broadcast and pop consumers; a queue whose commits are not in the capture; " +
		"messages that the group's filter rejects; a pull consumer that goes on reading and commits only at checkpoints, as Flink does; a group whose trouble another finding explains.",
	Advice: "Take a thread dump of that consumer (jstack, if it is Java), and see what its listener waits for. " +
		"An orderly consumer may be retrying one message without end. After a restart, everything from that offset on is delivered again.",
}

const (
	// A consumer commits every 5 s, and a held pull can keep an offset from moving for 20 more.
	stuckAfter  = 30 * time.Second
	stuckGrowth = 10
	// maxKey is how much of a delivered message's key is kept.
	maxKey = 47
)

// stuckQueues judges only by commits that were seen. A queue whose commits stop may have moved to a host that is not captured.
type stuckQueues struct {
	d        *Doctor
	plateaus *recent.Table[ledger.Position, plateau]
	keys     *recent.Window[shortKey]
	found    *recent.Table[Subject, stuckTopic]
}

// shortKey is a delivered message's key, and the record that carried it.
type shortKey struct {
	frame int64
	size  uint8
	bytes [maxKey]byte
}

// plateau is a run of commits of one offset, with messages waiting.
type plateau struct {
	first, last ledger.Sample
	offset      int64
	key         string // of the message at that offset
	delivery    int64  // the record that carried it
	reported    bool
}

// stuckTopic is the stuck queues of a group in one topic.
type stuckTopic struct {
	evidence
	queues []ledger.Queue
	// worst is the plateau with the largest backlog, and position is where that was.
	worst    plateau
	position ledger.Position
}

func watchStuckQueues(d *Doctor) {
	w := &stuckQueues{
		d:        d,
		plateaus: newTable[ledger.Position, plateau](d, "queues with a backlog", time.Minute),
		keys:     newWindow[shortKey](d, "message keys", time.Minute),
		found:    newFindings[Subject, stuckTopic](d, queueStuck),
	}
	d.onChange(w.changed, record.Pull, record.CommitOffset, record.QueryOffset)
	d.onReport(w.report)
}

func (w *stuckQueues) changed(r *record.Record, change *ledger.Change) {
	switch {
	case change.Committed:
		w.committed(change.Position)
	case change.Position.Exists() && r.IsDelivery():
		w.keepKeys(r, change.Position)
	}
}

// keepKeys notes the keys of delivered messages, so that the one at which a queue sticks can be named.
func (w *stuckQueues) keepKeys(r *record.Record, p ledger.Position) {
	queue := p.QueueKey()
	messages := w.d.messagesOf(r)
	for i := range messages {
		text := textfmt.Head(messages[i].traits.Keys, maxKey)
		if len(text) == 0 {
			continue
		}
		key := shortKey{frame: r.Number, size: uint8(len(text))}
		copy(key.bytes[:], text)
		w.keys.Put(queue.Int(messages[i].QueueOffset), key)
	}
}

func (w *stuckQueues) committed(p ledger.Position) {
	first := p.Waiting()
	if first.Lag == 0 {
		return
	}
	now := p.Latest()
	if now.Lag <= 0 || now.Time.Sub(first.Time) < time.Second {
		return
	}
	flat := w.plateaus.Touch(p)
	if flat.first != first {
		*flat = plateau{first: first, offset: p.Committed().Value}
	}
	flat.last = now
	if flat.key == "" {
		key, _ := w.keys.Get(p.QueueKey().Int(flat.offset))
		flat.key = string(key.bytes[:key.size])
		flat.delivery = key.frame
	}
	longEnough := now.Time.Sub(first.Time) >= stuckAfter-ledger.TimerJitter
	backlogGrew := now.Lag-first.Lag >= stuckGrowth
	if longEnough && backlogGrew && !p.OnlySkips(first.Time) {
		w.noteStuck(p, flat)
	}
}

func (w *stuckQueues) noteStuck(p ledger.Position, flat *plateau) {
	queue := p.Queue()
	sum := w.found.Touch(Subject{Group: p.Group(), Topic: queue.Topic})
	if !flat.reported {
		flat.reported = true
		sum.add(flat.first.Mark)
		if !slices.Contains(sum.queues, queue) {
			sum.queues = append(sum.queues, queue)
		}
	}
	sum.cite(flat.last.Mark)
	if flat.last.Lag >= sum.worst.last.Lag {
		sum.worst = *flat
		sum.position = p
	}
}

func (w *stuckQueues) report(out *reporter) {
	for subject, sum := range w.found.All() {
		f := out.add(queueStuck, &sum.evidence, subject)
		sum.describe(f)
		w.advise(f, sum.position, sum.worst.offset)
		f.Message = sum.worst.key
		f.explainedBy = keepsFromReading(subject)
		f.Filter = w.d.groupAndSends(subject.Group, subject.Topic)
		delivery := sum.worst.delivery
		if delivery != 0 {
			f.Evidence = append(f.Evidence[:min(len(f.Evidence), maxEvidence-1)], delivery)
			slices.Sort(f.Evidence)
		}
	}
	w.noteAbandoned(out)
	w.noteUncommitted(out)
}

func (sum *stuckTopic) describe(f *draft) {
	flat := &sum.worst
	p := sum.position
	message := ""
	if flat.key != "" {
		message = " (message " + flat.key + ")"
	}
	f.say("Group %s is stuck in topic %s, queue %s: its commit stayed at offset %d%s for %s, while the backlog grew from %s to %s.",
		f.Subject.Group, f.Subject.Topic, queueName(p.Queue()), flat.offset, message,
		textfmt.Duration(flat.last.Time.Sub(flat.first.Time)), textfmt.Commas(flat.first.Lag), textfmt.Commas(flat.last.Lag))
	if p.Consumer() != "" {
		f.say("The queue is read by %s.", p.Consumer())
	}
	if p.Latest().Done > flat.last.Done {
		f.say("It has moved on since.")
		f.Severity = Warning
	}
	if len(sum.queues) > 1 {
		f.say("In all, %s were stuck.", queueList(sum.queues))
	}
}

func (w *stuckQueues) advise(f *draft, p ledger.Position, offset int64) {
	cluster := w.d.clusterOfGroup(p.Group())
	f.advise("This asks each Java member for its threads, and saves them in a new folder where you run it: %s", cluster.mqadmin("consumerStatus -g %s -s", p.Group()))
	queue := p.Queue()
	if !isAddress(queue.Broker) { // the command wants the broker's name
		query := cluster.mqadmin("queryMsgByOffset -t %s -b %s -i %s -o %s", queue.Topic, queue.Broker, fmt.Sprint(queue.ID), fmt.Sprint(offset))
		f.advise("This shows the message: %s", query)
	}
}

// noteAbandoned notes the backlogs behind commits that are no longer seen.
func (w *stuckQueues) noteAbandoned(out *reporter) {
	if !w.d.run.Final {
		return
	}
	var groups []string
	for reading := range w.d.cluster.Readings() {
		// At a broker, other rules say what became of them.
		if codec.IsSystemTopic(reading.Set.Topic) || w.d.cluster.SeesAllClientsOf(reading.Set.Server) {
			continue
		}
		for p := range reading.Positions() {
			if w.d.now().Sub(p.Latest().Time) >= stuckAfter && p.Lag().Value >= stuckGrowth && p.IsSelected() {
				groups = append(groups, p.Group())
				break
			}
		}
	}
	if len(groups) > 0 {
		out.cannotJudge("Messages wait in queues for which %s stopped committing. The consumer is gone, "+
			"or the queues moved to a host that was not captured; see rmqsniff lag.", sortedNames(groups).of("group"))
	}
}

// noteUncommitted notes the pull consumers that read on, and were never seen to commit anything new.
func (w *stuckQueues) noteUncommitted(out *reporter) {
	var groups []string
	for reading := range w.d.cluster.Readings() {
		if !reading.HasTraffic() {
			continue
		}
		for p := range reading.Positions() {
			if p.AwaitsFirstCheckpoint(stuckAfter) && p.Latest().Done-p.Committed().Value >= stuckGrowth {
				groups = append(groups, p.Group())
				break
			}
		}
	}
	if len(groups) > 0 {
		out.cannotJudge("The pull consumers of %s read on, but their commits do not move. Either they commit at long checkpoints, "+
			"or the application has stopped polling; capture for longer than one checkpoint.", sortedNames(groups).of("group"))
	}
}
