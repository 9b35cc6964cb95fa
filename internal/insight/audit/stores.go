package audit

import (
	"net/netip"
	"time"

	"rmqsniff/codec"
	"rmqsniff/internal/bounded"
	"rmqsniff/internal/model"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
)

// The faults of the promise stores.
var (
	NeverStored = &Fault{
		Promise:   Stores,
		Least:     1,
		Text:      "In %s, %d {message was|messages were} refused at every try, and never stored.",
		Advice:    "rmqsniff messages --unstored lists them, with their bodies.",
		onAbsence: true,
	}
	StoredTwice = &Fault{
		Promise: Stores,
		Least:   1,
		Text:    "In %s, %d {message was|messages were} stored twice.",
		Advice:  "A producer that got no answer in time may have sent again.",
	}
	StoredWeakly = &Fault{
		Promise: Stores,
		Least:   1,
		Text:    "In %s, %d {message was|messages were} stored less safely than the broker is set to.",
		Advice:  "The messages are stored, so do not send them again. Look at the broker's slave and at its disk.",
	}
	LeftLate = &Fault{
		Promise: Stores,
		Least:   10,
		Lasts:   5 * time.Second,
		Text:    "For %s, %d messages left their producer a second or more after they were made.",
		Advice:  "They may have waited in a queue of the producer's, or the application may make them well before it sends them.",
	}
	NeverEnded = &Fault{
		Promise:   Stores,
		Least:     1,
		Text:      "In %s, %d {transaction was|transactions were} checked three times, and still not ended.",
		Advice:    "Look at the producer's checkLocalTransaction. After its last check, the broker discards the message.",
		isExcused: (*Audit).haveAllEnded,
	}
	EndedBothWays = &Fault{
		Promise: Stores,
		Least:   1,
		Text:    "In %s, %d {transaction was|transactions were} both committed and rolled back.",
		Advice:  "The producer's check may answer before its local transaction has ended.",
	}
	EndedByStranger = &Fault{
		Promise: Stores,
		Least:   2,
		Text:    "In %s, %d transactions were rolled back by a host that did not begin them, and that sends only other topics in that producer group.",
		Advice:  "Two applications may share the producer group.",
	}
)

// retryTime is how long a producer may take over all its tries of one message.
const retryTime = 10 * time.Second

type storing struct {
	failed *bounded.Table[bounded.Key, failure]
	// checked has the transactions that a broker has asked about.
	checked *bounded.Table[model.MessageID, checked]
	// transactional has the topics to which each host has sent half messages in each producer group.
	transactional *bounded.Table[producerKey, prose.List]
	latestAge     time.Duration
}

// failure is a message of which no try has succeeded so far.
type failure struct {
	topic  string
	tries  model.Tries
	mark   model.Mark
	traits sample
	result string
}

type checked struct {
	topic    string
	bornHost netip.Addr
}

type producerKey struct {
	group string
	host  netip.Addr
}

func (a *Audit) watchStores() {
	a.failed = newTable[bounded.Key, failure](a, "failed sends", time.Minute)
	a.checked = newTable[model.MessageID, checked](a, "checked transactions", 10*time.Minute)
	a.transactional = newTable[producerKey, prose.List](a, "transactional producers", model.Life)
	a.model.OnReview(a.reviewFailures)
}

func (a *Audit) stored(move *model.Move) {
	r := move.Record
	if a.failed.Len() > 0 {
		a.failed.Delete(move.KeyIn(r.Topic))
	}
	if move.Traits.Half {
		a.transactional.Touch(producerKey{group: r.Group, host: r.Client()}).Add(r.Topic)
	}
	if codec.IsSystemTopic(r.Topic) {
		return
	}
	of := a.named(r.Topic, "")
	if r.Status != record.OK && r.Refusal().Reason.IsWeakDurability() {
		a.badRecord(of, StoredWeakly, r).results.Add(r.Title())
		return
	}
	kept := a.good(of, Stores, r)
	if kept != nil {
		kept.message = a.messageOf(move)
	}
}

func (a *Audit) notStored(move *model.Move) {
	r := move.Record
	if move.Tries == nil || codec.IsSystemTopic(r.Topic) {
		return
	}
	f := a.failed.Touch(move.Tries.Key)
	*f = failure{topic: r.Topic, tries: *move.Tries, mark: a.model.Mark(r), traits: sampleOf(r), result: r.Title()}
	f.traits.message = a.messageOf(move)
	if len(move.Traits.ID) == 0 { // a later try could not be recognised
		f.tries.Unclear++
	}
}

func (a *Audit) reviewFailures() {
	for key, f := range a.failed.All() {
		since := a.model.Now().Sub(f.mark.Time)
		if since < retryTime && !a.model.Run.Final {
			continue
		}
		a.failed.Delete(key)
		of := a.named(f.topic, "")
		seesAll := a.model.SeesAllTriesOf(f.traits.client, f.topic, f.traits.server)
		if f.tries.AreAllRefused() && f.tries.AreTheLast(seesAll, since) {
			a.bad(of, NeverStored, f.mark, f.traits).results.Add(f.result)
		} else {
			of.unseen(Stores, 1)
		}
	}
}

// leftProducer takes a send with a born time. A wrong clock makes every send equally old, and a wait does not.
func (a *Audit) leftProducer(step *model.Step) {
	const jitter = 20 * time.Millisecond
	birth := step.Birth
	waited := birth.Age - birth.Clock.Smallest
	if waited < time.Second || birth.IsRetry || birth.InWholeSeconds {
		return
	}
	if (birth.Age - a.latestAge).Abs() > jitter {
		a.badRecord(a.named(step.Record.Topic, ""), LeftLate, step.Record).took(waited)
	}
	a.latestAge = birth.Age
}

func (a *Audit) transacted(move *model.Move) {
	const leastChecks = 3
	r, t := move.Record, move.Transaction
	if move.Kind == model.Checked {
		message := move.Message()
		*a.checked.Touch(move.ID) = checked{topic: record.KeepName(string(record.TopicOfHalf(message))), bornHost: message.BornHost.Addr()}
		return
	}
	half := a.checked.Get(move.ID)
	of := a.named("", r.Group)
	if half != nil {
		of = a.named(half.topic, "")
	} else if r.Topic != "" {
		of = a.named(r.Topic, "")
	}
	switch {
	case t.Contradicted:
		a.badRecord(of, EndedBothWays, r).Cite(t.Decided)
	case move.Kind == model.Undecided && t.Unknown == leastChecks:
		a.badRecord(of, NeverEnded, r).Cite(t.Answers[0])
	case move.Kind == model.RolledBack && half != nil && a.isStrangerTo(half, r):
		a.badRecord(of, EndedByStranger, r)
	}
	if move.Kind != model.Undecided && t.Unknown >= leastChecks && t.Decided.Frame == r.Number {
		a.tallyOf(of, NeverEnded).mended++
	}
}

// haveAllEnded reports whether each transaction that was slow to end has ended.
func (a *Audit) haveAllEnded(_ *account, t *tally) bool { return t.mended >= t.Count }

// isStrangerTo reports whether the host that ends a transaction is another application. One more instance of the same would send the same topic.
func (a *Audit) isStrangerTo(half *checked, end *record.Record) bool {
	topics := a.transactional.Get(producerKey{group: end.Group, host: end.Client()})
	return end.TransactionEnd().AfterCheck && half.bornHost != end.Client() && topics != nil && !topics.Has(half.topic)
}
