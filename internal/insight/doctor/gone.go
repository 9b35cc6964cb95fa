package doctor

import (
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/insight/ledger"
	"rmqsniff/internal/insight/recent"
	"rmqsniff/internal/textfmt"
)

var groupGone = &Rule{
	ID:       "group-gone",
	Severity: Warning,
	Meaning:  "A group has no consumer left, and messages pile up for it.",
	Fires: "At a broker, a group's last member has left or its connection has closed, and 30 s later its topic still takes messages. " +
		"If it is back within 2 minutes, that is only information.",
	Quiet:  "A restart; a group that is left with nothing to read; broadcast groups; admin tools; members outside the capture.",
	Advice: "Find out why its application stopped, and start it again before the broker's fileReservedTime is up. It goes on where it left off.",
}

const (
	goneAfter = 30 * time.Second
	// slowRestart is the longest that a group may be away for that to count as a restart.
	slowRestart = 2 * time.Minute
)

type goneGroups struct {
	d     *Doctor
	found *recent.Table[Subject, departure]
}

// departure is a group's absence from one topic.
type departure struct {
	evidence
	leftAt, returnedAt capture.Time
	// storedAt is when the topic last took a message without the group.
	storedAt capture.Time
	members  names
	lag      ledger.Offset
}

func watchGoneGroups(d *Doctor) {
	w := &goneGroups{d: d, found: newFindings[Subject, departure](d, groupGone)}
	d.onReview(w.review)
	d.onReport(w.report)
}

func (w *goneGroups) review() {
	for group := range w.d.cluster.Groups() {
		leftAt := group.LeftAt()
		if leftAt == 0 || w.d.now().Sub(leftAt) < goneAfter {
			continue
		}
		for _, topic := range group.Topics() {
			w.reviewTopic(group, topic, leftAt)
		}
	}
	for subject, sum := range w.found.All() {
		group := w.d.cluster.Group(subject.Group)
		if sum.returnedAt == 0 && group != nil && group.Seen.Time > sum.leftAt {
			sum.returnedAt = w.d.now()
		}
	}
}

func (w *goneGroups) reviewTopic(group *ledger.GroupState, name string, leftAt capture.Time) {
	topic := w.d.cluster.Topic(name)
	if topic == nil {
		return
	}
	var latest ledger.Mark
	for _, set := range topic.Sets {
		if set.GrewAt.Sub(leftAt) >= goneAfter && set.GrewAt > latest.Time && w.d.cluster.Abandoned(group, set) {
			latest = set.LastGrowth()
		}
	}
	subject := Subject{Group: group.Name, Topic: name}
	old := w.found.Get(subject)
	if latest.Time == 0 || old != nil && old.storedAt == latest.Time {
		return
	}
	sum := w.found.Touch(subject)
	if sum.count == 0 || sum.returnedAt != 0 {
		*sum = departure{evidence: sum.evidence, leftAt: leftAt}
		sum.add(group.Seen)
		sum.cite(latest)
		for _, m := range group.Members {
			if m.Left() > leftAt.Add(-goneAfter) {
				sum.members.add(memberName(m))
			}
		}
	}
	sum.storedAt = latest.Time
	sum.last = latest.Time
	sum.lag = ledger.Offset{}
	for p := range group.PositionsIn(name) {
		sum.lag.Add(p.Lag())
	}
}

func (w *goneGroups) report(out *reporter) {
	for subject, sum := range w.found.All() {
		if !w.d.run.Capture.HasAllOfGroup(subject.Group) {
			out.cannotJudgeInExcerpt(subject.Group)
			continue
		}
		f := out.add(groupGone, &sum.evidence, subject)
		f.say("Group %s lost its last member%s, and %s later topic %s was still taking messages.",
			subject.Group, sum.members.inBrackets(), textfmt.Duration(sum.storedAt.Sub(sum.leftAt)), subject.Topic)
		verb := "is"
		if sum.returnedAt != 0 {
			verb = "reached"
		}
		if sum.lag.Known {
			f.say("Its lag %s %s.", verb, textfmt.Commas(sum.lag.Value))
		}
		away := sum.returnedAt.Sub(sum.leftAt)
		if sum.returnedAt != 0 {
			f.say("It was back after about %s.", textfmt.Duration(away))
			f.adviseInstead("If that was no planned restart, find out why its application stopped.")
		}
		if sum.returnedAt != 0 && away <= slowRestart && sum.count == 1 {
			f.Severity = Info
		}
		f.advise("This shows whether any member is connected now: %s", w.d.clusterOfGroup(subject.Group).mqadmin("consumerConnection -g %s", subject.Group))
		f.Filter = anyOf(w.d.groupAndSends(subject.Group, subject.Topic), sum.byFrame())
		f.explainedBy = hasGroupFinding(rebalanceStorm, subject.Group)
	}
}
