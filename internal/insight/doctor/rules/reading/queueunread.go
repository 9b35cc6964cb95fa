// Package reading has the rules about how far groups get in their queues.
package reading

import (
	"cmp"
	"net/netip"
	"slices"
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/bounded"
	"rmqsniff/internal/insight/audit"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/insight/doctor/rules/phrase"
	"rmqsniff/internal/insight/show"
	"rmqsniff/internal/model"
	"rmqsniff/internal/prose"
)

// QueueUnread is the rule queue-unread.
var QueueUnread = &doctor.Rule{
	ID:        "queue-unread",
	Severity:  doctor.Warning,
	Breaks:    []audit.Promise{audit.Delivers, audit.Finishes},
	IsSymptom: true,
	Meaning:   "A queue receives messages, but a group that reads its topic does not read that queue.",
	Fires: "A queue takes messages for 30 s, in which a group that reads the topic's other queues, or subscribes to it, " +
		"neither pulls nor commits it. Or a push consumer is given its messages, and has never committed any.",
	Quiet: "An idle queue; a hand-over; pop groups; a broadcast group that pulls at all; admin tools; brokers outside the capture; " +
		"a group with a listed member that is not in the capture.",
	Advice: "Check that all members have the same subscriptions, name servers and allocation strategy, " +
		"and that the topic's readQueueNums and perm let them read the queue. A thread dump shows whether their listeners are blocked.",
	Watch: watchUnread,
}

// A queue is suspected this long before it is reported. So the first packets after a pause
// in the capture cannot raise a finding before the consumers' next commits are seen.
const confirmTime = 9 * time.Second

type unreadQueues struct {
	*doctor.Pass
	// suspects holds when a group was first found to pass a topic's queues by.
	suspects *bounded.Table[doctor.Subject, capture.Time]
	cases    *doctor.Cases[doctor.Subject, unreadTopic]
}

// unreadTopic is the unread queues of a group in one topic, as they were last seen. Its count is of queues.
type unreadTopic struct {
	doctor.Evidence
	queues  []model.Queue
	waiting int64
	longest time.Duration
	// uncommitted is set if all were delivered and never committed, and unreadable if the topic's perm forbids reading.
	uncommitted, unreadable bool
	broadcasts              bool
	// reviewed is the latest review that found them unread. readSince is set if all have been read after that.
	reviewed  capture.Time
	readSince bool
}

func watchUnread(p *doctor.Pass) {
	w := &unreadQueues{Pass: p, suspects: doctor.NewTable[doctor.Subject, capture.Time](p, "queues that may be unread", 3*model.ReviewPause)}
	w.cases = doctor.NewCases(p, w.report)
	p.OnReview(w.review)
	p.OnReport(w.noteUnseenMembers)
}

func (w *unreadQueues) review() {
	for group := range w.Groups() {
		byTopic := map[string][]model.UnreadQueue{}
		for _, queue := range w.Unread(group, model.UnreadAfter-2*confirmTime) {
			byTopic[queue.Topic] = append(byTopic[queue.Topic], queue)
		}
		for topic, queues := range byTopic {
			w.suspect(doctor.Subject{Group: group.Name, Topic: topic}, group, queues)
		}
	}
	for subject, sum := range w.cases.All() {
		if sum.reviewed != w.Now() && w.isRead(subject, sum) {
			sum.readSince = true
			w.cases.Close(subject)
		}
	}
}

func (w *unreadQueues) suspect(subject doctor.Subject, group *model.Group, queues []model.UnreadQueue) {
	since := w.suspects.Touch(subject)
	*since = cmp.Or(*since, w.Now())
	queues = slices.DeleteFunc(queues, func(q model.UnreadQueue) bool { return q.For < model.UnreadAfter })
	if len(queues) == 0 || w.Now().Sub(*since) < confirmTime {
		return
	}
	sum := w.cases.Open(subject)
	if sum.Count == 0 {
		sum.Cite(group.Seen)
	}
	*sum = unreadTopic{Evidence: sum.Evidence, uncommitted: true, broadcasts: group.Broadcasts, reviewed: w.Now()}
	sum.Count = int64(len(queues))
	for _, queue := range queues {
		settings := queue.Set.Settings
		sum.queues = append(sum.queues, queue.Queue)
		sum.waiting += queue.Waiting
		sum.longest = max(sum.longest, queue.For)
		sum.uncommitted = sum.uncommitted && queue.Uncommitted
		sum.unreadable = sum.unreadable || settings.Given.Time != 0 && !settings.Permission.CanRead()
		sum.Cite(queue.Growth.Last)
		sum.First = min(sum.First, queue.Growth.Last.Time.Add(-queue.For))
	}
}

// isRead reports whether all the queues of a case have been committed since.
func (w *unreadQueues) isRead(subject doctor.Subject, sum *unreadTopic) bool {
	read := 0
	for p := range w.Group(subject.Group).PositionsIn(subject.Topic) {
		isActive := p.Latest().Time > sum.Last || sum.broadcasts && p.ReadAt() > sum.Last
		if isActive && slices.Contains(sum.queues, p.Queue()) {
			read++
		}
	}
	return read == len(sum.queues)
}

func (w *unreadQueues) report(subject doctor.Subject, sum *unreadTopic) {
	var sentence prose.Format = "Group %s neither pulled nor committed %s of topic %s for %s, while messages were stored there."
	if sum.uncommitted {
		sentence = "Group %s has been given messages from %s of topic %s for %s, and has never committed an offset. Its listeners may all be blocked."
	}
	f := w.Report(&sum.Evidence, subject)
	f.RestsOnAbsence(subject.Group, netip.Addr{})
	f.Say(sentence, subject.Group, phrase.Queues(sum.queues...), subject.Topic, sum.longest)
	if sum.readSince {
		f.Say("At least %d {message|messages} waited. The group has read there since.", sum.waiting)
	} else {
		f.Say("At least %d {message waits|messages wait}.", sum.waiting)
	}
	if sum.unreadable {
		f.Say("The topic's perm on that broker does not allow reading, so consumers are not told of its queues.")
	} else if sum.broadcasts {
		f.Say("It broadcasts, and never pulls at all. An old client does that if its listener is orderly; " +
			"upgrade it, or use a concurrent one if order does not matter.")
	}
	f.Offer("This shows which member has each queue:", "consumerProgress -g %s -s true", subject.Group)
	f.Offer("This shows the queues that consumers are told of:", "topicRoute -t %s", subject.Topic)
	f.Filter = show.Any(show.GroupAndSends(w.Model, subject.Group, subject.Topic), show.Frames(sum.Frames()...))
}

// noteUnseenMembers says for which groups the rule could not be applied.
func (w *unreadQueues) noteUnseenMembers() {
	var groups prose.List
	for group := range w.Groups() {
		if !group.Broadcasts && group.Seen.Selected && group.LeftAt() == 0 && len(group.Unseen()) > 0 {
			groups.Add(group.Name)
		}
	}
	if !groups.IsEmpty() {
		w.CannotJudge("Some members of {>group|groups} %s are not in the capture, so their queues and their lag were not judged; capture on a broker.", groups.Sorted())
	}
}
