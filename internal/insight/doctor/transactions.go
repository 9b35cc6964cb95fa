package doctor

import (
	"net/netip"
	"time"

	"rmqsniff/internal/insight/ledger"
	"rmqsniff/internal/insight/recent"
	"rmqsniff/internal/record"
	"rmqsniff/internal/textfmt"
)

var transactionUnresolved = &Rule{
	ID:       "transaction-unresolved",
	Severity: Warning,
	Meaning:  "A producer does not settle a transaction, or settles it both ways.",
	Fires:    "Three or more checks of one message are answered \"unknown\". A commit and a rollback of one message are an error.",
	Quiet:    "A check or two, and a check of a transaction that was already committed, which 5.x brokers make.",
	Advice: "checkLocalTransaction must find the outcome from the application's own records, on any instance of the group; an exception " +
		"in it counts as unknown. After transactionCheckMax checks (15 by default) the broker gives the message up, and consumers never see it.",
}

const (
	minUnknown      = 3
	transactionLife = 10 * time.Minute // a broker checks every 30 or 60 s
)

// transactions watches what producers say of their half messages.
type transactions struct {
	d     *Doctor
	open  *recent.Window[transaction]
	found *recent.Table[string, unresolved] // by producer group
}

type transaction struct {
	// server is the one whose checks are counted. Through a proxy each is seen twice.
	server netip.AddrPort
	// unknown counts the checks that were answered "unknown". answers has the first two, and the latest.
	unknown      int64
	answers      [minUnknown]ledger.Mark
	decision     record.Decision
	decided      ledger.Mark
	contradicted bool
}

type unresolved struct {
	evidence
	undecided, settledLate, contradicted, mostChecks int64
	hosts                                            names
	example                                          string // a message id
}

func watchTransactions(d *Doctor) {
	w := &transactions{
		d:     d,
		open:  newWindow[transaction](d, "transactions", transactionLife),
		found: newFindings[string, unresolved](d, transactionUnresolved),
	}
	d.onRequest(w.ended, record.EndTransaction)
	d.onReport(w.report)
}

func (w *transactions) ended(r *record.Record) {
	end := r.TransactionEnd()
	if len(end.MessageID) == 0 {
		return
	}
	key := recent.Key(0).Text(r.Group).Bytes(end.MessageID)
	t, _ := w.open.Get(key)
	if end.Decision != record.Undecided {
		w.decided(r, &t, end.Decision)
	} else if end.AfterCheck {
		w.leftOpen(r, &t)
	}
	w.open.Put(key, t)
}

func (w *transactions) leftOpen(r *record.Record, t *transaction) {
	isSecondHop := t.unknown > 0 && t.server != r.Conn.Server
	if t.decision != record.Undecided || isSecondHop {
		return
	}
	t.server = r.Conn.Server
	t.answers[min(t.unknown, minUnknown-1)] = w.d.mark(r)
	t.unknown++
	if t.unknown < minUnknown {
		return
	}
	sum := w.finding(r)
	for _, answer := range t.answers {
		sum.cite(answer)
	}
	sum.mostChecks = max(sum.mostChecks, t.unknown)
	if t.unknown == minUnknown {
		sum.undecided++
		sum.count++
	}
}

func (w *transactions) decided(r *record.Record, t *transaction, decision record.Decision) {
	switch {
	case t.decision == record.Undecided:
		t.decision = decision
		t.decided = w.d.mark(r)
		if t.unknown >= minUnknown {
			w.finding(r).settledLate++
		}
	case t.decision != decision && !t.contradicted:
		t.contradicted = true
		sum := w.finding(r)
		sum.cite(t.decided)
		sum.add(w.d.mark(r))
		sum.contradicted++
	}
}

func (w *transactions) finding(r *record.Record) *unresolved {
	sum := w.found.Touch(r.Group)
	sum.hosts.add(host(r))
	if sum.example == "" {
		sum.example = record.KeepName(string(r.TransactionEnd().MessageID))
	}
	return sum
}

func (w *transactions) report(out *reporter) {
	for group, sum := range w.found.All() {
		if sum.count == 0 {
			continue
		}
		f := out.add(transactionUnresolved, &sum.evidence, Subject{Group: group})
		if sum.contradicted > 0 {
			f.say("Producer group %s (%s) both committed and rolled back %s. A commit cannot be taken back, so consumers may get a message "+
				"whose local transaction failed.", group, sum.hosts, textfmt.Count(sum.contradicted, "transaction"))
			f.Severity = Error
			f.Advice = "executeLocalTransaction and checkLocalTransaction disagree. The check must answer UNKNOW, not ROLLBACK_MESSAGE, " +
				"while the local transaction may still be running; or raise transactionTimeOut above its duration."
		}
		if sum.undecided > 0 {
			f.say("Producer group %s (%s) left %s open: it answered \"unknown\" to up to %s of one message, and consumers see nothing until it commits.",
				group, sum.hosts, textfmt.Count(sum.undecided, "transaction"), textfmt.Count(sum.mostChecks, "check"))
		}
		if sum.settledLate > 0 {
			f.say("In the end it settled %d of them.", sum.settledLate)
		}
		f.say("The first has the id %s.", sum.example)
		f.Message = sum.example
		f.Filter = all("action == end_transaction", is("group", group))
	}
}
