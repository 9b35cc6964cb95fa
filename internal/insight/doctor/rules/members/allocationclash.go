package members

import (
	"slices"
	"time"

	"rmqsniff/capture"
	"rmqsniff/codec"
	"rmqsniff/internal/bounded"
	"rmqsniff/internal/insight/audit"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/insight/doctor/rules/phrase"
	"rmqsniff/internal/insight/show"
	"rmqsniff/internal/model"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
)

// AllocationClash is the rule allocation-clash.
var AllocationClash = &doctor.Rule{
	ID:       "allocation-clash",
	Severity: doctor.Error,
	Breaks:   []audit.Promise{audit.Once, audit.Delivers, audit.Steady, audit.Finishes},
	Meaning:  "The members of a group disagree on who has which queue. Some queues are read twice, and others may be read by nobody.",
	Fires:    "Two clustering members with distinct ids pull one queue for over 20 s, while no member joins or leaves.",
	Quiet:    "Broadcast and pop groups; a hand-over; a duplicate client id.",
	Advice: "Each member works out its own share. Give all of them the same allocateMessageQueueStrategy, the same name servers " +
		"and, if they use different SDKs, a strategy that both have. Until then, messages of the shared queues are handled twice.",
	Explains: []doctor.Link{{Effects: []string{"queue-unread"}, Same: doctor.Group | doctor.Topic}},
	Watch:    watchAllocations,
}

// rebalancePeriod is how often a client shares out the queues anew, which ends any hand-over.
const rebalancePeriod = 20 * time.Second

type allocations struct {
	*doctor.Pass
	sharedQueues *bounded.Table[model.Position, readerPair]
	cases        *doctor.Cases[doctor.Subject, clash]
}

// readerPair is the last two members that have read one queue.
type readerPair [2]queueReader

type queueReader struct {
	member *model.Member
	// first and last are pulls.
	first, last model.Mark
}

// clash is the queues of a topic that a group reads twice. Its count is of queues.
type clash struct {
	doctor.Evidence
	twice, never []model.Queue
	members      prose.List
	longest      time.Duration
}

func watchAllocations(p *doctor.Pass) {
	w := &allocations{Pass: p, sharedQueues: doctor.NewTable[model.Position, readerPair](p, "queues with two readers", time.Minute)}
	w.cases = doctor.NewCases(p, w.report)
	p.OnRequest(w.read, record.Pull, record.CommitOffset)
	p.OnReview(w.review)
}

func (w *allocations) read(step *model.Step) {
	p := step.Position
	if step.TakenFrom != nil && !p.Reading.Group.Broadcasts {
		w.sharedQueues.Touch(p)
	}
	if step.Record.Op.Action != record.Pull || !p.Exists() || w.sharedQueues.Len() == 0 {
		return
	}
	both := w.sharedQueues.Get(p)
	if both != nil && p.Reader() != nil {
		both.pulled(p.Reader(), w.Mark(step.Record))
	}
}

func (c *readerPair) pulled(m *model.Member, pull model.Mark) {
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
func areDistinct(a, b *model.Member) bool { return a.Announced && b.Announced && a.ID != b.ID }

func (w *allocations) review() {
	clashing := map[doctor.Subject]*model.Group{}
	for p, both := range w.sharedQueues.All() {
		group := p.Reading.Group
		if both.overlap(0) <= rebalancePeriod || group.Broadcasts || !areDistinct(both[0].member, both[1].member) {
			continue
		}
		overlap := both.overlap(group.SettledSince())
		subject := doctor.Subject{Group: group.Name, Topic: p.Queue().Topic}
		if overlap > rebalancePeriod && !codec.IsSystemTopic(subject.Topic) {
			clashing[subject] = group
			w.cases.Open(subject).take(p.Queue(), both, overlap)
		}
	}
	for subject, group := range clashing {
		sum := w.cases.Open(subject)
		sum.never = nil
		for _, queue := range w.Unread(group, rebalancePeriod/2) {
			if queue.Topic == subject.Topic && !queue.Uncommitted {
				sum.never = append(sum.never, queue.Queue)
			}
		}
		if len(sum.never) == 0 {
			sum.never = w.Unclaimed(group, subject.Topic, rebalancePeriod+model.ReviewPause)
		}
	}
}

func (sum *clash) take(queue model.Queue, both *readerPair, overlap time.Duration) {
	if !slices.Contains(sum.twice, queue) {
		sum.twice = append(sum.twice, queue)
		sum.Count++
	}
	sum.longest = max(sum.longest, overlap)
	for _, side := range both {
		sum.members.Add(phrase.Member(side.member))
		sum.Cite(side.first)
		sum.Cite(side.last)
	}
}

func (w *allocations) report(subject doctor.Subject, sum *clash) {
	f := w.Report(&sum.Evidence, subject)
	f.Say("Group %s reads %s of topic %s twice: %s pulled side by side for %s, while no member joined or left.",
		subject.Group, phrase.Queues(sum.twice...), subject.Topic, sum.members.Sorted(), sum.longest)
	if len(sum.never) > 0 {
		f.Say("No member reads %s.", phrase.Queues(sum.never...))
	}
	f.Offer("This lists the members, with the language and release of each:", "consumerConnection -g %s", subject.Group)
	f.Filter = show.All(show.Is("group", subject.Group), show.Either("heartbeat", show.All("pull", show.Is("topic", subject.Topic))))
}
