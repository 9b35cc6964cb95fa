// Package grid draws rows in columns, under a cursor. It holds only the rows that are in
// view, so it serves a list of millions. Packages table and list are built on it.
package grid

import (
	"slices"
	"strings"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"rmqsniff/internal/prose"
	"rmqsniff/internal/textfmt"
	"rmqsniff/tui/internal/cursor"
	"rmqsniff/tui/internal/keys"
	"rmqsniff/tui/internal/layout"
	"rmqsniff/tui/internal/text"
)

// Column describes one column.
type Column struct {
	Title prose.Format
	// Indented moves the title past the signs that begin the cells, and Arrow follows it while the rows are sorted by it.
	Indented bool
	Arrow    string
	// Least is the width from which the column is worth showing, and Most the widest that
	// it gets. With a Most of 0, the last column takes all the room that is left.
	Least, Most int
	// Reserved is a width that is kept for cells that have not been measured.
	Reserved int
	// Rank, from 0 to TopRank, says which columns a narrow screen keeps.
	Rank  int
	Right bool
	// Quiet columns are dim in a row that needs no attention.
	Quiet bool
	// Enough is the width that the last column gets before the columns that rank well below it are shown.
	Enough int
	// Shorten, if set, makes an escaped cell that is too wide fit, by some rule.
	Shorten func(cell string, width int) string
	// Paint, if set, colours the parts of a cell, in a row that needs no attention.
	Paint func(cell string) text.Line
	// Spills lets a cell that is too wide go on into the next column, if that is empty in its row.
	Spills bool
	// Yields gives the column the lowest rank while all its cells are the same.
	Yields bool
	// Folds, if set, picks the cells that lead the last column while their own is left out.
	Folds func(cell string) bool
}

func (c Column) heading() string {
	heading := c.Title.String() + c.Arrow
	if c.Indented {
		return "  " + heading
	}
	return heading
}

// Row is the cells of one row, not yet escaped.
type Row struct {
	Cells []string
	Tone  textfmt.Tone
	// Styles, if set, has one for each cell. They show in a row that needs no attention.
	Styles []text.Style
	// Marked says that the user has marked the row.
	Marked bool
}

// Event is what a message did to a grid.
type Event uint8

// The events.
const (
	Ignored Event = iota
	Moved
	// ClickedAgain is a click on the row that was selected already. It counts as Enter.
	ClickedAgain
)

// Model is a grid. The zero value is ready to use.
type Model struct {
	Cursor cursor.Model
	// Blurred is set by the owner while another pane has the keys.
	Blurred bool
	// HidesCursor is for a blurred grid whose selected row means nothing to the pane that has the keys.
	HidesCursor bool

	area    layout.Rect
	columns []Column
	// measures has one for each column.
	measures []measure
	rows     []Row
	// skipped is how many columns after the first the user has scrolled out of sight.
	skipped int
}

// SetColumns sets the columns. If their number changes, the cells are measured afresh.
func (m *Model) SetColumns(columns []Column) {
	m.columns = columns
	if len(m.measures) != len(columns) {
		m.ForgetWidths()
	}
}

// ForgetWidths starts to measure the cells afresh.
func (m *Model) ForgetWidths() {
	m.measures = make([]measure, len(m.columns))
	m.skipped = 0
}

// Measure makes room for a row's cells. No column gets narrower by it.
func (m *Model) Measure(row Row) {
	for i, cell := range row.Cells {
		m.measures[i].add(cell)
	}
}

// Resize sets where the grid is, heading included, and how many rows there are.
func (m *Model) Resize(area layout.Rect, count int) {
	m.area = area
	m.Cursor.Resize(count, area.Inside().Height)
}

// Load asks for the rows that are in view.
func (m *Model) Load(rowAt func(index int) Row) {
	m.rows = m.rows[:0]
	top, end := m.Cursor.Window()
	for i := top; i < end; i++ {
		row := rowAt(i)
		m.rows = append(m.rows, row)
		for column, cell := range row.Cells { // no number is cut, even if that shifts the columns
			m.measures[column].addNumber(cell)
		}
	}
}

// MeasureVisible makes room for the rows in view. Doing so while the user scrolls would shift the columns.
func (m *Model) MeasureVisible() {
	for _, row := range m.rows {
		m.Measure(row)
	}
}

// HasText reports whether a column has had a cell with any.
func (m *Model) HasText(column int) bool { return m.measures[column].widest > 0 }

// HeadingClicked returns the column whose heading msg is a click on, or -1.
func (m *Model) HeadingClicked(msg tea.Msg) int {
	heading, _ := m.area.Top(1)
	if !heading.Clicked(msg) || len(m.columns) == 0 {
		return -1
	}
	sizes := m.sizes()
	x := msg.(tea.MouseMsg).X - m.area.X - gutter
	for i, width := range sizes.widths {
		if width == 0 {
			continue
		}
		if x <= width {
			return i
		}
		x -= width + sizes.gap
	}
	return -1
}

func (m *Model) sizes() sizes {
	measures := slices.Clone(m.measures)
	for i, column := range m.columns {
		measures[i].widest = max(measures[i].widest, column.Reserved)
		if m.isScrolledAway(i) {
			measures[i] = measure{}
		}
	}
	return share(m.area, m.columns, measures)
}

func (m *Model) isScrolledAway(column int) bool { return column > 0 && column <= m.skipped }

// KeyMap is the keys that scroll a grid sideways.
type KeyMap struct {
	Right, Left key.Binding
}

// Keys returns them.
func Keys() KeyMap {
	return KeyMap{
		Right: keys.New("scroll right, to more columns and long text", "right", "l"),
		Left:  keys.New("scroll left", "left", "h"),
	}
}

// pan scrolls sideways by one column that has text.
func (m *Model) pan(step int) {
	next := m.skipped + step
	for next > 0 && next < len(m.columns) && m.measures[next].widest == 0 && m.columns[next].Reserved == 0 {
		next += step
	}
	if next >= 0 && next < len(m.columns)-1 {
		m.skipped = next
	}
}

// Area returns where the grid is.
func (m *Model) Area() layout.Rect { return m.area }

// Selected returns the row under the cursor, if that is in view.
func (m *Model) Selected() Row {
	top, _ := m.Cursor.Window()
	line := m.Cursor.At() - top
	if line < 0 || line >= len(m.rows) {
		return Row{}
	}
	return m.rows[line]
}

// SelectedText returns the row under the cursor, for the clipboard.
func (m *Model) SelectedText() string {
	cells := slices.Clone(m.Selected().Cells)
	cells = slices.DeleteFunc(cells, func(cell string) bool { return cell == "" })
	return strings.Join(cells, "  ")
}

// Update takes the moving keys, and the mouse within the grid.
func (m *Model) Update(msg tea.Msg) Event {
	body := m.area.Inside()
	mouse, isMouse := msg.(tea.MouseMsg)
	switch {
	case m.Cursor.Count() == 0, isMouse && !body.Contains(mouse):
		return Ignored
	case body.Clicked(msg):
		return m.click(mouse.Y - body.Y)
	case m.Cursor.Update(msg):
		return Moved
	case keys.Pressed(msg, Keys().Right):
		m.pan(1)
	case keys.Pressed(msg, Keys().Left):
		m.pan(-1)
	}
	return Ignored
}

func (m *Model) click(line int) Event {
	hit, again := m.Cursor.Click(line)
	switch {
	case again && !m.Blurred:
		return ClickedAgain
	case hit:
		return Moved
	}
	return Ignored
}
