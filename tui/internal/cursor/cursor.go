// Package cursor keeps a place among some rows, and the window that shows it.
package cursor

import (
	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"rmqsniff/internal/prose"
	"rmqsniff/tui/internal/keys"
)

// wheelRows is how far one step of the mouse wheel scrolls.
const wheelRows = 3

// KeyMap is the keys that move a cursor.
type KeyMap struct {
	Down, Up         key.Binding
	PageDown, PageUp key.Binding
	First, Last      key.Binding
}

// Keys returns the keys that move every cursor.
func Keys() KeyMap {
	return KeyMap{
		Down:     keys.New("{#key}down", "down", "j"),
		Up:       keys.New("{#key}up", "up", "k"),
		PageDown: keys.New("a page down", "pgdown", "ctrl+f"),
		PageUp:   keys.New("a page up", "pgup", "ctrl+b"),
		First:    keys.New("the first row", "g", "home"),
		Last:     keys.New("the last row; live, follow the newest", "G", "end"),
	}
}

// All lists the keys for the help page.
func (k KeyMap) All() []key.Binding {
	return []key.Binding{k.Down, k.Up, k.PageDown, k.PageUp, k.First, k.Last}
}

// Model is a cursor. The zero value is at the first of no rows.
type Model struct {
	at, top       int
	count, height int
}

// At returns the row under the cursor.
func (m *Model) At() int { return m.at }

// Count returns the number of rows.
func (m *Model) Count() int { return m.count }

// Window returns the first row in view, and the row after the last.
func (m *Model) Window() (top, end int) { return m.top, min(m.count, m.top+m.height) }

// Resize sets the number of rows and how many are in view. The cursor stays on a row, and in view.
func (m *Model) Resize(count, height int) {
	m.count = count
	m.height = max(height, 0)
	m.at = max(0, min(m.at, count-1))

	lastTop := min(m.at, count-m.height)
	firstTop := min(m.at-m.height+1, m.at)
	m.top = max(0, firstTop, min(m.top, lastTop))
}

// MoveTo puts the cursor on a row, or on the nearest that there is.
func (m *Model) MoveTo(row int) { m.at = max(0, min(row, m.count-1)) }

// Follow moves with a row whose place has changed, so that it stays where it was on the screen.
// Call Resize afterwards.
func (m *Model) Follow(row int) {
	m.top += row - m.at
	m.at = row
}

// Centre brings the cursor to the middle of a window of that height. Call Resize afterwards.
func (m *Model) Centre(height int) { m.top = m.at - height/2 }

// Click moves to a line of the window. It reports whether there is a row, and whether the cursor was on it already.
func (m *Model) Click(line int) (hit, again bool) {
	row := m.top + line
	if row >= m.count {
		return false, false
	}
	again = row == m.at
	m.at = row
	return true, again
}

// Update takes the moving keys and the wheel, and reports whether msg was one of them.
func (m *Model) Update(msg tea.Msg) bool {
	switch msg := msg.(type) {
	case tea.KeyMsg:
		return m.press(msg)
	case tea.MouseMsg:
		return m.wheel(msg.Button)
	}
	return false
}

func (m *Model) press(msg tea.KeyMsg) bool {
	k := Keys()
	page := max(1, m.height-1)
	switch {
	case key.Matches(msg, k.Down):
		m.MoveTo(m.at + 1)
	case key.Matches(msg, k.Up):
		m.MoveTo(m.at - 1)
	case key.Matches(msg, k.PageDown):
		m.scroll(page)
	case key.Matches(msg, k.PageUp):
		m.scroll(-page)
	case key.Matches(msg, k.First):
		m.MoveTo(0)
	case key.Matches(msg, k.Last):
		m.MoveTo(m.count)
	default:
		return false
	}
	return true
}

func (m *Model) wheel(button tea.MouseButton) bool {
	switch button {
	case tea.MouseButtonWheelDown:
		m.scroll(wheelRows)
	case tea.MouseButtonWheelUp:
		m.scroll(-wheelRows)
	default:
		return false
	}
	return true
}

// scroll moves the window and the cursor together.
func (m *Model) scroll(rows int) {
	m.top += rows
	m.MoveTo(m.at + rows)
}

// More says how many rows lie below the window, or returns "".
func (m *Model) More() string { return more(m.Below(), m.height) }

// Below counts the rows under the window.
func (m *Model) Below() int { return max(0, m.count-m.top-m.height) }

func more(below, height int) string {
	if below <= 0 || height <= 0 {
		return ""
	}
	return prose.Sprintf("↓ %d more", below)
}
