package detail

import (
	"slices"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"rmqsniff/internal/prose"
	"rmqsniff/tui/internal/keys"
	"rmqsniff/tui/internal/view"
)

// keyMap is the keys of the panes. All but Zoom and Copy also work from the list.
type keyMap struct {
	NextPane, PreviousPane key.Binding
	Hex, Zoom              key.Binding
	Copy                   key.Binding
}

func (m *Model) keys() keyMap {
	return keyMap{
		NextPane:     keys.New("the next pane", "tab"),
		PreviousPane: keys.New("the pane before", "shift+tab"),
		Hex:          keys.New("show the frame's bytes, with the selected field's marked", "x"),
		Zoom:         keys.When(m.Focused(), keys.New("zoom a pane, which also shows bodies whole", "z")),
		Copy:         keys.When(m.Focused(), keys.New("copy the value or the body", "y")),
	}
}

// Takes reports whether a key is for the panes and not for the list.
func (m *Model) Takes(msg tea.KeyMsg) bool {
	k := m.keys()
	return m.Focused() || key.Matches(msg, k.NextPane, k.PreviousPane, k.Hex)
}

// Hints lists the keys for the footer.
func (m *Model) Hints() []key.Binding {
	k := m.keys()
	hints := append(m.trees[m.current].Keys().Hints(),
		keys.Hint(k.NextPane, "pane"),
		keys.Hint(k.Hex, "hex"),
		keys.When(!m.zoomed, keys.Hint(k.Zoom, "zoom")),
		keys.Hint(k.Copy, "copy"),
	)
	return keys.AllWhen(m.Focused(), hints)
}

// AllKeys lists the keys for the help page.
func (m *Model) AllKeys() []key.Binding {
	k := m.keys()
	return append(m.trees[m.current].Keys().All(), k.NextPane, k.Hex, k.Zoom, k.Copy)
}

// BackHint implements view.Nested.
func (m *Model) BackHint() prose.Format {
	switch {
	case m.zoomed:
		return "unzoom"
	case m.Focused():
		return "list"
	case m.showsHex:
		return "no hex"
	}
	return ""
}

// Back implements view.Nested.
func (m *Model) Back() {
	switch {
	case m.zoomed:
		m.zoomed = false
	case m.Focused():
		m.Blur()
	default:
		m.showsHex = false
	}
}

// Press takes a key.
func (m *Model) Press(msg tea.KeyMsg) view.Action {
	k := m.keys()
	current := m.trees[m.current]
	switch {
	case key.Matches(msg, k.NextPane):
		m.Step(1)
	case key.Matches(msg, k.PreviousPane):
		m.Step(-1)
	case key.Matches(msg, k.Hex):
		m.toggleHex()
	case key.Matches(msg, k.Zoom, current.Keys().ShowAll):
		m.zoomed = !m.zoomed
	case key.Matches(msg, k.Copy):
		return current.Copy()
	case m.focus == hexPane:
		m.hex.Update(msg)
	default:
		return current.Update(msg)
	}
	return nil
}

// Mouse takes a press of the mouse. A click gives its pane the keys.
func (m *Model) Mouse(msg tea.MouseMsg) {
	for i, t := range m.trees {
		inside := t.Area().Inside()
		if !inside.Contains(msg) || t.Number() == 0 {
			continue
		}
		if inside.Clicked(msg) {
			m.focusOn(pane(i))
		}
		t.Update(msg)
	}
	if m.hex.Area().Clicked(msg) {
		m.focusOn(hexPane)
	}
	if m.hex.Area().Contains(msg) {
		m.hex.Update(msg)
	}
}

// Step gives the keys to the next pane, or with -1 to the one before. The list counts as one.
func (m *Model) Step(by int) {
	var panes []pane
	if !m.zoomed {
		panes = append(panes, listPane)
	}
	for i, t := range m.trees {
		if t.Number() != 0 {
			panes = append(panes, pane(i))
		}
	}
	if m.showsHex {
		panes = append(panes, hexPane)
	}
	if len(panes) > 0 {
		next := slices.Index(panes, m.focus) + by + len(panes)
		m.focusOn(panes[next%len(panes)])
	}
}

func (m *Model) focusOn(p pane) {
	m.focus = p
	if p == firstTree || p == secondTree {
		m.current = p
	}
}

func (m *Model) toggleHex() {
	m.showsHex = !m.showsHex
	if m.focus == hexPane {
		m.focusOn(m.current)
	}
}
