package table

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	cells "rmqsniff/internal/present/table"
	"rmqsniff/internal/prose"
	"rmqsniff/tui/internal/view"
)

// sorting is the order of a table's rows.
type sorting struct {
	// title is that of the column to sort by, or "" for the order in which the values were given.
	title      prose.Format
	descending bool
}

func (s sorting) isBy(title prose.Format) bool { return s.title != "" && s.title == title }

func (s sorting) arrow() string {
	if s.descending {
		return "▾"
	}
	return "▴"
}

// sortBy sorts by a column, or with -1 by none, and goes to the first row. Numbers begin with the largest, and text with A.
func (m *Model[T]) sortBy(column int) {
	m.sorting = sorting{}
	if column >= 0 {
		c := m.config.Columns[column]
		beginsWithNumber := m.Len() > 0 && c.Cell(m.value(0)).Literal != ""
		m.sorting = sorting{title: c.Title, descending: c.Right || beginsWithNumber}
	}
	m.sort()
	m.Rewind()
}

func (m *Model[T]) isSortable(column int) bool {
	c := m.config.Columns[column]
	return c.Title != "" && !c.Picture && m.grid.HasText(column)
}

// sortByNext goes on to the next column. After the last comes the order in which the rows were given.
func (m *Model[T]) sortByNext() {
	for column := m.sortedColumn() + 1; column < len(m.config.Columns); column++ {
		if m.isSortable(column) {
			m.sortBy(column)
			return
		}
	}
	m.sortBy(-1)
}

func (m *Model[T]) sortByClicked(column int) {
	switch {
	case column == m.sortedColumn():
		m.reverse()
	case m.isSortable(column):
		m.sortBy(column)
	}
}

func (m *Model[T]) sortByTyped(typed string) (view.Action, error) {
	var titles []prose.Format
	for i, column := range m.config.Columns {
		if !m.isSortable(i) {
			continue
		}
		if beginsTitle(typed, column.Title) {
			m.sortByClicked(i)
			return nil, nil
		}
		titles = append(titles, column.Title)
	}
	return nil, prose.Errorf("the columns are %s", prose.Series(titles...))
}

// beginsTitle also takes the English title, which needs no input method.
func beginsTitle(typed string, title prose.Format) bool {
	typed = strings.ToLower(strings.TrimSpace(typed))
	begins := func(language *prose.Language) bool {
		return strings.HasPrefix(strings.ToLower(language.Word(title)), typed)
	}
	return begins(prose.Results()) || begins(prose.English)
}

func (m *Model[T]) reverse() {
	m.sorting.descending = !m.sorting.descending
	m.sort()
	m.Rewind()
}

// sortKey is a cell as it is compared: by its number, and then by its text.
type sortKey struct {
	number float64
	text   string
}

func sortKeyOf(cell cells.Cell) sortKey {
	if cell.Literal != "" {
		number, err := strconv.ParseFloat(cell.Literal, 64)
		if err == nil {
			return sortKey{number: number}
		}
	}
	return sortKey{number: math.Inf(-1), text: cell.Text}
}

func (a sortKey) compare(b sortKey) int {
	return cmp.Or(cmp.Compare(a.number, b.number), cmp.Compare(a.text, b.text))
}

// sortedColumn returns the place of the column to sort by, or -1.
func (m *Model[T]) sortedColumn() int {
	return slices.IndexFunc(m.config.Columns, func(c Column[T]) bool { return m.sorting.isBy(c.Title) })
}

// sort works out the order of the rows. Equal rows keep the order in which they were given.
func (m *Model[T]) sort() {
	m.order = make([]int, len(m.values))
	for i := range m.order {
		m.order[i] = i
	}
	column := m.sortedColumn()
	if column < 0 {
		return
	}

	var movable []int
	sortKeys := make([]sortKey, len(m.values))
	for i := range m.values {
		value := &m.values[i]
		if m.config.Fixed == nil || !m.config.Fixed(value) {
			movable = append(movable, i)
			sortKeys[i] = sortKeyOf(m.config.Columns[column].Cell(value))
		}
	}
	sorted := slices.Clone(movable)
	slices.SortFunc(sorted, func(a, b int) int {
		order := sortKeys[a].compare(sortKeys[b])
		if m.sorting.descending {
			order = -order
		}
		return cmp.Or(order, a-b)
	})
	for i, row := range movable {
		m.order[row] = sorted[i]
	}
}
