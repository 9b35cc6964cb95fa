// Package detail is the panes under a list: a tree for each half of an exchange, and the bytes of one.
package detail

import (
	tea "github.com/charmbracelet/bubbletea"

	"rmqsniff/internal/history/query"
	"rmqsniff/internal/record/words"
	"rmqsniff/tui/internal/hexdump"
	"rmqsniff/tui/internal/keys"
	"rmqsniff/tui/internal/layout"
	"rmqsniff/tui/internal/tree"
)

// pane names what has the keys.
type pane int

const (
	firstTree pane = iota
	secondTree
	hexPane
	// listPane is the owner's list, which is none of these panes.
	listPane
)

// infoFitsFrom is the width of screen from which the list itself has room for a record's summary.
const infoFitsFrom = 150

// tall is the height from which the list keeps its half while a pane has the keys.
const tall = 28

// Model is the panes.
type Model struct {
	trees [2]*tree.Model
	hex   hexdump.Model
	focus pane
	// current is the tree that has the keys or had them last. Its bytes are the ones shown.
	current    pane
	zoomed     bool
	showsHex   bool
	sideBySide bool
}

// New returns the panes, with the keys at the list.
func New(session *query.Session) *Model {
	return &Model{
		trees: [2]*tree.Model{tree.New(session), tree.New(session)},
		focus: listPane,
	}
}

// Focused reports whether one of the panes has the keys.
func (m *Model) Focused() bool { return m.focus != listPane }

// Loading reports whether a pane has the keys, and waits for its record to be decoded.
func (m *Model) Loading() bool { return m.Focused() && m.trees[m.current].Loading() }

// Blur gives the keys back to the list.
func (m *Model) Blur() {
	m.focus = listPane
	m.zoomed = false
}

// Message returns the place of the message that the cursor is in, if that is in the tree of that record, or else 0.
func (m *Model) Message(number int64) int {
	current := m.trees[m.current]
	if m.Focused() && current.Number() == number {
		return current.Message()
	}
	return 0
}

// Body returns the body that the cursor is in, if a pane has the keys, or else nil.
func (m *Model) Body() *words.Original {
	if !m.Focused() {
		return nil
	}
	return m.trees[m.current].Body()
}

// SelectedField returns the name of the field under the cursor, if msg asks to make it a column.
func (m *Model) SelectedField(msg tea.Msg) (name string, asked bool) {
	current := m.trees[m.current]
	return current.Selected().Field, keys.Pressed(msg, current.Keys().Column)
}

// Split shares an area between the list and the panes. On a small screen, what has the keys gets more.
func (m *Model) Split(area layout.Rect) (list, panes layout.Rect) {
	const tooLow = 10
	switch {
	case m.zoomed:
		return area.Top(0)
	case area.Height < tooLow && !m.Focused():
		return area.Top(area.Height)
	case area.Height < tall && m.Focused():
		return area.Top(area.Height / 5)
	case m.showsHex:
		return area.Top(area.Height * 2 / 5)
	}
	return area.Top((area.Height + 1) / 2)
}

// Show places the panes and gives them one subject or two. selected is the record under the list's cursor.
func (m *Model) Show(area layout.Rect, selected int64, subjects ...tree.Subject) {
	m.setSubjects(selected, subjects)

	var hexArea layout.Rect
	if m.showsHex {
		area, hexArea = area.Bottom(m.hexHeight(area))
	}
	hexTakesTheRoom := m.showsHex && !area.Wide()
	onlyOne := len(subjects) == 1 || m.zoomed || hexTakesTheRoom
	m.sideBySide = !onlyOne && area.Wide()
	show := func(p pane, own layout.Rect) {
		m.trees[p].Show(tree.Placement{
			Area:       own,
			Focused:    m.focus == p,
			Zoomed:     m.zoomed,
			Summarised: area.Width < infoFitsFrom,
		})
	}
	switch {
	case onlyOne:
		show(m.current, area)
		m.trees[other(m.current)].Hide()
	case m.sideBySide:
		left, right := area.Halves(area.Width / 2)
		show(firstTree, left)
		show(secondTree, right)
	default:
		above, below := area.Top(m.firstHeight(area.Height))
		show(firstTree, above)
		show(secondTree, below)
	}

	current := m.trees[m.current]
	m.hex.Show(hexArea, m.focus == hexPane, hexdump.Content{
		Number: current.Outline().Number,
		Raw:    current.Outline().Raw,
		Marked: current.Selected().Span,
		Label:  current.Selected().Label,
	})
}

func other(p pane) pane { return secondTree - p }

func (m *Model) setSubjects(selected int64, subjects []tree.Subject) {
	var both [2]tree.Subject
	copy(both[:], subjects)
	for i, subject := range both {
		m.trees[i].SetSubject(subject)
		if subject.Number == selected && !m.Focused() {
			m.current = pane(i)
		}
	}
	if m.trees[m.current].Number() == 0 {
		m.current = other(m.current)
	}
	if m.focus == firstTree || m.focus == secondTree {
		m.focus = m.current
	}
}

func (m *Model) hexHeight(area layout.Rect) int {
	if m.zoomed && m.focus == hexPane {
		return area.Height - 1
	}
	return area.Height * 2 / 5
}

// firstHeight shares rows between two trees that stand one above the other.
func (m *Model) firstHeight(rows int) int {
	unfocused := max(3, rows/5)
	switch {
	case m.trees[firstTree].Number() == 0:
		return 1
	case m.trees[secondTree].Number() == 0:
		return rows - 1
	case m.focus == firstTree:
		return rows - unfocused
	case m.focus == secondTree:
		return unfocused
	}
	return max((rows+1)/2, rows*2/3) // a response has less to say than its request
}

// View draws the panes.
func (m *Model) View() string {
	first := m.trees[firstTree].View()
	second := m.trees[secondTree].View()
	if m.sideBySide {
		return layout.Stack(layout.Beside(first, second), m.hex.View())
	}
	return layout.Stack(first, second, m.hex.View())
}

// Hide takes the panes off the screen. They still learn their subjects, so that they can be given the keys.
func (m *Model) Hide(selected int64, subjects ...tree.Subject) {
	m.setSubjects(selected, subjects)
	for _, t := range m.trees {
		t.Hide()
	}
	m.hex = hexdump.Model{}
}

// ShowsHex reports whether the bytes are shown.
func (m *Model) ShowsHex() bool { return m.showsHex }

// NeedsRoom reports whether the panes want all of an area that the list can spare.
func (m *Model) NeedsRoom(area layout.Rect) bool {
	isCramped := m.Focused() && area.Height < tall
	return m.zoomed || isCramped
}

// Release lets go of the decoded records.
func (m *Model) Release() {
	for _, t := range m.trees {
		t.Release()
	}
	m.hex = hexdump.Model{}
}
