package grid

import (
	"rmqsniff/tui/internal/layout"
	"rmqsniff/tui/internal/text"
)

const (
	// TopRank is the rank of the columns that matter most.
	TopRank = 10
	// growthDelay is how many ranks after getting its least width a column grows to its most.
	growthDelay = 4
	// gutter is the room before the first column, for the cursor and a sign.
	gutter = 2
)

// sizes is how a row's width is shared.
type sizes struct {
	// widths has 0 for a column that is left out.
	widths []int
	gap    int
}

// sharing deals out the room of a row.
type sharing struct {
	sizes
	columns  []Column
	measures []measure
	room     int
	// full is set once a column did not fit. No column of a lower rank is then shown.
	full bool
}

// share deals out the room rank by rank. Columns without any text are left out.
func share(area layout.Rect, columns []Column, measures []measure) sizes {
	last := len(columns) - 1
	lastTakesRest := columns[last].Most == 0

	s := sharing{columns: columns, measures: measures}
	s.widths = make([]int, len(columns))
	s.gap = 1
	if area.Wide() && !lastTakesRest {
		s.gap = 2
	}
	s.room = area.Width - gutter - 1 + s.gap

	for rank := TopRank; rank >= -growthDelay; rank-- {
		for i, column := range columns {
			switch s.rank(i) {
			case rank:
				s.admit(i)
			case rank + growthDelay:
				s.grow(i, min(s.wanted(i), max(s.most(i), column.Enough)))
			}
		}
	}

	keptForLast := 0
	if lastTakesRest && s.widths[last] > 0 {
		keptForLast = max(0, min(measures[last].widest, 4*columns[last].Least)-s.widths[last])
	}
	if s.gap == 1 && s.room >= len(columns)+keptForLast {
		s.gap = 2
		s.room -= len(columns)
	}
	if lastTakesRest {
		s.grow(last, s.widths[last]+s.room)
	}
	return s.sizes
}

func (s *sharing) rank(i int) int {
	column := s.columns[i]
	if column.Yields && !s.measures[i].varies && column.Rank < TopRank {
		return 0
	}
	return column.Rank
}

func (s *sharing) wanted(i int) int {
	width := max(s.measures[i].widest, text.Width(s.columns[i].heading()))
	if s.columns[i].Most == 0 {
		width++ // sentences may be indented
	}
	return width
}

// admit gives a column its least width, if there is room.
func (s *sharing) admit(i int) {
	column := s.columns[i]
	least := min(s.wanted(i), column.Least)
	if column.Most > 0 {
		least = max(least, s.measures[i].widestNumber)
	}
	if s.measures[i].widest == 0 || least == 0 {
		return
	}
	if s.full || least+s.gap > s.room {
		s.full = true
		return
	}
	s.widths[i] = least
	s.room -= least + s.gap
	if column.Most == 0 {
		s.grow(i, min(s.wanted(i), 2*column.Least))
	}
}

// grow widens a column that is shown, as far as there is room.
func (s *sharing) grow(i, to int) {
	by := min(s.room, to-s.widths[i])
	if s.widths[i] > 0 && by > 0 {
		s.widths[i] += by
		s.room -= by
	}
}

// most is a column's Most. A column of sentences that is not the last gets a fixed one.
func (s *sharing) most(i int) int {
	const forSentences = 48
	if s.columns[i].Most == 0 && i < len(s.columns)-1 {
		return forSentences
	}
	return s.columns[i].Most
}
