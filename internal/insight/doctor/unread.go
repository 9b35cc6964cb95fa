package doctor

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/insight/ledger"
	"rmqsniff/internal/insight/recent"
	"rmqsniff/internal/textfmt"
)

var queueUnread = &Rule{
	ID:       "queue-unread",
	Severity: Warning,
	Meaning:  "A queue takes messages, and a group that reads its topic passes it by.",
	Fires: "A queue takes messages for 30 s, in which a group that reads the topic's other queues, or subscribes to it, " +
		"neither pulls nor commits it. Or a push consumer is given its messages, and has never committed any.",
	Quiet: "An idle queue; a hand-over; pop groups; a broadcast group that pulls at all; admin tools; brokers outside the capture; " +
		"a group with a listed member that is not in the capture.",
	Advice: "Check that all members have the same subscriptions, name servers and allocation strategy, " +
		"and that the topic's readQueueNums and perm let them read the queue. A thread dump shows whether their listeners are blocked.",
}

// A queue is suspected this long before it is reported. So the first packets after a pause
// in the capture cannot raise a finding before the consumers' next commits are seen.
const confirmTime = 9 * time.Second

type unreadQueues struct {
	d *Doctor
	// suspects holds when a group was first found to pass a topic's queues by.
	suspects *recent.Table[Subject, capture.Time]
	found    *recent.Table[Subject, unreadTopic]
}

// unreadTopic is the unread queues of a group in one topic, as they were last seen. Its count is of queues.
type unreadTopic struct {
	evidence
	queues  []ledger.Queue
	waiting int64
	longest time.Duration
	// uncommitted is set if all were delivered and never committed, and unreadable if the topic's perm forbids reading.
	uncommitted, unreadable bool
	broadcasts              bool
	// reviewed is the latest review that found them unread. readSince is set if one has been read after that.
	reviewed  capture.Time
	readSince bool
}

func watchUnread(d *Doctor) {
	w := &unreadQueues{
		d:        d,
		suspects: newTable[Subject, capture.Time](d, "queues that may be unread", 3*reviewPause),
		found:    newFindings[Subject, unreadTopic](d, queueUnread),
	}
	d.onReview(w.review)
	d.onReport(w.report)
}

func (w *unreadQueues) review() {
	for group := range w.d.cluster.Groups() {
		byTopic := map[string][]ledger.UnreadQueue{}
		for _, queue := range w.d.cluster.Unread(group, ledger.UnreadAfter-2*confirmTime) {
			byTopic[queue.Topic] = append(byTopic[queue.Topic], queue)
		}
		for topic, queues := range byTopic {
			w.suspect(Subject{Group: group.Name, Topic: topic}, group, queues)
		}
	}
	for subject, sum := range w.found.All() {
		if sum.reviewed != w.d.now() && !sum.readSince {
			sum.readSince = w.isRead(subject, sum)
		}
	}
}

func (w *unreadQueues) suspect(subject Subject, group *ledger.GroupState, queues []ledger.UnreadQueue) {
	since := w.suspects.Touch(subject)
	*since = cmp.Or(*since, w.d.now())
	queues = slices.DeleteFunc(queues, func(q ledger.UnreadQueue) bool { return q.For < ledger.UnreadAfter })
	if len(queues) == 0 || w.d.now().Sub(*since) < confirmTime {
		return
	}
	sum := w.found.Touch(subject)
	if sum.count == 0 {
		sum.cite(group.Seen)
	}
	*sum = unreadTopic{evidence: sum.evidence, uncommitted: true, broadcasts: group.Broadcasts, reviewed: w.d.now()}
	sum.count = int64(len(queues))
	for _, queue := range queues {
		settings := queue.Set.Settings
		sum.queues = append(sum.queues, queue.Queue)
		sum.waiting += queue.Waiting
		sum.longest = max(sum.longest, queue.For)
		sum.uncommitted = sum.uncommitted && queue.Uncommitted
		sum.unreadable = sum.unreadable || settings.Given.Time != 0 && !settings.Permission.CanRead()
		sum.cite(queue.Growth.Last)
		sum.first = min(sum.first, queue.Growth.Last.Time.Add(-queue.For))
	}
}

