package query

import (
	"rmqsniff/internal/filter"
	"rmqsniff/internal/filter/field"
	"rmqsniff/internal/history/store"
)

// rowVisitor is given a row, and what its fields are read from. The subject is valid only during the call.
type rowVisitor func(Key, *field.Subject)

// matcher finds the rows that a filter lets through. It is for one goroutine.
type matcher struct {
	session *Session
	filter  *filter.Filter
	unit    Unit
	// deep says that frames' bytes are read.
	deep bool
	// loaded is the unit whose records are read for a row. It is Frames where a request's response is not needed.
	loaded  Unit
	recall  *store.Recaller
	subject field.Subject
}

// newMatcher returns a matcher that reads frames' bytes only if the filter or one of the fields needs them.
func (s *Session) newMatcher(f *filter.Filter, unit Unit, fields ...*field.Field) *matcher {
	m := &matcher{session: s, filter: f, unit: unit, loaded: unit, recall: s.Recall(store.Shallow)}
	testsMessages := unit == Messages && f != nil // a message may name another topic or queue than its frame does
	needsBytes := f.Needs(field.Deep) || testsMessages
	for _, read := range fields {
		needsBytes = needsBytes || read.Is(field.Deep)
	}
	if needsBytes {
		m.readBytes()
	}
	return m
}

// readBytes makes the matcher read frames' bytes in any case.
func (m *matcher) readBytes() *matcher {
	m.deep = true
	m.recall = m.session.Whole()
	return m
}

// match hands visit each matching row that a record begins.
func (m *matcher) match(number int64, head store.Head, visit rowVisitor) {
	rows := m.unit.rowsOf(head)
	if rows == 0 {
		return
	}
	err := m.loaded.LoadRow(&m.subject, m.recall, number, head)
	if err != nil { // it has just left the history
		return
	}
	if m.unit == Messages && m.deep {
		m.filter.EachMessage(&m.subject, func(s *field.Subject) { visit(MessageKey(number, s.Index), s) })
		return
	}
	if m.filter.Match(&m.subject) {
		for i := range rows {
			visit(MessageKey(number, i), &m.subject)
		}
	}
}

// visitor returns match in the form that a scan takes.
func (m *matcher) visitor(visit rowVisitor) func(number int64) {
	return func(number int64) {
		if head, held := m.session.Head(number); held {
			m.match(number, head, visit)
		}
	}
}
