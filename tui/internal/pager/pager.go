// Package pager is a pane of text that scrolls.
package pager

import (
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"rmqsniff/tui/internal/cursor"
	"rmqsniff/tui/internal/layout"
	"rmqsniff/tui/internal/text"
)

// Model is the pane. The zero value is ready to use.
type Model struct {
	// Focused is set by the owner while it passes keys to the pane.
	Focused bool

	area   layout.Rect
	title  text.Line
	lines  []string
	scroll cursor.Scroll
}

// Show sets where the pane is and what it holds. The content is rendered already.
func (m *Model) Show(area layout.Rect, title text.Line, content string) {
	m.area = area
	m.title = title
	m.lines = strings.Split(content, "\n")
	m.scroll.Resize(len(m.lines), area.Inside().Height)
}

// Rewind goes back to the first line.
func (m *Model) Rewind() { m.scroll.ScrollTo(0) }

// Scrolls reports whether there is more text than fits.
func (m *Model) Scrolls() bool { return m.scroll.Scrolls() }

// Update scrolls by the wheel over the pane, and by keys if it has the focus.
func (m *Model) Update(msg tea.Msg) {
	mouse, isMouse := msg.(tea.MouseMsg)
	isForPane := m.Focused
	if isMouse {
		isForPane = m.area.Contains(mouse)
	}
	if isForPane {
		m.scroll.Update(msg)
	}
}

// View draws the pane.
func (m *Model) View() string {
	top, end := m.scroll.Window()
	title := layout.Title{Text: m.title, Note: m.scroll.More(), Focused: m.Focused}
	return layout.Pane(m.area, title, layout.Fill(m.area.Inside(), strings.Join(m.lines[top:end], "\n")))
}