// isRead reports whether all the queues of a finding have been committed since.
func (w *unreadQueues) isRead(subject Subject, sum *unreadTopic) bool {
	group := w.d.cluster.Group(subject.Group)
	if group == nil {
		return false
	}
	read := 0
	for p := range group.PositionsIn(subject.Topic) {
		isActive := p.Latest().Time > sum.last || sum.broadcasts && p.ReadAt() > sum.last
		if isActive && slices.Contains(sum.queues, p.Queue()) {
			read++
		}
	}
	return read == len(sum.queues)
}

func (w *unreadQueues) report(out *reporter) {
	for subject, sum := range w.found.All() {
		if !w.d.run.Capture.HasAllOfGroup(subject.Group) {
			out.cannotJudgeInExcerpt(subject.Group)
			continue
		}
		f := out.add(queueUnread, &sum.evidence, subject)
		sum.describe(f)
		f.advise("This shows which member has each queue: %s", w.d.clusterOfGroup(subject.Group).mqadmin("consumerProgress -g %s -s true", subject.Group))
		f.advise("This shows the queues that consumers are told of: %s", w.d.clusterOfGroup(subject.Group).mqadmin("topicRoute -t %s", subject.Topic))
		f.Filter = anyOf(w.d.groupAndSends(subject.Group, subject.Topic), sum.byFrame())
		f.explainedBy = leavesUnread(subject)
		f.effect = fmt.Sprintf("As a result, %s %s unread by group %s in %s of topic %s.", textfmt.Count(sum.waiting, "message"),
			plural(sum.waiting, "is", "are"), subject.Group, queueList(sum.queues), subject.Topic)
		if sum.readSince {
			f.effect = fmt.Sprintf("Meanwhile, %s waited in %s of topic %s.", textfmt.Count(sum.waiting, "message"), queueList(sum.queues), subject.Topic)
		}
	}
	w.noteUnseenMembers(out)
}

func (sum *unreadTopic) describe(f *draft) {
	group := f.Subject.Group
	topic := f.Subject.Topic
	queues := queueList(sum.queues)
	if sum.uncommitted {
		f.say("Group %s has been given messages from %s of topic %s for %s, and has never committed an offset. Its listeners may all be blocked.",
			group, queues, topic, textfmt.Duration(sum.longest))
	} else {
		f.say("Group %s neither pulled nor committed %s of topic %s for %s, while messages were stored there.",
			group, queues, topic, textfmt.Duration(sum.longest))
	}
	if sum.readSince {
		f.say("At least %s waited. The group has read there since.", textfmt.Count(sum.waiting, "message"))
	} else {
		f.say("At least %s %s.", textfmt.Count(sum.waiting, "message"), plural(sum.waiting, "waits", "wait"))
	}
	if sum.broadcasts && !sum.unreadable {
		f.say("It broadcasts, and never pulls at all. An old client does that if its listener is orderly; upgrade it, or use a concurrent one if order does not matter.")
	}
	if sum.unreadable {
		f.say("The topic's perm on that broker does not allow reading, so consumers are not told of its queues.")
	}
}

// leavesUnread recognises the findings that explain why a group passes queues by.
func leavesUnread(subject Subject) func(*draft) bool {
	blocksGroup := keepsFromReading(subject)
	return func(cause *draft) bool {
		sameTopic := cause.Subject.Topic == subject.Topic
		switch {
		case cause.isA(readQueuesShort):
			return sameTopic
		case cause.isA(noRoute):
			return cause.topics.has(subject.Topic)
		case cause.isA(allocationClash):
			return sameTopic && cause.Subject.Group == subject.Group
		}
		return blocksGroup(cause)
	}
}

// noteUnseenMembers says for which groups the rule could not be applied.
func (w *unreadQueues) noteUnseenMembers(out *reporter) {
	var groups []string
	for group := range w.d.cluster.Groups() {
		if !group.Broadcasts && group.LeftAt() == 0 && len(group.Unseen()) > 0 {
			groups = append(groups, group.Name)
		}
	}
	if len(groups) > 0 {
		out.cannotJudge("Some members of %s are not in the capture, so their queues and their lag were not judged; capture on a broker.",
			sortedNames(groups).of("group"))
	}
}
