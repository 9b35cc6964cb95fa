// Package hexdump is the pane that shows a frame's bytes, with those of one field marked.
package hexdump

import (
	"fmt"

	tea "github.com/charmbracelet/bubbletea"

	"rmqsniff/codec"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/textfmt"
	"rmqsniff/tui/internal/cursor"
	"rmqsniff/tui/internal/layout"
	"rmqsniff/tui/internal/outline"
	"rmqsniff/tui/internal/text"
)

const indent = 2

// Content is what the pane shows.
type Content struct {
	Number int64
	Raw    []byte
	// Marked is the bytes of the field that Label names.
	Marked codec.Span
	Label  string
}

// Model is the pane. The zero value is ready to use.
type Model struct {
	area    layout.Rect
	focused bool
	content Content
	perLine int
	scroll  cursor.Scroll
}

// Area returns where the pane is.
func (m *Model) Area() layout.Rect { return m.area }

// Show places the pane and fills it. Bytes that are newly marked are brought into view.
func (m *Model) Show(area layout.Rect, focused bool, content Content) {
	newFrame := content.Number != m.content.Number
	newMark := content.Marked != m.content.Marked
	m.area = area
	m.focused = focused
	m.content = content
	m.perLine = outline.BytesPerLine(area.Width - indent)
	m.scroll.Resize((len(content.Raw)+m.perLine-1)/m.perLine, area.Inside().Height)

	markedLine := int(content.Marked.Start) / m.perLine
	top, end := m.scroll.Window()
	inView := markedLine >= top && markedLine < end-1
	if newFrame || newMark && !inView {
		m.scroll.ScrollTo(markedLine - 1)
	}
}

// Update scrolls.
func (m *Model) Update(msg tea.Msg) { m.scroll.Update(msg) }

// View draws the pane.
func (m *Model) View() string {
	title := layout.Title{
		Text:    text.Words(text.Bold, "Bytes of %s", m.content.Number),
		Note:    m.scroll.More(),
		Focused: m.focused,
	}
	marked := m.content.Marked
	if marked.End > marked.Start {
		about := text.Indented(2, text.Dim, "{#bytes}%s: %s from %s", m.content.Label, prose.Size(marked.End-marked.Start), fmt.Sprintf("%#x", marked.Start))
		title.Text = text.Join(title.Text, about)
	}

	var lines []text.Line
	top, end := m.scroll.Window()
	for i := top; i < end; i++ {
		lines = append(lines, text.Join(text.Blank(indent), m.line(i*m.perLine)))
	}
	return layout.Pane(m.area, title, layout.Lines(m.area.Inside(), lines...))
}

// line draws the bytes from an offset: their address, their digits and their characters.
func (m *Model) line(offset int) text.Line {
	dump := string(textfmt.AppendHexLine(nil, m.content.Raw, offset, m.perLine))
	addressEnd, _ := textfmt.HexColumns(0, m.perLine)
	address := text.New(text.Dim, dump[:addressEnd])

	from := max(int(m.content.Marked.Start)-offset, 0)
	to := min(int(m.content.Marked.End)-offset, m.perLine, len(m.content.Raw)-offset)
	if from >= to {
		return text.Join(address, text.New(text.Plain, dump[addressEnd:]))
	}

	const marked = text.Accent | text.Reverse
	digits, characters := textfmt.HexColumns(from, m.perLine)
	digitsEnd, charactersEnd := textfmt.HexColumns(to, m.perLine)
	digitsEnd-- // the space after the last byte is not marked
	return text.Join(
		address,
		text.New(text.Plain, dump[addressEnd:digits]),
		text.New(marked, dump[digits:digitsEnd]),
		text.New(text.Plain, dump[digitsEnd:characters]),
		text.New(marked, dump[characters:charactersEnd]),
		text.New(text.Plain, dump[charactersEnd:]),
	)
}
