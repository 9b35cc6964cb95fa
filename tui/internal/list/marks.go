package list

import (
	"maps"
	"slices"

	"rmqsniff/internal/history/query"
	"rmqsniff/tui/internal/text"
	"rmqsniff/tui/internal/view"
)

func (m *Model) toggleMark() {
	m.Hold()
	selected, _ := m.Selected()
	if m.marks[selected] {
		delete(m.marks, selected)
	} else {
		m.marks[selected] = true
	}
}

// goToNextMark selects the next marked row in time that is in the list, going round the end.
func (m *Model) goToNextMark() view.Action {
	selected, _ := m.Selected()
	marked := slices.Sorted(maps.Keys(m.marks))
	later, _ := slices.BinarySearch(marked, selected+1)
	for _, key := range slices.Concat(marked[later:], marked[:later]) {
		if _, shown := m.rows.Value.Find(key, 0); shown {
			m.Select(key)
			return nil
		}
	}
	return view.Say(text.Warn, "no marked row is among these rows")
}

// compareMarked compares the two marked rows, or the one with the selected row.
func (m *Model) compareMarked() view.Action {
	rows := slices.Sorted(maps.Keys(m.marks))
	selected, _ := m.Selected()
	if len(rows) == 1 && rows[0] != selected {
		rows = append(rows, selected)
	}
	switch {
	case len(rows) < 2:
		return view.Say(text.Plain, "mark two rows with m, and then d compares them")
	case len(rows) > 2:
		return view.Say(text.Warn, "more than two rows are marked; ' goes to a mark, and m takes it away")
	}
	m.Hold()
	return view.Compare{Unit: m.unit, Keys: [2]query.Key(rows)}
}

// markedFilter returns a filter for the records of the marked rows.
func (m *Model) markedFilter() string {
	var numbers []int64
	for key := range m.marks {
		numbers = append(numbers, key.Number())
	}
	return view.OneOf("frame", numbers)
}
