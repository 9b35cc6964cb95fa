package doctor

import (
	"slices"
	"time"

	"rmqsniff/internal/insight/ledger"
	"rmqsniff/internal/insight/recent"
	"rmqsniff/internal/textfmt"
)

var consumerLag = &Rule{
	ID:       "consumer-lag",
	Severity: Warning,
	Meaning:  "A group works, but more slowly than messages arrive.",
	Fires:    "Its commits advance, and its lag on a topic rises by 100 or more over 30 s to 2 minutes, in each third of that time.",
	Quiet:    "A backlog that is steady or shrinks, a burst, and a stuck queue.",
	Advice: "Make the listener faster, or add consumers with the same subscriptions, up to one for each queue. " + moreConsumeThreads +
		" Check that pullInterval does not throttle it. rmqsniff lag shows whether all queues are behind or only one consumer's.",
}

const (
	lagGrowth = 100
	// freshCommit is the oldest that a queue's latest commit may be for its lag to count: two missed, and some jitter.
	freshCommit = 12 * time.Second
)

// lagSpans are the times over which a rise is looked for, the longest first. A slow one shows only in the longer.
var lagSpans = [...]time.Duration{2 * time.Minute, 90 * time.Second, time.Minute, 45 * time.Second, 30 * time.Second}

type laggingGroups struct {
	d     *Doctor
	found *recent.Table[Subject, lagging]
}

// rise is the growth of a group's lag on a topic over one span.
type rise struct {
	from, to, consumed int64
	took               time.Duration
	// thirds is the growth in each third of that time.
	thirds [3]int64
	// commits is the first and the last of each queue.
	commits evidence
	// queues counts those whose lag rose. worst is the one in which it rose most, by worstRise.
	queues    int64
	worst     ledger.Queue
	worstRise int64
}

// lagging is a group that falls behind on a topic. Its count is of queues.
type lagging struct {
	evidence
	latest    rise
	consumers names
	recovered bool
}

func watchLag(d *Doctor) {
	w := &laggingGroups{d: d, found: newFindings[Subject, lagging](d, consumerLag)}
	d.onReview(w.review)
	d.onReport(w.report)
}

// freshPositions returns a group's positions in a topic whose lag is known from a fresh commit, and their total lag.
func (d *Doctor) freshPositions(group *ledger.GroupState, topic string) (positions []ledger.Position, lag int64) {
	for p := range group.PositionsIn(topic) {
		latest := p.Latest()
		if latest.Lag != ledger.UnknownLag && d.now().Sub(latest.Time) <= freshCommit {
			positions = append(positions, p)
			lag += latest.Lag
		}
	}
	return positions, lag
}

func (w *laggingGroups) review() {
	reviewed := map[Subject]bool{}
	for reading := range w.d.cluster.Readings() {
		subject := Subject{Group: reading.Group.Name, Topic: reading.Set.Topic}
		if reading.HasTraffic() && !reviewed[subject] {
			reviewed[subject] = true
			w.reviewTopic(subject, reading.Group)
		}
	}
}

func (w *laggingGroups) reviewTopic(subject Subject, group *ledger.GroupState) {
	positions, lag := w.d.freshPositions(group, subject.Topic)
	known := w.found.Get(subject)
	if known != nil && len(positions) > 0 {
		known.recovered = lag < (known.latest.from+known.latest.to)/2
	}
	if lag < lagGrowth {
		return
	}
	for _, span := range lagSpans {
		found := measureRise(positions, span)
		if found.isSteady() {
			w.rose(subject, found, positions)
			return
		}
	}
}

// measureRise adds up the queues that were followed for all of span and whose commits still advance.
// One that is first seen with a backlog adds no rise, and one that is stuck is another rule's.
func measureRise(positions []ledger.Position, span time.Duration) rise {
	var sum rise
	for _, p := range positions {
		latest := p.Latest()
		start, followed := p.Before(span)
		half, _ := p.Before(span / 2)
		advances := start.Done <= half.Done && half.Done < latest.Done
		if !followed || !advances || p.OnlySkips(start.Time) {
			continue
		}
		second, _ := p.Before(span * 2 / 3)
		third, _ := p.Before(span / 3)
		sum.thirds[0] += second.Lag - start.Lag
		sum.thirds[1] += third.Lag - second.Lag
		sum.thirds[2] += latest.Lag - third.Lag
		sum.from += start.Lag
		sum.to += latest.Lag
		sum.consumed += latest.Done - start.Done
		sum.took = max(sum.took, latest.Time.Sub(start.Time))
		if latest.Lag > start.Lag {
			sum.queues++
		}
		if latest.Lag-start.Lag > sum.worstRise {
			sum.worst = p.Queue()
			sum.worstRise = latest.Lag - start.Lag
		}
		sum.commits.cite(start.Mark)
		sum.commits.cite(latest.Mark)
	}
	return sum
}

// isSteady asks each third of the time for a part of the rise, which a burst does not give.
func (r *rise) isSteady() bool {
	growth := r.to - r.from
	return growth >= lagGrowth && slices.Min(r.thirds[:]) >= growth/10
}

func (w *laggingGroups) rose(subject Subject, found rise, positions []ledger.Position) {
	sum := w.found.Touch(subject)
	sum.merge(&found.commits)
	sum.count = found.queues
	sum.latest = found
	sum.recovered = false
	for _, p := range positions {
		sum.consumers.add(p.Consumer())
	}
}

func (w *laggingGroups) report(out *reporter) {
	for subject, sum := range w.found.All() {
		found := &sum.latest
		handled := float64(found.consumed) / found.took.Seconds()
		arriving := float64(found.consumed+found.to-found.from) / found.took.Seconds()
		f := out.add(consumerLag, &sum.evidence, subject)
		f.say("Group %s falls behind on topic %s: its lag rose from %s to %s in %s.",
			subject.Group, subject.Topic, textfmt.Commas(found.from), textfmt.Commas(found.to), textfmt.Duration(found.took))
		f.say("It handles %.1f messages a second%s, while %.1f arrive.", handled, sum.consumers.after(" on "), arriving)
		if sum.recovered {
			f.say("The lag has fallen since.")
		}
		f.Filter = w.d.groupAndSends(subject.Group, subject.Topic)
		blocksGroup := keepsFromReading(subject)
		f.explainedBy = blocksGroup
		if float64(found.worstRise) > hotShare*float64(found.to-found.from) {
			f.say("Nearly all of that rise is in queue %s.", queueName(found.worst))
			f.adviseInstead("One member reads that queue alone, so more consumers will not help. Make its listener faster. %s "+
				"Or have the producers spread their messages over more queues. %s", moreConsumeThreads, otherQueuesBreakOrder)
			f.explainedBy = func(cause *draft) bool {
				return cause.isA(hotQueue) && cause.Subject.Topic == subject.Topic || blocksGroup(cause)
			}
		}
	}
}
