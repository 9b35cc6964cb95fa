package view

import (
	"fmt"

	"github.com/charmbracelet/bubbles/key"

	"rmqsniff/internal/history/query"
	cells "rmqsniff/internal/present/table"
	"rmqsniff/internal/prose"
	"rmqsniff/tui/internal/text"
)

// Action is what a view or a widget asks the browser to do. Nil asks for nothing.
//
// It is a return value and not a tea.Cmd, because a command's message may arrive
// after the next key, and that key must find the action done.
type Action interface{ isAction() }

// Notice stands in the status line until the next key.
type Notice struct{ Line text.Line }

// Copy puts text on the clipboard.
type Copy struct{ Text string }

// Ask prompts for a line of text.
type Ask struct {
	Label, Value string
	Hint         prose.Format
	// Accept is given the answer. If it returns an error, the prompt stays and shows it.
	Accept func(answer string) (Action, error)
	// Tab, if set, returns what the Tab key makes of the text so far. TabHint says so in the footer.
	Tab     func(typed string) string
	TabHint prose.Format
}

// Confirm asks a question that one key answers.
type Confirm struct {
	Question string
	Answers  []Answer
}

// Answer is one of the ways to answer a Confirm.
type Answer struct {
	Key key.Binding
	Do  func() Action
}

// ShowFrames goes to the list of commands, with a filter in place of the user's.
type ShowFrames struct {
	Filter string
	// Record is the one to select, or 0 for the first.
	Record int64
}

// Narrow goes to the list of commands, and adds to the user's filter.
type Narrow struct{ Filter string }

// Refine adds to the user's filter, and stays in the view.
type Refine struct{ Filter string }

// ShowStory opens the story of a message.
type ShowStory struct{ Message query.Key }

// Compare opens the comparison of two rows.
type Compare struct {
	Unit query.Unit
	Keys [2]query.Key
}

// ShowLadder opens the ladder of the frames that a filter selects, with that filter in place of the user's.
type ShowLadder struct {
	Filter string
	// Record is the one to select, or 0 for the first.
	Record int64
}

// SetRange narrows every view to a span of time.
type SetRange struct{ Range query.Range }

// SaveAll asks where to save all packets.
type SaveAll struct{}

// Exit ends the browser.
type Exit struct {
	// ToStart goes back to the start screen, and does not end the program.
	ToStart bool
}

func (ShowLadder) isAction() {}
func (Compare) isAction()    {}
func (SetRange) isAction()   {}
func (SaveAll) isAction()    {}
func (Exit) isAction()       {}
func (Notice) isAction()     {}
func (Copy) isAction()       {}
func (Ask) isAction()        {}
func (Confirm) isAction()    {}
func (ShowFrames) isAction() {}
func (Narrow) isAction()     {}
func (Refine) isAction()     {}
func (ShowStory) isAction()  {}

// Say returns a Notice of some words.
func Say(style text.Style, format prose.Format, args ...any) Notice {
	return Notice{Line: text.Words(style, format, args...)}
}

// Progress returns a Notice of work that is under way.
func Progress(percent int, format prose.Format, args ...any) Notice {
	return Notice{Line: text.Join(Meter(percent), text.Indented(1, text.Plain, format, args...))}
}

// Meter draws how far some work is.
func Meter(percent int) text.Line {
	const width = 10
	bar := text.New(text.Accent, cells.Bar(int64(percent), 100, width))
	return text.Join(bar.Fit(width), text.New(text.Plain, fmt.Sprintf("▏%d%%", percent)))
}
