package filterbar

import (
	"cmp"

	"rmqsniff/internal/prose"
	"rmqsniff/tui/internal/text"
)

// Line draws the filter, or what is being typed, in at most that width.
func (m *Model) Line(width int) text.Line {
	slash := text.New(text.Accent|text.Bold, " / ")
	room := width - slash.Width()
	e := m.edit
	switch {
	case e == nil && m.text == "":
		return text.Join(slash, text.Words(text.Dim, "filter: 310, send, a key, topic == orders…"))
	case e == nil:
		return text.Join(slash, text.New(text.Bold, m.text), m.note())
	case e.untouched:
		return text.Join(slash, text.New(text.Reverse, m.text))
	case e.mistake != nil:
		return text.Join(slash, e.input.MarkedLine(room, e.mistake.Start, max(e.mistake.End, e.mistake.Start+1)))
	}
	return text.Join(slash, e.input.Line(room))
}

// note says if the filter has met bodies that it could not read, or names a path that none has.
func (m *Model) note() text.Line {
	notes := m.Filter().Notes()
	if len(notes) == 0 {
		return nil
	}
	return text.New(text.Warn, "  ! "+notes[0].String())
}

// Advice returns what helps with the typing, to stand under the bar.
func (m *Model) Advice(width int) []text.Line {
	e := m.edit
	switch {
	case e == nil:
		return nil
	case len(e.completion.candidates) > 0:
		return []text.Line{e.completion.line(width)}
	case e.mistake != nil:
		return text.Paragraph(text.New(text.Bad, " ✗ "), text.Bad, e.mistake.Message.String(), width)
	case e.untouched:
		return []text.Line{text.Indented(3, text.Dim, "type a new filter, or space to add to this one; arrows and backspace edit it")}
	case e.input.Value() == "":
		return []text.Line{text.Indented(3, text.Dim, "such as  send  10,310  order-1042  status == error  latency > 100ms  unanswered")}
	}
	return nil
}

// Status returns what the status line says while what is typed has a mistake, and otherwise nil.
func (m *Model) Status() text.Line {
	e := m.edit
	switch {
	case e == nil || e.mistake == nil:
		return nil
	case len(e.completion.candidates) > 0:
		return text.New(text.Dim, e.mistake.Message.String())
	}
	return text.Words(text.Dim, "still showing: %s", cmp.Or(m.text, prose.Sprintf("everything")))
}
