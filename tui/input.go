package tui

import (
	"github.com/charmbracelet/bubbles/textinput"
	tea "github.com/charmbracelet/bubbletea"
)

// maxTyped bounds a line of input. The longest filter that the program itself writes is shorter.
const maxTyped = 8 << 10

// input is a line of text being typed.
type input struct{ textinput.Model }

func newInput(value string) input {
	in := input{textinput.New()}
	in.CharLimit = maxTyped
	in.KeyMap.Paste.SetEnabled(false) // it would run a clipboard program; the terminal's own paste works
	in.Focus()
	in.SetValue(value)
	return in
}

// typed reports whether the key changed the text.
func (in *input) typed(key tea.KeyMsg) bool {
	before := in.Value()
	in.Model, _ = in.Update(key)
	return in.Value() != before
}

// halves returns the text before the cursor, and from it on.
func (in *input) halves() (before, after string) {
	runes := []rune(in.Value())
	return string(runes[:in.Position()]), string(runes[in.Position():])
}

// replace sets the text before the cursor.
func (in *input) replace(before string) {
	_, after := in.halves()
	in.SetValue(before + after)
	in.SetCursor(len([]rune(before)))
}

// line draws the text with its cursor in view, and the bytes from start to end marked as wrong.
func (in *input) line(width, start, end int) (l line) {
	before, _ := in.halves()
	used := 0
	for at, r := range in.Value() + " " {
		s := plain
		if at >= start && at < end {
			s = bad | underline
		}
		if at == len(before) {
			s |= reverse
		}
		if l = append(l, text(s, string(r))...); at <= len(before) {
			used += l[len(l)-1:].width()
		}
	}
	for ; used >= width && len(l) > 1; l = l[1:] {
		used -= l[:1].width()
	}
	return l
}
