// Package connections is the view of who talks to whom, and of how TCP is doing between them.
package connections

import (
	"fmt"
	"strconv"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"rmqsniff/internal/history/query"
	"rmqsniff/internal/prose"
	"rmqsniff/tui/internal/keys"
	"rmqsniff/tui/internal/layout"
	"rmqsniff/tui/internal/pager"
	"rmqsniff/tui/internal/table"
	"rmqsniff/tui/internal/text"
	"rmqsniff/tui/internal/view"
)

// Model is the view.
type Model struct {
	session *query.Session
	ctx     view.Context
	found   view.Watch[query.Scope, []query.Connection]
	table   *table.Model[query.Connection]
	facts   pager.Model
}

// New returns the view.
func New(session *query.Session) *Model {
	m := &Model{session: session}
	m.table = table.New(table.Config[query.Connection]{
		Columns: columns(),
		ID:      func(c *query.Connection) string { return strconv.FormatInt(c.Number, 10) },
		Tone:    m.tone,
	})
	return m
}

// Title implements view.View.
func (m *Model) Title() string { return prose.Sprintf("{#view}Connections") }

// Leave implements view.View.
func (m *Model) Leave() { m.found.Leave(m.ctx.Growing()) }

// Tally implements view.View.
func (m *Model) Tally() view.Tally {
	return view.Tally{Shown: m.table.Len(), Unit: "%d {connection|connections}", Percent: m.found.Percent}
}

// Export implements view.View.
func (m *Model) Export() view.Export { return view.Export{Sheet: m.table.Sheet()} }

type keyMap struct {
	table.KeyMap
	NextTrouble, Ladder key.Binding
}

func (m *Model) keys() keyMap {
	return keyMap{
		KeyMap:      m.table.Keys("the connection's frames"),
		Ladder:      keys.When(m.table.Len() > 0, keys.New("the connection's ladder", "L")),
		NextTrouble: keys.When(m.table.Len() > 0, keys.New("the next connection with an error or a warning", "e")),
	}
}

// ShortHelp implements view.View.
func (m *Model) ShortHelp() []key.Binding {
	k := m.keys()
	return k.Hints("frames", keys.Hint(k.NextTrouble, "next trouble"), keys.Hint(k.Ladder, "ladder"))
}

// FullHelp implements view.View.
func (m *Model) FullHelp() [][]key.Binding {
	k := m.keys()
	return [][]key.Binding{append(k.All(), k.NextTrouble, k.Ladder)}
}

// Update implements view.View.
func (m *Model) Update(msg tea.Msg) view.Action {
	if keys.Pressed(msg, m.keys().NextTrouble) {
		return m.table.SelectNextTrouble()
	}
	if keys.Pressed(msg, m.keys().Ladder) {
		return view.ShowLadder{Filter: view.OfConnection(m.table.Selected().Number)}
	}
	m.facts.Update(msg)
	return m.table.Update(msg, showFrames)
}

func showFrames(c *query.Connection) view.Action {
	return view.Narrow{Filter: view.OfConnection(c.Number)}
}

// Refresh implements view.View.
func (m *Model) Refresh(ctx view.Context) view.Action {
	m.ctx = ctx
	m.found.Ask(ctx.Scope, m.session.Connections)
	m.table.SetValues(m.found.Value)

	const tooLow = 12
	factRows := 7
	if ctx.Area.Height < tooLow {
		factRows = 0
	}
	above, below := ctx.Area.Bottom(factRows)
	m.table.Show(above, true)
	c := m.table.Selected()
	if c != nil {
		title := prose.Sprintf("Connection %s", c.Number) + fmt.Sprintf("  %s → %s %s", c.Client, c.Server, c.ServerName)
		m.facts.Show(below, text.New(text.Bold, title), text.Render(facts(c, ctx.Clock, below.Width)))
	}
	return nil
}

// View implements view.View.
func (m *Model) View() string {
	if m.table.Len() == 0 {
		return m.ctx.Empty(m.ctx.Area, "connections", m.found.Done())
	}
	return layout.Stack(m.table.View(), m.facts.View())
}
