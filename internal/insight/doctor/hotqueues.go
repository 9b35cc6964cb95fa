package doctor

import (
	"cmp"
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/insight/ledger"
	"rmqsniff/internal/insight/recent"
	"rmqsniff/internal/textfmt"
)

var hotQueue = &Rule{
	ID:       "hot-queue",
	Severity: Warning,
	Meaning:  "Producers send nearly all of a topic to one queue. One member must read it all, so more consumers will not help.",
	Fires: "One of four or more queues takes over 80 % of 100 or more sends, and a group falls behind in it. " +
		"Without such lag it is only information.",
	Quiet: "A topic with one queue, or whose number of queues is not seen.",
	Advice: "Look at the producer's MessageQueueSelector or sharding key: it is constant, or one key has most of the traffic. " +
		"If these messages must stay in one order, only a faster listener helps. Otherwise choose a key that spreads. " + otherQueuesBreakOrder,
}

const (
	minQueuesForHot = 4
	minSendsForHot  = 100
	// hotShare is the part of the sends, and of a group's lag, that one queue must exceed.
	hotShare = 0.8
	// Sends are counted afresh after hotWindow, so that hours of even traffic do not hide a change.
	hotWindow = 5 * time.Minute
)

type hotQueues struct {
	d        *Doctor
	reviewed capture.Time
	windows  *recent.Table[string, sendWindow]
	found    *recent.Table[string, hotTopic]
}

// sendWindow is how many sends each queue of a topic had taken at one time.
type sendWindow struct {
	began  capture.Time
	before map[ledger.Queue]int64
}

// spread is how a topic's sends are shared among its queues.
type spread struct {
	hottest         ledger.Queue
	growth          ledger.Growth // of the hottest
	hotSends, sends int64
	queues          int
}

func (s *spread) isHot() bool {
	return s.queues >= minQueuesForHot && float64(s.hotSends) > hotShare*float64(s.sends)
}

// hotTopic is a topic's hot queue. Its count is of the sends to that queue.
type hotTopic struct {
	evidence
	spread
	producers names
	// behind is the groups that fall behind in the queue, and lag is the largest of their lags there.
	behind names
	lag    int64
}

func watchHotQueues(d *Doctor) {
	w := &hotQueues{
		d:       d,
		windows: newTable[string, sendWindow](d, "topics' sends by queue", time.Hour),
		found:   newFindings[string, hotTopic](d, hotQueue),
	}
	d.onReview(w.review)
	d.onReport(w.report)
}

func (w *hotQueues) review() {
	hot := map[ledger.Queue]*hotTopic{}
	for name, topic := range w.d.cluster.GrownSince(w.reviewed.Add(-heartbeatPeriod)) {
		found := w.measure(name, topic)
		if found.sends < minSendsForHot {
			continue
		}
		old := w.found.Get(name)
		switch {
		case found.isHot():
			hot[found.hottest] = w.noteHot(name, found)
		case old != nil && old.behind.isEmpty(): // it has evened out, and did no harm
			w.found.Delete(name)
		}
		w.moveWindow(name, topic)
	}
	w.reviewed = w.d.now()
	if len(hot) > 0 {
		w.findLag(hot)
	}
}

func (w *hotQueues) measure(name string, topic *ledger.TopicState) spread {
	var before map[ledger.Queue]int64
	window := w.windows.Get(name)
	if window != nil {
		before = window.before
	}
	var sum spread
	for _, set := range topic.Sets {
		sum.queues += w.d.cluster.VisibleQueues(set)
		for queue, growth := range set.Grown() {
			sends := growth.Sends - before[queue]
			sum.sends += sends
			if sends > sum.hotSends {
				sum.hottest = queue
				sum.growth = *growth
				sum.hotSends = sends
			}
		}
	}
	return sum
}

func (w *hotQueues) moveWindow(name string, topic *ledger.TopicState) {
	window := w.windows.Touch(name)
	window.began = cmp.Or(window.began, w.d.now())
	if w.d.now().Sub(window.began) < hotWindow {
		return
	}
	*window = sendWindow{began: w.d.now(), before: map[ledger.Queue]int64{}}
	for _, set := range topic.Sets {
		for queue, growth := range set.Grown() {
			window.before[queue] = growth.Sends
		}
	}
}

func (w *hotQueues) noteHot(topic string, found spread) *hotTopic {
	sum := w.found.Touch(topic)
	sum.spread = found
	sum.count = found.hotSends
	sum.producers.add(found.growth.Producer)
	sum.cite(found.growth.LastSend)
	return sum
}

// findLag finds the groups that work, and fall behind only in a hot queue.
func (w *hotQueues) findLag(hot map[ledger.Queue]*hotTopic) {
	for reading := range w.d.cluster.Readings() {
		if !reading.HasTraffic() {
			continue
		}
		for p := range reading.Positions() {
			sum := hot[p.Queue()]
			lag := p.Latest().Lag
			if sum == nil || lag < lagGrowth {
				continue
			}
			_, whole := w.d.freshPositions(reading.Group, reading.Set.Topic)
			if isRising(p) && float64(lag) > hotShare*float64(whole) {
				sum.behind.add(p.Group())
				sum.lag = max(sum.lag, lag)
			}
		}
	}
}

// isRising reports whether a group works on a queue, and falls behind in it steadily.
func isRising(p ledger.Position) bool {
	for _, span := range lagSpans {
		found := measureRise([]ledger.Position{p}, span)
		if found.isSteady() {
			return true
		}
	}
	return false
}

func (w *hotQueues) report(out *reporter) {
	for topic, sum := range w.found.All() {
		f := out.add(hotQueue, &sum.evidence, Subject{Topic: topic})
		f.say("Queue %s took %s to topic %s, which has %d queues.%s", queueName(sum.hottest),
			share(sum.hotSends, sum.sends, "send"), topic, sum.queues, sentBy(sum.producers))
		if sum.behind.isEmpty() {
			f.say("No group was seen to fall behind because of it.")
			f.Severity = Info
		} else {
			f.say("%s fell behind there by up to %s, and more consumers will not help.", capital(sum.behind.of("group")), textfmt.Count(sum.lag, "message"))
		}
		f.advise("This shows how much each queue holds: %s", w.d.clusterOfTopic(topic).mqadmin("topicStatus -t %s", topic))
		f.Filter = is("topic", topic)
	}
}

func sentBy(producers names) string {
	if producers.isEmpty() {
		return ""
	}
	return " They came from producer " + producers.of("group") + "."
}
