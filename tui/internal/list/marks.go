package list

import (
	"slices"

	"rmqsniff/internal/history/query"
	"rmqsniff/tui/internal/text"
	"rmqsniff/tui/internal/view"
)

// toggleMark marks the selected row, or takes its mark away. A third mark replaces the oldest.
func (m *Model) toggleMark() {
	m.Hold()
	selected, _ := m.Selected()
	place := slices.Index(m.marks, selected)
	switch {
	case place >= 0:
		m.marks = slices.Delete(m.marks, place, place+1)
	case len(m.marks) == 2:
		m.marks = []query.Key{m.marks[1], selected}
	default:
		m.marks = append(m.marks, selected)
	}
}

// compareMarked compares the two marked rows, or the one with the selected row.
func (m *Model) compareMarked() view.Action {
	rows := slices.Sorted(slices.Values(m.marks))
	selected, _ := m.Selected()
	if len(rows) == 1 && rows[0] != selected {
		rows = append(rows, selected)
	}
	if len(rows) < 2 {
		return view.Say(text.Plain, "mark two rows with m, and then d compares them")
	}
	m.Hold()
	return view.Compare{Unit: m.unit, Keys: [2]query.Key(rows)}
}
