package doctor

import (
	"net/netip"
	"slices"

	"rmqsniff/capture"
	"rmqsniff/internal/insight/ledger"
	"rmqsniff/internal/insight/recent"
	"rmqsniff/internal/textfmt"
)

var readQueuesShort = &Rule{
	ID:       "read-queues-short",
	Severity: Error,
	Meaning:  "A topic has fewer read than write queues, so consumers are never told of some queues that producers fill.",
	Fires:    "A route or a broker's registration gives a topic fewer read than write queues, and sends land on the queues beyond.",
	Quiet:    "More read than write queues, which is the safe way to shrink a topic.",
	Advice: "Raise readQueueNums to writeQueueNums before the broker's fileReservedTime is up; until then the messages are kept. " +
		updateTopicOverwrites + " A group that starts from the last offset may skip what those queues hold already. " +
		"Check its offsets there afterwards: moving them back by time also repeats messages of the other queues.",
}

// maxBrokersTold is how many brokers get a sentence of their own in one finding.
const maxBrokersTold = 3

type readQueues struct {
	d        *Doctor
	reviewed capture.Time
	found    *recent.Table[string, hiddenQueues]
}

// hiddenQueues is the queues of one topic that are written and cannot be read. Its count is of messages.
type hiddenQueues struct {
	evidence
	brokers []hiddenOnBroker
}

type hiddenOnBroker struct {
	broker   string
	server   netip.AddrPort
	settings ledger.Settings
	queues   []ledger.Queue
	messages int64
}

func watchReadQueues(d *Doctor) {
	w := &readQueues{d: d, found: newFindings[string, hiddenQueues](d, readQueuesShort)}
	d.onReview(w.review)
	d.onReport(w.report)
}

func (w *readQueues) review() {
	// The numbers may be seen up to a refresh later than the sends.
	for _, topic := range w.d.cluster.GrownSince(w.reviewed.Add(-2 * heartbeatPeriod)) {
		for _, set := range topic.Sets {
			if set.Settings.Read < set.Settings.Write {
				w.reviewSet(set)
			}
		}
	}
	w.reviewed = w.d.now()
}

func (w *readQueues) reviewSet(set *ledger.QueueSet) {
	settings := set.Settings
	hidden := hiddenOnBroker{broker: set.Broker, server: set.Server, settings: settings}
	var sends evidence
	for _, queue := range set.Queues {
		isBeyond := queue.ID >= settings.Read && queue.ID < settings.Write
		if isBeyond && queue.Growth != nil && queue.Growth.LastSend.Time > settings.ChangedAt {
			hidden.queues = append(hidden.queues, ledger.Queue{Topic: set.Topic, Broker: set.Broker, ID: queue.ID})
			hidden.messages += queue.End - queue.Growth.From
			sends.cite(queue.Growth.LastSend)
		}
	}
	if len(hidden.queues) == 0 {
		return
	}
	sum := w.found.Touch(set.Topic)
	i := slices.IndexFunc(sum.brokers, func(other hiddenOnBroker) bool { return other.broker == set.Broker })
	if i < 0 {
		i = len(sum.brokers)
		sum.brokers = append(sum.brokers, hiddenOnBroker{})
		sum.cite(settings.Given)
	}
	sum.merge(&sends)
	sum.count += hidden.messages - sum.brokers[i].messages
	sum.brokers[i] = hidden
}

func (w *readQueues) report(out *reporter) {
	for topic, sum := range w.found.All() {
		f := out.add(readQueuesShort, &sum.evidence, Subject{Topic: topic})
		f.advise("This shows the numbers on each broker: %s", w.d.clusterOf(sum.brokers[0].server).mqadmin("topicRoute -t %s", topic))
		var queues []ledger.Queue
		for i, hidden := range sum.brokers {
			queues = append(queues, hidden.queues...)
			if i < maxBrokersTold {
				f.say("Topic %s has %s but only %d to read (readQueueNums) on %s.",
					topic, textfmt.Count(int(hidden.settings.Write), "write queue"), hidden.settings.Read, hidden.broker)
			}
		}
		f.say("Producers stored %s in %s, of which no consumer is told.", textfmt.Count(sum.count, "message"), queueList(queues))
		f.Filter = all("send", is("topic", topic)) + " || " + sum.byFrame()
	}
}
