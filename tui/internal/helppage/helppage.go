// Package helppage is the help: first what matters most and how filters look, then every key of the view that it was opened from.
package helppage

import (
	"slices"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/lipgloss"

	"rmqsniff/internal/prose"
	"rmqsniff/tui/internal/cursor"
	"rmqsniff/tui/internal/grid"
	"rmqsniff/tui/internal/keys"
	"rmqsniff/tui/internal/layout"
	"rmqsniff/tui/internal/pager"
	"rmqsniff/tui/internal/text"
)

// Model is the page.
type Model struct {
	// first is the sections that everybody needs, own those about the view, and general the rest. Each is rendered.
	first, own, general []string
	pager               pager.Model
}

// New returns the help of a view. groups is its FullHelp: its own keys, and for a list those of its timeline and its panes.
func New(title string, groups [][]key.Binding, everywhere []key.Binding) *Model {
	m := &Model{pager: pager.Model{Focused: true}}
	m.first = []string{section(prose.Sprintf("Ten things that matter"), basics()), section(prose.Sprintf("Filters"), filterExamples())}
	headings := []string{title, prose.Sprintf("The timeline"), prose.Sprintf("In a pane")}
	for i, group := range groups {
		m.own = append(m.own, section(headings[i], group))
	}
	sideways := grid.Keys()
	m.general = []string{
		section(prose.Sprintf("Signs"), signs()),
		section(prose.Sprintf("Everywhere"), everywhere),
		section(prose.Sprintf("Moving"), append(cursor.Keys().All(), sideways.Right, sideways.Left)),
	}
	return m
}

// section draws keys under a heading, also those that do nothing at the moment.
func section(heading string, bindings []key.Binding) string {
	bindings = slices.Clone(bindings)
	for i := range bindings {
		bindings[i].SetEnabled(true)
	}
	listed := keys.NewHelp().FullHelpView([][]key.Binding{bindings})
	return lipgloss.JoinVertical(lipgloss.Left, text.New(text.Bold, " "+heading).Render(), listed, "")
}

func closeKey() key.Binding { return keys.New("close", "esc", "q", "?", "enter") }

// ShortHelp lists the keys for the footer.
func (m *Model) ShortHelp() []key.Binding {
	return []key.Binding{
		keys.When(m.pager.Scrolls(), keys.Hint(cursor.Keys().Down, "{#key}more")),
		keys.Hint(closeKey(), "close"),
	}
}

// Update takes keys and the mouse, and reports whether the user closed the page.
func (m *Model) Update(msg tea.Msg) (closed bool) {
	m.pager.Update(msg)
	return keys.Pressed(msg, closeKey())
}

// Refresh lays the page out, in two columns if they fit.
func (m *Model) Refresh(area layout.Rect) {
	own := lipgloss.JoinVertical(lipgloss.Left, m.own...)
	general := lipgloss.JoinVertical(lipgloss.Left, slices.Concat(m.first, m.general)...)
	content := lipgloss.JoinHorizontal(lipgloss.Top, general, "  ", own)
	if lipgloss.Width(content) > area.Width {
		content = lipgloss.JoinVertical(lipgloss.Left, slices.Concat(m.first, m.own, m.general)...)
	}
	m.pager.Show(area, text.Words(text.Bold, "Help"), content)
}

// View draws the page.
func (m *Model) View() string { return m.pager.View() }
