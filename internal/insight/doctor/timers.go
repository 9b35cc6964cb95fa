package doctor

import (
	"cmp"
	"net/netip"
	"slices"
	"time"

	"rmqsniff/capture"
	"rmqsniff/codec"
	"rmqsniff/internal/insight/ledger"
	"rmqsniff/internal/insight/recent"
	"rmqsniff/internal/record"
	"rmqsniff/internal/textfmt"
)

var timerStalled = &Rule{
	ID:       "timer-stalled",
	Severity: Error,
	Meaning:  "A broker stores timer messages, and does not put them into their queues when they are due.",
	Fires: "Three or more timer messages of a topic are 10 s overdue, and pulls show that their queues have not grown. " +
		"For delay levels, whose lengths an operator may have changed, it is only information.",
	Quiet: "Messages that are not yet due, and queues that nobody in the capture pulls.",
	Advice: "The consumers are not at fault. On the broker, check that timerStopEnqueue is false, look in store.log for errors of " +
		"TimerMessageStore, and check its clock. Do not send the messages again: they are stored, and come when the timer runs.",
}

var timerIgnored = &Rule{
	ID:       "timer-ignored",
	Severity: Error,
	Meaning:  "A broker delivers timer messages at once, and not when they are due.",
	Fires:    "A message is stored and delivered 10 s or more before the time that it asks for, and no broker has kept it back.",
	Quiet:    "A message that the broker did keep back, even if a wrong clock made that too short.",
	Advice: "A broker before release 5.0 knows only delay levels, and takes a timer for an ordinary property. " +
		"Upgrade it, or use setDelayTimeLevel, which reaches 2 hours by default. A batch and a transactional message cannot be delayed. " +
		"No Apache broker acts on __STARTDELIVERTIME, in any release.",
}

const (
	// timerSlack is how far from its due time a message may come. The timer's own precision is 1 s.
	timerSlack = 10 * time.Second
	minOverdue = 3
	// maxAwaited is how many of a queue's timer messages are followed. They are those due first.
	maxAwaited = 8
)

type timers struct {
	d       *Doctor
	waiting *recent.Table[ledger.Queue, awaitedTimers]
	stalled *recent.Table[string, overdueTimers]
	ignored *recent.Table[string, earlyTimers]
}

// awaitedTimers is the timer messages that were sent to a queue while its end stood at one offset.
type awaitedTimers struct {
	end      int64
	server   netip.AddrPort
	messages []timerMessage // by their due time
}

type timerMessage struct {
	stored  ledger.Mark
	due     capture.Time
	isLevel bool
}

// overdueTimers is the timer messages of a topic that have not come. Its count is of those that were followed.
type overdueTimers struct {
	evidence
	server     netip.AddrPort
	longest    time.Duration
	onlyLevels bool
}

// earlyTimers is the deliveries of a topic's timer messages that were not kept back.
type earlyTimers struct {
	evidence
	server  netip.AddrPort
	most    time.Duration
	example string
	// usesCloudProperty is set if a message asks for its time with __STARTDELIVERTIME.
	usesCloudProperty bool
}

func watchTimers(d *Doctor) {
	w := &timers{
		d:       d,
		waiting: newTable[ledger.Queue, awaitedTimers](d, "queues with timer messages", time.Hour),
		stalled: newFindings[string, overdueTimers](d, timerStalled),
		ignored: newFindings[string, earlyTimers](d, timerIgnored),
	}
	d.onChange(w.changed, record.Send)
	d.onResponse(w.delivered, record.Pull, record.Pop)
	d.onReview(w.review)
	d.onReport(w.reportStalled)
	d.onReport(w.reportIgnored)
}

func (w *timers) changed(r *record.Record, change *ledger.Change) {
	send := change.Stored
	if send == nil || !send.Traits.Delay.IsSet() || !send.NamesQueue() {
		return
	}
	if r.Relayed || r.QueueID < 0 || codec.IsSystemTopic(r.Topic) {
		return
	}
	delay := send.Traits.Delay
	// A time of day was worked out with the producer's clock. The later of both readings is safe.
	now := r.Time.Std().UnixMilli()
	born := send.BornTime
	dueMillis := delay.Due(now)
	if born > 0 {
		dueMillis = max(dueMillis, now+delay.Due(born)-born)
	}
	due, valid := record.FromMillis(dueMillis)
	if !valid {
		return
	}
	queue := w.d.cluster.QueueOf(r)
	end, _ := w.d.cluster.EndOf(queue)
	awaited := w.waiting.Touch(queue)
	if awaited.end != end {
		*awaited = awaitedTimers{end: end}
	}
	awaited.server = r.Conn.Server
	awaited.add(timerMessage{stored: w.d.mark(r), due: due, isLevel: delay.IsLevel()})
}

