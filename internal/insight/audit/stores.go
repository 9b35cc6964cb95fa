package audit

import (
	"net/netip"
	"time"

	"rmqsniff/codec"
	"rmqsniff/internal/bounded"
	"rmqsniff/internal/model"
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
)

// retryTime is how long a producer may take over all its tries of one message.
const retryTime = 10 * time.Second

type storing struct {
	failed *bounded.Table[bounded.Key, failure]

	latestAges *bounded.Table[netip.Addr, time.Duration]
}

// failure is a message of which no try has succeeded so far.
type failure struct {
	topic  string
	tries  model.Tries
	mark   model.Mark
	traits sample
	result string
}

func (a *Audit) watchStores() {
	a.failed = newTable[bounded.Key, failure](a, "failed sends", time.Minute)

	a.latestAges = newTable[netip.Addr, time.Duration](a, "producers' waits", time.Minute)
	a.model.OnReview(a.reviewFailures)
}

func (a *Audit) stored(move *model.Move) {
	r := move.Record
	if a.failed.Len() > 0 {
		a.failed.Delete(move.KeyIn(r.Topic))
	}
	if move.Traits.Half {
		a.began(move)
	}
	if len(move.Traits.OrderKey) > 0 {
		a.checkOrderKey(move)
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
	if waited < max(time.Second, a.slow) || birth.IsRetry || birth.InWholeSeconds {
		return
	}
	latest := a.latestAges.Touch(step.Record.Client())
	if (birth.Age - *latest).Abs() > jitter {
		a.badRecord(a.named(step.Record.Topic, ""), LeftLate, step.Record).took(waited)
	}
	*latest = birth.Age
}

func (a *Audit) storedAgain(move *model.Move) {
	r := move.Record
	traits := sampleOf(r)
	if r.Op.Action != record.Send { // a delivery shows the second copy, and its consumer had no part in that
		traits = sample{server: traits.server}
	}
	a.bad(a.named(r.Topic, ""), StoredTwice, a.model.Mark(r), traits).Cite(move.Original)
}
