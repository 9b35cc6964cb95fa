package tui

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"
)

// prompt asks something in the status line.
type prompt struct {
	browser *browser
	label   string
	input   *input // nil for a question that keys answer
	// hint stands after the input, until an answer is refused.
	hint    line
	choices []binding
}

// ask prompts for a line of text. If accept refuses it, the prompt stays, with the reason.
func (b *browser) ask(label, value, hint string, accept func(string) error) *prompt {
	p := &prompt{browser: b, label: label, input: new(newInput(value)), hint: text(dim, hint)}
	p.choices = always(bind("enter", "ok", "", func() {
		b.prompt = nil
		if err := accept(p.input.Value()); err != nil {
			b.prompt, p.hint = p, text(bad, "✗ "+err.Error())
		}
	}))
	b.prompt = p
	return p
}

func (p *prompt) keys() []binding {
	return append(slices.Clone(p.choices), bind("esc", "cancel", "", func() { p.browser.prompt = nil }))
}

func (p *prompt) typed(key tea.KeyMsg) {
	if p.input != nil && p.input.typed(key) {
		p.hint = nil
	}
}

func (p *prompt) draw(c *canvas, r rect) {
	l := text(bold, " "+p.label+" ")
	if p.input != nil {
		l = join(l, p.input.line(r.w-l.width(), 0, 0))
	}
	if l.width()+1+p.hint.width() > r.w && r.y > 0 {
		c.put(rect{r.x, r.y - 1, r.w, r.h}, join(blank(1), p.hint))
	} else {
		l = join(l, blank(1), p.hint)
	}
	c.put(r, l)
}
