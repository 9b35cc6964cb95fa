// Package start is the screen that offers the sources at hand.
package start

import (
	"cmp"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"rmqsniff/internal/prose"
	"rmqsniff/tui/internal/cursor"
	"rmqsniff/tui/internal/grid"
	"rmqsniff/tui/internal/keys"
	"rmqsniff/tui/internal/layout"
	"rmqsniff/tui/internal/text"
)

// Model is the screen.
type Model struct {
	offers []Offer
	grid   grid.Model
	// refusal is why the latest choice could not be opened.
	refusal string

	headArea, noteArea, footArea layout.Rect
}

// New returns the screen.
func New(offers []Offer) *Model {
	m := &Model{offers: offers}
	m.grid.SetColumns([]grid.Column{
		{Title: "{#capture}Source", Least: 7, Most: 7, Rank: 2},
		{Title: "Name", Least: 30, Most: 60, Rank: 3},
		{Title: "About", Least: 20, Rank: 1, Quiet: true},
	})
	return m
}

// Refuse shows why the latest choice could not be opened.
func (m *Model) Refuse(err error) { m.refusal = prose.Sprintf("%s", err) }

type keyMap struct {
	Open, Quit key.Binding
}

func newKeyMap() keyMap {
	return keyMap{Open: keys.New("{#key}open", "enter"), Quit: keys.New("quit", "q", "esc")}
}

// Update takes keys and the mouse. It returns the source to open, if the user chose one.
func (m *Model) Update(msg tea.Msg) (*Offer, tea.Cmd) {
	k := newKeyMap()
	event := m.grid.Update(msg)
	switch {
	case keys.Pressed(msg, k.Open), event == grid.ClickedAgain:
		return &m.offers[m.grid.Cursor.At()], nil
	case keys.Pressed(msg, k.Quit):
		return nil, tea.Quit
	}
	return nil, nil
}

// Refresh lays the screen out.
func (m *Model) Refresh(area layout.Rect) {
	m.headArea, area = area.Top(2)
	area, m.footArea = area.Bottom(1)
	area, m.noteArea = area.Bottom(len(m.note(area.Width)))
	m.grid.Resize(area, len(m.offers))
	m.grid.Load(func(i int) grid.Row {
		offer := &m.offers[i]
		return grid.Row{Cells: []string{offer.kind().String(), cmp.Or(offer.Interface, offer.File, "demo"), offer.About}}
	})
	m.grid.MeasureVisible()
}

func (m *Model) note(width int) []text.Line {
	if m.refusal != "" {
		return text.Paragraph(text.New(text.Bad, " ✗ "), text.Bad, m.refusal, width)
	}
	remote := prose.Sprintf("From another host: ssh HOST sudo tcpdump -U -w - not port 22 | rmqsniff -r -")
	return text.Paragraph(text.Blank(1), text.Dim, remote, width)
}

// View draws the screen.
func (m *Model) View() string {
	k := newKeyMap()
	head := text.Join(text.New(text.Bold, " rmqsniff  "), text.Words(text.Plain, "Read Apache RocketMQ's traffic, live or from a capture"))
	hints := []key.Binding{keys.Hint(cursor.Keys().Down, "choose"), k.Open, keys.Hint(k.Quit, "quit")}
	return layout.Stack(
		layout.Lines(m.headArea, head),
		m.grid.View(),
		layout.Lines(m.noteArea, m.note(m.noteArea.Width)...),
		layout.Fill(m.footArea, keys.Footer(m.footArea.Width, hints)),
	)
}
