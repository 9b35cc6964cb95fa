// Package prompt asks the user something in the status line.
package prompt

import (
	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"rmqsniff/tui/internal/input"
	"rmqsniff/tui/internal/keys"
	"rmqsniff/tui/internal/text"
	"rmqsniff/tui/internal/view"
)

// Prompt is a question that takes all keys until it is answered.
type Prompt interface {
	// Update takes a key. It returns the prompt to show from now on, which is nil once this one is over.
	Update(tea.KeyMsg) (Prompt, view.Action)
	ShortHelp() []key.Binding
	// Lines returns the status line, and before it another if one line is too short.
	Lines(width int) []text.Line
}

// textPrompt asks for a line of text.
type textPrompt struct {
	ask   view.Ask
	input input.Model
	// hint stands after the input: first the question's own, then why an answer was refused.
	hint text.Line
}

// NewText returns the prompt for a question.
func NewText(ask view.Ask) Prompt {
	return &textPrompt{
		ask:   ask,
		input: input.New(ask.Value),
		hint:  text.Words(text.Dim, ask.Hint),
	}
}

type textKeyMap struct {
	Accept, Complete, Clear, Cancel key.Binding
}

func (p *textPrompt) keys() textKeyMap {
	return textKeyMap{
		Accept:   keys.New("{#key}ok", "enter"),
		Complete: keys.When(p.ask.Tab != nil, keys.New(p.ask.TabHint, "tab")),
		Clear:    keys.When(p.ask.Value != "", keys.New("clear", "ctrl+u")),
		Cancel:   cancelKey(),
	}
}

// ShortHelp implements Prompt.
func (p *textPrompt) ShortHelp() []key.Binding {
	k := p.keys()
	return []key.Binding{k.Accept, k.Complete, k.Clear, k.Cancel}
}

// Update implements Prompt.
func (p *textPrompt) Update(msg tea.KeyMsg) (Prompt, view.Action) {
	k := p.keys()
	switch {
	case key.Matches(msg, k.Cancel):
		return nil, nil
	case key.Matches(msg, k.Accept):
		action, err := p.ask.Accept(p.input.Value())
		if err == nil {
			return nil, action
		}
		p.hint = text.Failure(err)
	case key.Matches(msg, k.Complete):
		p.input = input.New(p.ask.Tab(p.input.Value()))
	case key.Matches(msg, k.Clear):
		p.input = input.New("")
	case p.input.Update(msg):
		p.hint = nil
	}
	return p, nil
}

// Lines implements Prompt.
func (p *textPrompt) Lines(width int) []text.Line {
	label := text.New(text.Bold, " "+p.ask.Label+" ")
	line := text.Join(label, p.input.Line(width-label.Width()))
	hint := text.Join(text.Blank(1), p.hint)
	if p.hint.Width() > 0 && line.Width()+hint.Width() > width {
		return []text.Line{hint, line}
	}
	return []text.Line{text.Join(line, hint)}
}

// choicePrompt asks a question that one key answers.
type choicePrompt struct{ confirm view.Confirm }

// NewChoice returns the prompt for a question.
func NewChoice(confirm view.Confirm) Prompt { return &choicePrompt{confirm: confirm} }

// ShortHelp implements Prompt.
func (p *choicePrompt) ShortHelp() []key.Binding {
	var hints []key.Binding
	for _, answer := range p.confirm.Answers {
		hints = append(hints, keys.Short(answer.Key))
	}
	return append(hints, cancelKey())
}

func cancelKey() key.Binding { return keys.New("cancel", "esc") }

// Update implements Prompt.
func (p *choicePrompt) Update(msg tea.KeyMsg) (Prompt, view.Action) {
	if key.Matches(msg, cancelKey()) {
		return nil, nil
	}
	for _, answer := range p.confirm.Answers {
		if key.Matches(msg, answer.Key) {
			return nil, answer.Do()
		}
	}
	return p, nil
}

// Lines implements Prompt.
func (p *choicePrompt) Lines(int) []text.Line {
	return []text.Line{text.New(text.Bold, " "+p.confirm.Question)}
}
