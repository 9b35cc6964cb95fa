package producers

import (
	"cmp"
	"slices"

	"rmqsniff/codec"
	"rmqsniff/internal/insight/audit"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/insight/doctor/rules/phrase"
	"rmqsniff/internal/insight/show"
	"rmqsniff/internal/model"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
)

// DuplicateSend is the rule duplicate-send.
var DuplicateSend = &doctor.Rule{
	ID:        "duplicate-send",
	Severity:  doctor.Warning,
	Breaks:    []audit.Promise{audit.Stores, audit.Once},
	IsSymptom: true,
	Meaning:   "A message was stored twice, so consumers get it twice.",
	Fires:     "One UNIQ_KEY has two offset ids in one topic, in the answers to sends or in deliveries, within 5 minutes, or at least one if memory is short.",
	Quiet: "A refused send that is tried again; the members of a batch, which may share a key; the copies that a broker makes for " +
		"retries, delays and transactions; a proxy's second hop; one stored message delivered twice.",
	Advice: "A producer sends again when an answer is late or lost, although the first attempt may have been stored. Cure the delay, " +
		"or raise sendMsgTimeout; and make consumers idempotent on a key of the application's own, as delivery is at least once.",
	Watch: watchDuplicates,
}

type duplicated struct {
	doctor.Evidence
	ids, names, producers prose.List
	batched               bool // some may be shown under their batch's id
	acrossBrokers         int64
}

func watchDuplicates(p *doctor.Pass) {
	cases := doctor.NewCases(p, func(topic string, sum *duplicated) { sum.report(p, topic) })
	p.OnMove(func(move *model.Move) {
		r := move.Carrier
		sum := cases.Open(r.Topic)
		sum.Cite(move.Original)
		sum.Add(p.Mark(r))
		sum.ids.Add(record.KeepName(string(move.Traits.ID)))
		sum.names.Add(cmp.Or(phrase.FirstLine(move.Traits.Keys), phrase.FirstLine(move.Traits.ID)))
		if move.Delivery != nil {
			sum.producers.Add(move.Message().BornHost.Addr().String())
		} else {
			sum.producers.Add(r.Client().String())
		}
		sum.batched = sum.batched || slices.ContainsFunc(r.Messages(), func(m codec.Message) bool { return m.SentID() != nil })
		if move.OnOtherBroker {
			sum.acrossBrokers++
		}
	}, model.StoredAgain)
}

func (sum *duplicated) report(p *doctor.Pass, topic string) {
	f := p.Report(&sum.Evidence, doctor.Subject{Topic: topic})
	f.Say("%d {message|messages} from %s {was|were} stored twice in topic %s (%s).", sum.Count, sum.producers, topic, sum.names)
	if sum.acrossBrokers == sum.Count {
		f.Say("The copies are on different brokers, as when a producer gives up on one and tries the next.")
	}
	f.Message = sum.ids.First()
	f.Filter = show.All(show.Is("topic", topic), show.Among("message.id", sum.ids))
	if sum.ids.Len() > prose.MostShown || sum.batched {
		f.Filter = show.Frames(sum.Frames()...)
	}
}
