package model

import (
	"rmqsniff/internal/bounded"
	"rmqsniff/internal/record"
)

// Transaction is what a producer has said of a half message.
type Transaction struct {
	// Unknown counts the checks that it answered with "unknown". Answers has the first two of those, and the latest.
	Unknown int64
	Answers [3]Mark
	// Decision is its first commit or rollback, and Decided the record of that.
	Decision record.Decision
	Decided  Mark
	// Contradicted is set in the one move that first decides it the other way too.
	Contradicted bool
}

// decision is what is left of a Transaction once it has ended.
type decision struct {
	Mark
	record.Decision
	contradicted bool
}

var decisionMoves = [...]MoveKind{record.Undecided: Undecided, record.Committed: Committed, record.RolledBack: RolledBack}

// transactionOf returns the transaction of a move's message, which it begins if it is new.
func (m *Model) transactionOf(move *Move) *Transaction {
	ended, hasEnded := m.decided.Get(bounded.Key(move.ID))
	if !hasEnded {
		return m.undecided.Touch(move.ID)
	}
	m.transaction = Transaction{Decision: ended.Decision, Decided: ended.Mark}
	return &m.transaction
}

func (m *Model) endTransaction(r *record.Record, step *Step) {
	end := r.TransactionEnd()
	named := end.MessageID
	if len(named) == 0 {
		named = end.TransactionID
	}
	if len(named) == 0 {
		return
	}
	move := step.move(decisionMoves[end.Decision], r)
	move.Named = named
	move.ID = IDOf(named)
	t := m.transactionOf(move)
	move.Transaction = t

	key := bounded.Key(move.ID)
	switch {
	case move.Repeat:
	case t.Decision != record.Undecided:
		ended, _ := m.decided.Get(key)
		t.Contradicted = end.Decision != record.Undecided && end.Decision != t.Decision && !ended.contradicted
		ended.contradicted = ended.contradicted || t.Contradicted
		m.decided.Put(key, ended)
	case end.Decision != record.Undecided:
		t.Decision = end.Decision
		t.Decided = m.Mark(r)
		m.decided.Put(key, decision{Mark: t.Decided, Decision: t.Decision})
		m.undecided.Delete(move.ID)
	case end.AfterCheck:
		t.Answers[min(int(t.Unknown), len(t.Answers)-1)] = m.Mark(r)
		t.Unknown++
	}
}
