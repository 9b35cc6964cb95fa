package cursor

import (
	tea "github.com/charmbracelet/bubbletea"
)

// Scroll is a window on text that has no cursor of its own.
type Scroll struct {
	// first stands on the first line in view.
	first Model
	lines int
}

// Resize sets the number of lines and how many are in view.
func (s *Scroll) Resize(lines, height int) {
	s.lines = lines
	s.first.Resize(max(1, min(lines, lines-height+1)), height)
}

// Window returns the first line in view, and the line after the last.
func (s *Scroll) Window() (top, end int) {
	return s.first.at, min(s.lines, s.first.at+s.first.height)
}

// ScrollTo makes a line the first in view, if enough follow it.
func (s *Scroll) ScrollTo(line int) { s.first.MoveTo(line) }

// Scrolls reports whether there are more lines than fit.
func (s *Scroll) Scrolls() bool { return s.first.count > 1 }

// Update takes the moving keys and the wheel.
func (s *Scroll) Update(msg tea.Msg) { s.first.Update(msg) }

// More says how many lines lie below the window, or returns "".
func (s *Scroll) More() string { return more(s.lines-s.first.at-s.first.height, s.first.height) }
