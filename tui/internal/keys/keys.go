// Package keys makes bubbles' key bindings the same way for every widget, and draws their help.
//
// A widget builds its key map from its state, with the keys that do nothing at the moment
// disabled. Update, the footer and the help page all read that map, so they cannot disagree.
package keys

import (
	"slices"
	"strings"

	"github.com/charmbracelet/bubbles/help"
	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/lipgloss"

	"rmqsniff/internal/prose"
	"rmqsniff/tui/internal/text"
)

// labels holds the keys that are not shown under Bubble Tea's names for them.
var labels = map[string]string{
	"up":     "↑",
	"down":   "↓",
	"left":   "←",
	"right":  "→",
	"pgdown": "pgdn",
	" ":      "space",
}

func label(name string) string {
	if shown, ok := labels[name]; ok {
		return shown
	}
	return name
}

// New returns a binding of some keys, with the sentence that the help page has for it.
func New(description prose.Format, names ...string) key.Binding {
	shown := make([]string, len(names))
	for i, name := range names {
		shown[i] = label(name)
	}
	return key.NewBinding(key.WithKeys(names...), key.WithHelp(strings.Join(shown, " "), description.String()))
}

// Pair returns one line of the help page for a key and its opposite.
func Pair(one, other key.Binding, description prose.Format) key.Binding {
	return New(description, one.Keys()[0], other.Keys()[0])
}

// When returns the binding, disabled unless it works now.
func When(works bool, binding key.Binding) key.Binding {
	binding.SetEnabled(works && binding.Enabled())
	return binding
}

// AllWhen is When for several.
func AllWhen(works bool, bindings []key.Binding) []key.Binding {
	changed := make([]key.Binding, len(bindings))
	for i, binding := range bindings {
		changed[i] = When(works, binding)
	}
	return changed
}

// Hint returns the binding as the footer shows it: its first key, and a word or two.
func Hint(binding key.Binding, words prose.Format) key.Binding {
	binding.SetHelp(label(binding.Keys()[0]), words.String())
	return binding
}

// Short returns the binding with only its first key, for one whose description is a word or two already.
func Short(binding key.Binding) key.Binding {
	binding.SetHelp(label(binding.Keys()[0]), binding.Help().Desc)
	return binding
}

// NewHelp returns bubbles' help in the browser's styles.
func NewHelp() help.Model {
	model := help.New()
	model.ShortSeparator = "  "
	model.Styles = help.Styles{
		Ellipsis:       text.Dim.Lipgloss(),
		ShortKey:       (text.Accent | text.Bold).Lipgloss(),
		ShortDesc:      text.Plain.Lipgloss(),
		ShortSeparator: text.Plain.Lipgloss(),
		FullKey:        text.Accent.Lipgloss().Padding(0, 1, 0, 3),
		FullDesc:       text.Plain.Lipgloss(),
		FullSeparator:  text.Plain.Lipgloss(),
	}
	return model
}

// Footer draws as many of the enabled hints as fit in width, and then the pinned ones, which always show.
func Footer(width int, hints []key.Binding, pinned ...key.Binding) string {
	model := NewHelp()
	cost := func(hint key.Binding) int {
		return lipgloss.Width(hint.Help().Key+" "+hint.Help().Desc) + len(model.ShortSeparator)
	}

	const indent = " "
	room := width - len(indent) + len(model.ShortSeparator)
	for _, hint := range pinned {
		if hint.Enabled() {
			room -= cost(hint)
		}
	}
	var shown []key.Binding
	for _, hint := range hints {
		if hint.Enabled() && cost(hint) <= room {
			shown = append(shown, hint)
			room -= cost(hint)
		}
	}
	return indent + model.ShortHelpView(slices.Concat(shown, pinned))
}

// Pressed is key.Matches for a message that may be no key at all.
func Pressed(msg tea.Msg, bindings ...key.Binding) bool {
	pressed, isKey := msg.(tea.KeyMsg)
	return isKey && key.Matches(pressed, bindings...)
}

// Among reports whether a key belongs to one of the bindings, even if that does not work at the moment.
func Among(msg tea.KeyMsg, bindings ...key.Binding) bool {
	return slices.ContainsFunc(bindings, func(b key.Binding) bool { return slices.Contains(b.Keys(), msg.String()) })
}
