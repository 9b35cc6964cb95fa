package reading

import (
	"slices"
	"time"

	"rmqsniff/capture"
	"rmqsniff/codec"
	"rmqsniff/internal/bounded"
	"rmqsniff/internal/insight/audit"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/insight/show"
	"rmqsniff/internal/model"
	"rmqsniff/internal/record"
)

// HistoryReplayed is the rule history-replayed.
var HistoryReplayed = &doctor.Rule{
	ID:       "history-replayed",
	Severity: doctor.Info,
	Breaks:   []audit.Promise{audit.Delivers},
	Meaning:  "A group that asks to start from the last offset reads a queue from its first message.",
	Fires:    "A broker gives such a group offset 0 of a queue that is not empty, as it does while the queue's first message is still there.",
	Quiet:    "Empty queues; messages of the last 10 s; retry topics; a group that was already reading the topic 10 s earlier.",
	Advice: "Nothing, if the group is meant to read the old messages. Otherwise mqadmin's resetOffsetByTime moves its offsets on all brokers. " +
		"The group then skips every message before that time that it has not read, new ones too, so choose the time at which it first started. " +
		"Note its offsets first.",
	Watch: watchReplays,
}

// heldPull is how long a pull must have taken to show that the broker held it, because its queue was empty.
const heldPull = 100 * time.Millisecond

type replays struct {
	*doctor.Pass
	starts *bounded.Table[groupQueue, start]
	cases  *doctor.Cases[doctor.Subject, replay]
}

// replay is the old messages that a group reads in one topic. Its count is of queues.
type replay struct {
	doctor.Evidence
	messages int64
}

func watchReplays(p *doctor.Pass) {
	w := &replays{Pass: p, starts: watchStarts(p)}
	w.cases = doctor.NewCases(p, w.report)
	p.OnResponse(w.pulled, record.Pull)
}

func (w *replays) pulled(step *model.Step) {
	r := step.Response
	// A pull that comes before the first heartbeat is refused, and the consumer tries again.
	if w.starts.Len() == 0 || !step.Position.Exists() || r.Status >= record.Warning {
		return
	}
	key := groupQueueOf(w.Model, r)
	began := w.starts.Get(key)
	if began == nil {
		return
	}
	w.starts.Delete(key)
	end, _ := r.QueueEnd()
	took, _ := r.Elapsed()
	readsOldMessages := r.Request.Pulling().From == 0 && end > 0 && took < heldPull && !bringsOnlyNews(r)
	group := step.Position.Reading.Group
	if began.isNew || !readsOldMessages || !group.FromLastOffset || codec.IsSystemTopic(r.Topic) || wasReading(group, r.Topic, began.Time) {
		return
	}
	sum := w.cases.Open(doctor.Subject{Group: r.Group, Topic: r.Topic})
	sum.Add(began.Mark)
	sum.messages += end
}

// bringsOnlyNews reports whether even the first message of an answer was stored a moment ago, as when a producer starts beside its consumer.
func bringsOnlyNews(r *record.Record) bool {
	const moment = 10 * time.Second
	if len(r.Messages()) == 0 {
		return false
	}
	stored, known := record.FromMillis(r.Messages()[0].StoreTime)
	return known && r.Time.Sub(stored).Abs() < moment
}

// wasReading reports whether a group had been reading a topic for a while, on any broker. A queue that it
// is given after that is one that it has missed, and offset 0 is the right place to start.
func wasReading(group *model.Group, topic string, now capture.Time) bool {
	const aWhile = 10 * time.Second
	return slices.ContainsFunc(group.Readings, func(reading *model.Reading) bool {
		return reading.Set.Topic == topic && now.Sub(reading.Began) >= aWhile
	})
}

func (w *replays) report(subject doctor.Subject, sum *replay) {
	f := w.Report(&sum.Evidence, subject)
	f.Say("Group %s asks to start from the last offset, but was given offset 0 in %d {queue|queues} of topic %s, "+
		"and reads the %d {message|messages} already there.", subject.Group, sum.Count, subject.Topic, sum.messages)
	f.Offer("This shows what is left to read:", "consumerProgress -g %s", subject.Group)
	f.Filter = show.All(show.Is("group", subject.Group), show.Either("heartbeat", show.All(show.Is("topic", subject.Topic), "action in {query_offset pull}")))
}
