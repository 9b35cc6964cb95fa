package reading

import (
	"cmp"
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/bounded"
	"rmqsniff/internal/insight/audit"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/insight/doctor/rules/phrase"
	"rmqsniff/internal/insight/lag"
	"rmqsniff/internal/insight/show"
	"rmqsniff/internal/model"
	"rmqsniff/internal/prose"
)

// HotQueue is the rule hot-queue.
var HotQueue = &doctor.Rule{
	ID:        "hot-queue",
	Severity:  doctor.Warning,
	Breaks:    []audit.Promise{audit.Delivers, audit.Finishes},
	IsSymptom: true,
	Meaning:   "Producers send nearly all of a topic to one queue. One member must read it all, so more consumers will not help.",
	Fires: "One of four or more queues takes over 80 %% of 100 or more sends, and a group falls behind in it. " +
		"Without such lag it is only information.",
	Quiet: "A topic with one queue, or whose number of queues is not seen.",
	Advice: "Look at the producer's MessageQueueSelector or sharding key: it is constant, or one key has most of the traffic. " +
		"If these messages must stay in one order, only a faster listener helps. Otherwise choose a key that spreads. " + phrase.OtherQueuesBreakOrder,
	Explains: []doctor.Link{{Effects: []string{"consumer-lag"}, Variant: inOneQueue, Same: doctor.Topic}},
	Watch:    watchHotQueues,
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
	*doctor.Pass
	reviewed capture.Time
	windows  *bounded.Table[string, sendWindow]
	cases    *doctor.Cases[string, hotTopic]
}

// sendWindow is how many sends each queue of a topic had taken at one time.
type sendWindow struct {
	began  capture.Time
	before map[model.Queue]int64
}

// spread is how a topic's sends are shared among its queues.
type spread struct {
	hottest         model.Queue
	growth          model.Growth // of the hottest
	hotSends, sends int64
	queues          int
}

// hotTopic is a topic's hot queue. Its count is of the sends to that queue.
type hotTopic struct {
	doctor.Evidence
	spread
	producers prose.List
	// behind is the groups that fall behind in the queue, and lag is the largest of their lags there.
	behind prose.List
	lag    int64
}

func watchHotQueues(p *doctor.Pass) {
	w := &hotQueues{Pass: p, windows: doctor.NewTable[string, sendWindow](p, "topics' sends by queue", time.Hour)}
	w.cases = doctor.NewCases(p, w.report)
	p.OnReview(w.review)
}

func (w *hotQueues) review() {
	for name, topic := range w.GrownSince(w.reviewed.Add(-model.HeartbeatPeriod)) {
		window := w.windows.Touch(name)
		found := w.measure(topic, window)
		if found.sends < minSendsForHot {
			continue
		}
		old := w.cases.Get(name)
		isHot := found.queues >= minQueuesForHot && float64(found.hotSends) > hotShare*float64(found.sends)
		switch {
		case isHot:
			w.noteHot(name, topic, found)
		case old != nil && old.behind.IsEmpty(): // it has evened out, and did no harm
			w.cases.Withdraw(name)
		}
		w.moveWindow(topic, window)
	}
	w.reviewed = w.Now()
}

func (w *hotQueues) measure(topic *model.Topic, window *sendWindow) spread {
	var sum spread
	for _, set := range topic.Sets {
		sum.queues += w.VisibleQueues(set)
		for queue, growth := range set.Grown() {
			sends := growth.Sends - window.before[queue]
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

func (w *hotQueues) moveWindow(topic *model.Topic, window *sendWindow) {
	window.began = cmp.Or(window.began, w.Now())
	if w.Now().Sub(window.began) < hotWindow {
		return
	}
	*window = sendWindow{began: w.Now(), before: map[model.Queue]int64{}}
	for _, set := range topic.Sets {
		for queue, growth := range set.Grown() {
			window.before[queue] = growth.Sends
		}
	}
}

// noteHot also finds the groups that work, and fall behind only in the hot queue.
func (w *hotQueues) noteHot(name string, topic *model.Topic, found spread) {
	sum := w.cases.Open(name)
	sum.spread = found
	sum.Count = found.hotSends
	sum.producers.Add(found.growth.Producer)
	sum.Cite(found.growth.LastSend)
	for p := range topic.Positions() {
		waiting := p.Latest().Lag
		if p.Queue() != found.hottest || waiting < lag.LeastRise {
			continue
		}
		_, whole := lag.FreshPositions(w.Now(), p.Reading.Group, name)
		_, rises := lag.SteadyRise(p)
		if rises && float64(waiting) > hotShare*float64(whole) {
			sum.behind.Add(p.Group())
			sum.lag = max(sum.lag, waiting)
		}
	}
}

func (w *hotQueues) report(topic string, sum *hotTopic) {
	f := w.Report(&sum.Evidence, doctor.Subject{Topic: topic})
	f.Say("%s took %d of %d sends to topic %s, which has %d queues.", prose.Phrase(phrase.Queues(sum.hottest)), sum.hotSends, sum.sends, topic, sum.queues)
	if !sum.producers.IsEmpty() {
		f.Say("They came from producer {>group|groups} %s.", sum.producers)
	}
	if sum.behind.IsEmpty() {
		f.Say("No group was seen to fall behind because of it.")
		f.Severity = doctor.Info
	} else {
		f.Say("{>Group|Groups} %s fell behind there by up to %d messages, and more consumers will not help.", sum.behind, sum.lag)
	}
	f.Offer("This shows how much each queue holds:", "topicStatus -t %s", topic)
	f.Filter = show.Is("topic", topic)
}
