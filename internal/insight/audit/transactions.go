package audit

import (
	"net/netip"
	"time"

	"rmqsniff/capture"
	"rmqsniff/codec"
	"rmqsniff/internal/bounded"
	"rmqsniff/internal/model"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
)

// The faults of the promise stores that concern transactions.
var (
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
		needs:   transactionTraffic,
	}
	NeverChecked = &Fault{
		Promise:   Stores,
		Least:     3,
		Text:      "In %s, %d transactions were left open, and the broker asked nobody about them while it checked later ones.",
		Advice:    "The broker can only ask a producer of that group that is connected to it. One that has just started connects with its first send.",
		needs:     transactionTraffic,
		onAbsence: true,
		isExcused: (*Audit).haveAllEnded,
	}
)

const transactionTraffic = "send || action in {check_transaction end_transaction}"

type transacting struct {
	// unasked has the open transactions that no broker has asked about, and checked those that one has.
	unasked *bounded.Table[model.MessageID, unasked]
	checked *bounded.Table[model.MessageID, checked]
	// checkedUpTo has when the latest transaction began that each broker has asked about. It takes them in order.
	checkedUpTo *bounded.Table[netip.AddrPort, capture.Time]
	// transactional has the topics to which each host has sent half messages in each producer group.
	transactional *bounded.Table[producerKey, prose.List]
}

type unasked struct {
	topic  string
	stored model.Mark
	traits sample
	// passedAt is when the broker was found to have gone past it. isCounted is set once that is a bad case.
	passedAt  capture.Time
	isCounted bool
}

type checked struct {
	topic    string
	bornHost netip.Addr
}

type producerKey struct {
	group string
	host  netip.Addr
}

func (a *Audit) watchTransactions() {
	a.unasked = newTable[model.MessageID, unasked](a, "open transactions", 10*time.Minute)
	a.checked = newTable[model.MessageID, checked](a, "checked transactions", 10*time.Minute)
	a.checkedUpTo = newTable[netip.AddrPort, capture.Time](a, "brokers that check transactions", 10*time.Minute)
	a.transactional = newTable[producerKey, prose.List](a, "transactional producers", model.Life)
	a.model.OnReview(a.reviewUnasked)
}

// began takes a half message that has been stored.
func (a *Audit) began(move *model.Move) {
	r := move.Record
	a.transactional.Touch(producerKey{group: r.Group, host: r.Client()}).Add(r.Topic)
	// Behind a proxy are several brokers, each with its own round of checks.
	if !move.Traits.DefersCheck && a.model.Role(r.Conn.Server) != model.ProxyRole {
		*a.unasked.Touch(move.ID) = unasked{topic: r.Topic, stored: a.model.Mark(r), traits: sampleOf(r)}
	}
}

// heardOf takes a check of a transaction, or its end.
func (a *Audit) heardOf(move *model.Move) {
	open := a.unasked.Get(move.ID)
	if open == nil || move.Kind == model.Undecided {
		return
	}
	if move.Kind == model.Checked {
		upTo := a.checkedUpTo.Touch(open.traits.server)
		*upTo = max(*upTo, open.stored.Time)
	}
	if open.isCounted {
		a.tallyOf(a.named(open.topic, ""), NeverChecked).mended++
	}
	a.unasked.Delete(move.ID)
}

func (a *Audit) reviewUnasked() {
	for open := range a.unasked.Values() {
		upTo := a.checkedUpTo.Get(open.traits.server)
		switch {
		case open.isCounted || upTo == nil || *upTo < open.stored.Time || !a.model.SeesAllClientsOf(open.traits.server):
		case open.passedAt == 0:
			open.passedAt = a.model.Now()
		case a.model.Now().Sub(open.passedAt) >= lateAfter:
			open.isCounted = true
			a.bad(a.named(open.topic, ""), NeverChecked, open.stored, open.traits).Last = a.model.Now()
		}
	}
}

func (a *Audit) transacted(move *model.Move) {
	const leastChecks = 3
	r, t := move.Record, move.Transaction
	a.heardOf(move)
	if move.Kind == model.Checked {
		message := move.Message()
		*a.checked.Touch(move.ID) = checked{topic: record.KeepName(string(record.TopicOfHalf(message))), bornHost: message.BornHost.Addr()}
		return
	}
	half := a.checked.Get(move.ID)
	of := a.named("", r.Group)
	if half != nil {
		of = a.named(half.topic, "")
	} else if r.Topic != "" && !codec.IsSystemTopic(r.Topic) {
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