func (a *awaitedTimers) add(message timerMessage) {
	i, _ := slices.BinarySearchFunc(a.messages, message, func(a, b timerMessage) int { return cmp.Compare(a.due, b.due) })
	if i < maxAwaited {
		a.messages = slices.Insert(a.messages[:min(len(a.messages), maxAwaited-1)], i, message)
	}
}

func (w *timers) review() {
	byTopic := map[string]*overdueTimers{}
	for queue, awaited := range w.waiting.All() {
		end, confirmedAt := w.d.cluster.EndOf(queue)
		if end != awaited.end {
			w.waiting.Delete(queue)
			continue
		}
		for _, message := range awaited.messages {
			late := confirmedAt.Sub(message.due)
			if confirmedAt == 0 || late < timerSlack {
				break
			}
			if byTopic[queue.Topic] == nil {
				byTopic[queue.Topic] = &overdueTimers{server: awaited.server, onlyLevels: true}
			}
			sum := byTopic[queue.Topic]
			sum.add(message.stored)
			sum.last = max(sum.last, confirmedAt)
			sum.longest = max(sum.longest, late)
			sum.onlyLevels = sum.onlyLevels && message.isLevel
		}
	}
	for topic, sum := range byTopic {
		if sum.count >= minOverdue {
			*w.stalled.Touch(topic) = *sum
		}
	}
}

// delivered looks at the first message of a delivery. That is enough, because a broker ignores all timers or none.
func (w *timers) delivered(r *record.Record) {
	if r.Status != record.OK || r.Relayed || codec.IsSystemTopic(r.Topic) {
		return
	}
	messages := w.d.messagesOf(r)
	if len(messages) == 0 {
		return
	}
	m := &messages[0]
	if !m.traits.Delay.IsSet() || m.BornTime <= 0 || record.HasWaited(m.Properties) || isCallToProxy(r) {
		return
	}
	due, valid := record.FromMillis(m.traits.Delay.Due(m.BornTime))
	stored, _ := record.FromMillis(m.StoreTime)
	early := due.Sub(max(stored, r.Time))
	if !valid || early < timerSlack {
		return
	}
	sum := w.ignored.Touch(r.Topic)
	sum.add(w.d.mark(r))
	sum.server = r.Conn.Server
	sum.most = max(sum.most, early)
	sum.usesCloudProperty = sum.usesCloudProperty || m.traits.Delay.IsCloudOnly()
	sum.example = cmp.Or(sum.example, messageName(m.traits))
}

func (w *timers) reportStalled(out *reporter) {
	for topic, sum := range w.stalled.All() {
		f := out.add(timerStalled, &sum.evidence, Subject{Topic: topic, Address: sum.server.String()})
		f.say("%s stored timer messages for topic %s, and did not deliver them when they were due.", capital(w.d.server(sum.server)), topic)
		f.say("At least %s overdue, by up to %s, while pulls found nothing new in their queues.",
			textfmt.Count(sum.count, "message")+plural(sum.count, " was", " were"), textfmt.Duration(sum.longest))
		if sum.onlyLevels {
			f.say("That holds only if the broker's messageDelayLevel has its default lengths.")
			f.Severity = Info
		}
		f.advise("This shows whether the queues have grown since: %s", w.d.clusterOf(sum.server).mqadmin("topicStatus -t %s", topic))
		f.Filter = all(is("topic", topic), "(send || pull)")
	}
}

func (w *timers) reportIgnored(out *reporter) {
	for topic, sum := range w.ignored.All() {
		f := out.add(timerIgnored, &sum.evidence, Subject{Topic: topic, Address: sum.server.String()})
		f.say("%s did not keep back the timer messages of topic %s: it delivered them %s, up to %s before they were due%s.",
			capital(w.d.server(sum.server)), topic, times(sum.count), textfmt.Duration(sum.most), inBrackets(sum.example))
		server := w.d.cluster.Server(sum.server)
		switch {
		case sum.usesCloudProperty:
			f.say("They ask for their time with __STARTDELIVERTIME, a property of Alibaba Cloud's service.")
			f.adviseInstead("No Apache broker acts on __STARTDELIVERTIME, so an upgrade alone will not help. Have the producer use " +
				"setDeliverTimeMs, which needs a broker of release 5.0 or later, or setDelayTimeLevel, which reaches 2 hours by default.")
		case server != nil && server.Release != "" && !w.d.runsRelease5(sum.server):
			f.say("Its release, %s, has no timer.", server.Release)
		}
		f.Message = sum.example
		f.Filter = all(is("topic", topic), "(pull || pop)", "status == ok")
	}
}
