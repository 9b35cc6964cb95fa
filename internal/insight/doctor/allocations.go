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

var allocationClash = &Rule{
	ID:       "allocation-clash",
	Severity: Error,
	Meaning:  "The members of a group disagree on who has which queue. Some queues are read twice, and others may be read by nobody.",
	Fires:    "Two clustering members with distinct ids pull one queue for over 20 s, while no member joins or leaves.",
	Quiet:    "Broadcast and pop groups; a hand-over; a duplicate client id.",
	Advice: "Each member works out its own share. Give all of them the same allocateMessageQueueStrategy, the same name servers " +
		"and, if they use different SDKs, a strategy that both have. Until then, messages of the shared queues are handled twice.",
}

// rebalancePeriod is how often a client shares out the queues anew, which ends any hand-over.
const rebalancePeriod = 20 * time.Second

type allocations struct {
	d            *Doctor
	sharedQueues *recent.Table[ledger.Position, readerPair]
	found        *recent.Table[Subject, clash]
}

// readerPair is the last two members that have read one queue.
type readerPair [2]queueReader

type queueReader struct {
	member *ledger.Member
	// first and last are pulls.
	first, last ledger.Mark
}

// clash is the queues of a topic that a group reads twice. Its count is of queues.
type clash struct {
	evidence
	twice, never []ledger.Queue
	members      names
	longest      time.Duration
}

func watchAllocations(d *Doctor) {
	w := &allocations{
		d:            d,
		sharedQueues: newTable[ledger.Position, readerPair](d, "queues with two readers", time.Minute),
		found:        newFindings[Subject, clash](d, allocationClash),
	}
	d.onChange(w.changed, record.Pull, record.CommitOffset)
	d.onReview(w.review)
	d.onReport(w.report)
}

func (w *allocations) changed(r *record.Record, change *ledger.Change) {
	p := change.Position
	if change.TakenFrom != nil && !p.Reading.Group.Broadcasts {
		w.sharedQueues.Touch(p)
	}
	isPull := r.IsRequest() && r.Op.Action == record.Pull
	if !isPull || !p.Exists() || w.sharedQueues.Len() == 0 {
		return
	}
	both := w.sharedQueues.Get(p)
	if both != nil && p.Reader() != nil {
		both.pulled(p.Reader(), w.d.mark(r))
	}
}

func (c *readerPair) pulled(m *ledger.Member, pull ledger.Mark) {
	i := slices.IndexFunc(c[:], func(side queueReader) bool { return side.member == m })
	if i < 0 {
		i = 0
		if c[1].last.Time < c[0].last.Time {
			i = 1
		}
		c[i] = queueReader{member: m, first: pull}
	}
	c[i].last = pull
}

// overlap returns how long both have pulled side by side since then.
func (c *readerPair) overlap(since capture.Time) time.Duration {
	if c[0].member == nil || c[1].member == nil {
		return 0
	}
	return min(c[0].last.Time, c[1].last.Time).Sub(max(c[0].first.Time, c[1].first.Time, since))
}

// areDistinct reports whether two members are known to have different ids. Two connections of one client do not.
func areDistinct(a, b *ledger.Member) bool { return a.Announced && b.Announced && a.ID != b.ID }

func (w *allocations) review() {
	clashing := map[Subject]*ledger.GroupState{}
	for p, both := range w.sharedQueues.All() {
		group := p.Reading.Group
		if both.overlap(0) <= rebalancePeriod || group.Broadcasts || !areDistinct(both[0].member, both[1].member) {
			continue
		}
		overlap := both.overlap(group.SettledSince())
		subject := Subject{Group: group.Name, Topic: p.Queue().Topic}
		if overlap > rebalancePeriod && !codec.IsSystemTopic(subject.Topic) {
			clashing[subject] = group
			w.found.Touch(subject).take(p.Queue(), both, overlap)
		}
	}
	for subject, group := range clashing {
		sum := w.found.Touch(subject)
		sum.never = nil
		for _, queue := range w.d.cluster.Unread(group, rebalancePeriod/2) {
			if queue.Topic == subject.Topic && !queue.Uncommitted {
				sum.never = append(sum.never, queue.Queue)
			}
		}
	}
}

func (sum *clash) take(queue ledger.Queue, both *readerPair, overlap time.Duration) {
	isNew := !slices.Contains(sum.twice, queue)
	if isNew {
		sum.twice = append(sum.twice, queue)
		sum.count++
	}
	sum.longest = max(sum.longest, overlap)
	for _, side := range both {
		sum.members.add(memberName(side.member))
		sum.cite(side.first)
		sum.cite(side.last)
	}
}

func (w *allocations) report(out *reporter) {
	for subject, sum := range w.found.All() {
		f := out.add(allocationClash, &sum.evidence, subject)
		f.say("Group %s reads %s of topic %s twice: %s pulled side by side for %s, while no member joined or left.",
			subject.Group, queueList(sum.twice), subject.Topic, sortedNames(sum.members.list), textfmt.Duration(sum.longest))
		if len(sum.never) > 0 {
			f.say("No member reads %s.", queueList(sum.never))
		}
		f.advise("This lists the members, with the language and release of each: %s", w.d.clusterOfGroup(subject.Group).mqadmin("consumerConnection -g %s", subject.Group))
		f.Filter = all(is("group", subject.Group), either("heartbeat", all("pull", is("topic", subject.Topic))))
		f.explainedBy = func(cause *draft) bool {
			return cause.isA(duplicateClientID, rebalanceStorm) && cause.Subject.Group == subject.Group
		}
	}
}
