package producers

import (
	"cmp"

	"rmqsniff/internal/insight/audit"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/insight/doctor/rules/phrase"
	"rmqsniff/internal/insight/show"
	"rmqsniff/internal/model"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
)

// TransactionUnresolved is the rule transaction-unresolved.
var TransactionUnresolved = &doctor.Rule{
	ID:       "transaction-unresolved",
	Severity: doctor.Warning,
	Breaks:   []audit.Promise{audit.Stores},
	Meaning:  "A producer does not settle a transaction, or settles it both ways.",
	Fires:    "Three or more checks of one message are answered \"unknown\". A commit and a rollback of one message are an error.",
	Quiet:    "A check or two, and a check of a transaction that was already committed, which 5.x brokers make.",
	Advice: "checkLocalTransaction must find the outcome from the application's own records, on any instance of the group; an exception " +
		"in it counts as unknown. After transactionCheckMax checks (15 by default) the broker gives the message up, and consumers never see it.",
	Watch: watchTransactions,
}

const minUnknown = 3

// transactions watches what producers say of their half messages.
type transactions struct {
	*doctor.Pass
	// cases is by producer group or, for a gRPC client, which has none, by topic.
	cases *doctor.Cases[doctor.Subject, unresolved]
}

type unresolved struct {
	doctor.Evidence
	undecided, settledLate, contradicted, mostChecks int64
	hosts                                            prose.List
	example                                          string // a message id
}

func watchTransactions(p *doctor.Pass) {
	w := &transactions{Pass: p}
	w.cases = doctor.NewCases(p, w.report)
	p.OnMove(w.leftOpen, model.Undecided)
	p.OnMove(w.decided, model.Committed, model.RolledBack)
}

func (w *transactions) leftOpen(move *model.Move) {
	t := move.Transaction
	if t.Unknown < minUnknown || t.Answers[len(t.Answers)-1].Frame != move.Record.Number {
		return
	}
	sum := w.open(move)
	for _, answer := range t.Answers {
		sum.Cite(answer)
	}
	sum.mostChecks = max(sum.mostChecks, t.Unknown)
	if t.Unknown == minUnknown {
		sum.undecided++
		sum.Count++
	}
}

func (w *transactions) decided(move *model.Move) {
	t := move.Transaction
	if t.Unknown >= minUnknown {
		w.open(move).settledLate++
	}
	if t.Contradicted {
		sum := w.open(move)
		sum.Cite(t.Decided)
		sum.Add(w.Mark(move.Record))
		sum.contradicted++
	}
}

func (w *transactions) open(move *model.Move) *unresolved {
	r := move.Record
	subject := doctor.Subject{Group: r.Group}
	if r.Group == "" {
		subject.Topic = r.Topic
	}
	sum := w.cases.Open(subject)
	sum.hosts.Add(phrase.Host(r))
	sum.example = cmp.Or(sum.example, record.KeepName(string(move.Named)))
	return sum
}

func (w *transactions) report(subject doctor.Subject, sum *unresolved) {
	if sum.Count == 0 {
		return
	}
	f := w.Report(&sum.Evidence, subject)
	who := prose.Phrase(prose.Sprintf("producer group %s", subject.Group))
	f.Filter = show.All("action == end_transaction", show.Is("group", subject.Group))
	if subject.Group == "" {
		who = prose.Phrase(prose.Sprintf("the producer of topic %s", subject.Topic))
		f.Filter = show.All("action == end_transaction", show.Is("topic", subject.Topic))
	}
	if sum.contradicted > 0 {
		f.Say("%s (%s) both committed and rolled back %d {transaction|transactions}. A commit cannot be taken back, "+
			"so consumers may get a message whose local transaction failed.", who, sum.hosts, sum.contradicted)
		f.Severity = doctor.Error
		f.AdviseInstead("executeLocalTransaction and checkLocalTransaction disagree. The check must answer UNKNOW, not ROLLBACK_MESSAGE, " +
			"while the local transaction may still be running; or raise transactionTimeOut above its duration.")
	}
	if sum.undecided > 0 {
		f.Say(`%s (%s) left %d {transaction|transactions} open: it answered "unknown" to up to %d checks of one message, `+
			"and consumers see nothing until it commits.", who, sum.hosts, sum.undecided, sum.mostChecks)
	}
	if sum.settledLate > 0 {
		f.Say("In the end it settled %d of them.", sum.settledLate)
	}
	f.Say("The first has the id %s.", sum.example)
	f.Message = sum.example
}
