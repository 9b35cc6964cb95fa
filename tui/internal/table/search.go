package table

import (
	"slices"
	"strings"

	"rmqsniff/internal/textfmt"
	"rmqsniff/tui/internal/text"
	"rmqsniff/tui/internal/view"
)

// find starts a new search, which begins with the selected row.
func (m *Model[T]) find(typed string) (view.Action, error) {
	m.sought = strings.ToLower(strings.TrimSpace(typed))
	selected := m.Selected()
	if selected != nil && m.isHit(selected) {
		m.Hold()
		return nil, nil
	}
	return m.findNext(1), nil
}

func (m *Model[T]) findNext(step int) view.Action {
	if m.selectNext(step, m.isHit) {
		return nil
	}
	return view.Say(text.Warn, "no row has %s", m.sought)
}

func (m *Model[T]) isHit(value *T) bool {
	return slices.ContainsFunc(m.config.Columns, func(c Column[T]) bool {
		return strings.Contains(strings.ToLower(c.Cell(value).Text), m.sought)
	})
}

// SelectNextTrouble moves to the next row with an error or a warning, or returns a notice that there is none.
func (m *Model[T]) SelectNextTrouble() view.Action {
	isInTrouble := func(value *T) bool { return m.tone(value) == textfmt.Warn || m.tone(value) == textfmt.Bad }
	if m.selectNext(1, isInTrouble) {
		return nil
	}
	return view.Say(text.Plain, "no row of this table has an error or a warning")
}

// selectNext moves to the next row that passes a test, going round the end, and reports
// whether there is one. With a step of -1 it looks backwards.
func (m *Model[T]) selectNext(step int, test func(*T) bool) bool {
	row := m.grid.Cursor.At()
	for range m.Len() {
		row = (row + step + m.Len()) % m.Len()
		if test(m.value(row)) {
			m.grid.Cursor.MoveTo(row)
			m.Hold()
			return true
		}
	}
	return false
}
