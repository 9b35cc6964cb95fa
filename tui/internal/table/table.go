// Package table shows values that are all in memory, one in each row of a grid. Every
// table keeps its selection as the rows change, and can be sorted, searched and saved.
package table

import (
	"slices"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	cells "rmqsniff/internal/present/table"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/textfmt"
	"rmqsniff/tui/internal/grid"
	"rmqsniff/tui/internal/keys"
	"rmqsniff/tui/internal/layout"
	"rmqsniff/tui/internal/view"
)

// Column is a column of a grid, with the way to get its cell from a value.
type Column[T any] struct {
	grid.Column
	// Name heads the column in a CSV file. If it is empty, one is made of the title.
	Name string
	// Picture is set on a column that is drawn and not written. It is neither sorted by nor saved.
	Picture bool
	// Cell must only read the value, because saving calls it in the background.
	Cell func(*T) cells.Cell
}

// Config says how values become rows.
type Config[T any] struct {
	Columns []Column[T]
	// ID names a row, so that the cursor finds it again among new values.
	ID func(*T) string
	// Tone, if set, says how much attention a row deserves.
	Tone func(*T) textfmt.Tone
	// Fixed, if set, picks the rows that keep their place when the others are sorted, such as a total.
	Fixed func(*T) bool
	// SortedBy is the title of the column whose largest value comes first at the start.
	// If it is empty, the rows keep the order in which they are given.
	SortedBy prose.Format
	// HidesCursor leaves the selected row unmarked while another pane has the keys.
	HidesCursor bool
}

// Model is a table of values of type T.
type Model[T any] struct {
	config Config[T]
	grid   grid.Model
	values []T
	// order holds, for each row, the place of its value.
	order   []int
	sorting sorting
	// chosen is the ID of the row that the user moved to, or "".
	chosen string
	// sought is the text that was last searched for, in lower case.
	sought string
}

// New returns an empty table.
func New[T any](config Config[T]) *Model[T] {
	return &Model[T]{
		config:  config,
		grid:    grid.Model{HidesCursor: config.HidesCursor},
		sorting: sorting{title: config.SortedBy, descending: true},
	}
}

// SetColumns replaces the columns, and empties the table.
func (m *Model[T]) SetColumns(columns []Column[T]) {
	m.config.Columns = columns
	m.grid.SetColumns(m.gridColumns())
	m.grid.ForgetWidths()
	m.values = nil
	m.order = nil
}

// SetValues replaces the values, which must not change afterwards. It does nothing if they are the same slice.
func (m *Model[T]) SetValues(values []T) {
	isSameSlice := len(values) == len(m.values) && (len(values) == 0 || &values[0] == &m.values[0])
	if isSameSlice {
		return
	}
	m.values = values
	m.sort()
	m.findChosen()
	m.measure()
}

// measure makes room for the rows at once, so that scrolling shifts no column. Of many rows it takes a sample.
func (m *Model[T]) measure() {
	const sample = 300
	m.grid.SetColumns(m.gridColumns())
	for row := 0; row < m.Len(); row += 1 + m.Len()/sample {
		m.grid.Measure(m.row(row))
	}
}

func (m *Model[T]) findChosen() {
	if m.chosen == "" {
		return
	}
	at := m.grid.Cursor.At()
	if at < m.Len() && m.config.ID(m.value(at)) == m.chosen {
		return
	}
	for row := range m.order {
		if m.config.ID(m.value(row)) == m.chosen {
			m.grid.Cursor.Follow(row)
			return
		}
	}
}

// Show sets where the table is and whether it has the keys, and loads the rows in view.
func (m *Model[T]) Show(area layout.Rect, focused bool) {
	m.grid.Blurred = !focused
	m.grid.SetColumns(m.gridColumns())
	m.grid.Resize(area, m.Len())
	m.grid.Load(m.row)
	m.grid.MeasureVisible() // no figure may be cut, even if the sample missed it
}

func (m *Model[T]) gridColumns() []grid.Column {
	columns := make([]grid.Column, len(m.config.Columns))
	for i, column := range m.config.Columns {
		columns[i] = column.Column
		if m.sorting.isBy(column.Title) {
			columns[i].Arrow = m.sorting.arrow()
			columns[i].Rank = grid.TopRank
			columns[i].Reserved = max(1, column.Reserved)
		}
	}
	return columns
}

func (m *Model[T]) value(row int) *T { return &m.values[m.order[row]] }

func (m *Model[T]) tone(value *T) textfmt.Tone {
	if m.config.Tone == nil {
		return textfmt.Plain
	}
	return m.config.Tone(value)
}

