package tui

import (
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"
)

// layer is anything that takes part of the screen and some keys.
type layer interface {
	// keys lists all of them, also those that do not work at the moment.
	keys() []binding
	draw(c *canvas, r rect)
}

// binding is a key, what it does and how that is told, so that the footer and the help cannot drift.
type binding struct {
	keys string // as Bubble Tea names them, separated by spaces
	hint string // in the footer; empty for a key that is only in the help
	help string
	run  func()
	off  bool
	pin  bool
}

func (b binding) pinned() binding {
	b.pin = true
	return b
}

func bind(keys, hint, help string, run func()) binding {
	return binding{keys: keys, hint: hint, help: help, run: run}
}

// when turns bindings off unless they work now.
func when(works bool, bindings ...binding) []binding {
	for i := range bindings {
		bindings[i].off = bindings[i].off || !works
	}
	return bindings
}

func always(bindings ...binding) []binding { return bindings }

// dispatch runs the first working binding of a key, and reports whether there is one.
func dispatch(bindings []binding, key tea.KeyMsg) bool {
	name := key.String()
	if name == " " {
		name = "space"
	}
	for _, b := range bindings {
		if !b.off && slices.Contains(strings.Fields(b.keys), name) {
			b.run()
			return true
		}
	}
	return false
}

// separate undoes what a slow link does to keys: letters arrive as one, and Esc joins the key after it.
func separate(msg tea.KeyMsg) (keys []tea.KeyMsg) {
	if msg.Alt {
		keys, msg.Alt = append(keys, tea.KeyMsg{Type: tea.KeyEsc}), false
	}
	if msg.Type != tea.KeyRunes || msg.Paste {
		return append(keys, msg)
	}
	for _, r := range msg.Runes {
		keys = append(keys, tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune{r}})
	}
	return keys
}

var keyLabels = map[string]string{"up": "↑", "down": "↓", "left": "←", "right": "→", "pgdown": "pgdn"}

func (b binding) labels() []string {
	labels := strings.Fields(b.keys)
	for i, name := range labels {
		if label, ok := keyLabels[name]; ok {
			labels[i] = label
		}
	}
	return labels
}

// footer shows as many of the working keys as fit, and those that are pinned in any case.
func footer(bindings []binding, width int) line {
	var hints []line
	var head, tail line
	var taken []string
	for _, b := range bindings {
		label := b.labels()[0]
		if b.off || slices.Contains(taken, label) {
			continue
		}
		hint := join(blank(1), text(accent|bold, label), text(plain, " "+b.hint), blank(1))
		if taken = append(taken, label); b.pin {
			tail = join(tail, hint)
		} else if b.hint != "" {
			hints = append(hints, hint)
		}
	}
	for _, hint := range hints {
		if head.width()+hint.width()+tail.width() <= width+1 {
			head = join(head, hint)
		}
	}
	all := join(head, tail)
	return all[:max(0, len(all)-1)]
}