func (m *Model[T]) row(index int) grid.Row {
	value := m.value(index)
	row := grid.Row{Tone: m.tone(value)}
	for _, column := range m.config.Columns {
		row.Cells = append(row.Cells, column.Cell(value).Text)
	}
	return row
}

// Len returns the number of rows.
func (m *Model[T]) Len() int { return len(m.order) }

// Selected returns the value under the cursor, or nil if there are none.
func (m *Model[T]) Selected() *T {
	if m.Len() == 0 {
		return nil
	}
	return m.value(min(m.grid.Cursor.At(), m.Len()-1))
}

// Hold makes the cursor stay with the selected row, as it does once the user has moved it.
func (m *Model[T]) Hold() {
	selected := m.Selected()
	if selected != nil {
		m.chosen = m.config.ID(selected)
	}
}

// Rewind puts the cursor on the first row, whichever that will be.
func (m *Model[T]) Rewind() {
	m.grid.Cursor.MoveTo(0)
	m.chosen = ""
}

// More says how many rows lie below those in view, or returns "".
func (m *Model[T]) More() string { return m.grid.Cursor.More() }

// Area returns where the table is.
func (m *Model[T]) Area() layout.Rect { return m.grid.Area() }

// KeyMap is the keys of every table.
type KeyMap struct {
	Open                       key.Binding
	Sort, SortBy               key.Binding
	Find, NextHit, PreviousHit key.Binding
	Copy                       key.Binding
}

// Keys returns the table's keys. opens says where Enter leads, for the help page.
func (m *Model[T]) Keys(opens prose.Format) KeyMap {
	hasRows := m.Len() > 0
	return KeyMap{
		Open:        keys.When(hasRows, keys.New(opens, "enter")),
		Sort:        keys.When(hasRows, keys.New("sort by the next column; or click a heading", "s")),
		SortBy:      keys.When(hasRows, keys.New("sort by a column that you type", "S")),
		Find:        keys.When(hasRows, keys.New("search the table", "f")),
		NextHit:     keys.When(hasRows && m.sought != "", keys.New("the next hit of a search", "n")),
		PreviousHit: keys.When(hasRows && m.sought != "", keys.New("the hit before", "N")),
		Copy:        keys.When(hasRows, keys.New("copy the row", "y")),
	}
}

// All lists the keys for the help page.
func (k KeyMap) All() []key.Binding {
	return []key.Binding{k.Open, k.Sort, k.SortBy, k.Find, keys.Pair(k.NextHit, k.PreviousHit, "the next hit, or the one before"), k.Copy}
}

// Hints lists the keys for the footer: Enter with a word for it, then a view's own, then the rest.
func (k KeyMap) Hints(opens prose.Format, own ...key.Binding) []key.Binding {
	return slices.Concat(
		[]key.Binding{keys.Hint(k.Open, opens), keys.Hint(k.NextHit, "next hit")},
		own,
		[]key.Binding{keys.Hint(k.Sort, "sort"), keys.Hint(k.Find, "find"), keys.Hint(k.Copy, "copy")},
	)
}

// Update takes keys and the mouse. For Enter, or a second click on a row, it returns what open makes of the row.
func (m *Model[T]) Update(msg tea.Msg, open func(*T) view.Action) view.Action {
	column := m.grid.HeadingClicked(msg)
	if column >= 0 {
		m.sortByClicked(column)
		return nil
	}
	switch m.grid.Update(msg) {
	case grid.Moved:
		m.Hold()
		return nil
	case grid.ClickedAgain:
		return open(m.Selected())
	}

	pressed, isKey := msg.(tea.KeyMsg)
	if !isKey {
		return nil
	}
	k := m.Keys("")
	switch {
	case key.Matches(pressed, k.Open):
		return open(m.Selected())
	case key.Matches(pressed, k.Sort):
		m.sortByNext()
	case key.Matches(pressed, k.SortBy):
		return view.Ask{Label: prose.Sprintf("Sort by:"), Hint: "the start of a heading; the same one again reverses the order", Accept: m.sortByTyped}
	case key.Matches(pressed, k.Find):
		return view.Ask{Label: prose.Sprintf("Find:"), Hint: "text in any column", Accept: m.find}
	case key.Matches(pressed, k.NextHit):
		return m.findNext(1)
	case key.Matches(pressed, k.PreviousHit):
		return m.findNext(-1)
	case key.Matches(pressed, k.Copy):
		return view.Copy{Text: m.grid.SelectedText()}
	}
	return nil
}

// View draws the table.
func (m *Model[T]) View() string { return m.grid.View() }
