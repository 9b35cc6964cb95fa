// Package ladder is the view that draws frames as arrows between their clients and servers, for a connection or a group.
// The ladder of one message is another thing: package story shows that, in the words of present/ladder.
package ladder

import (
	"slices"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"rmqsniff/internal/filter"
	"rmqsniff/internal/history/query"
	"rmqsniff/internal/prose"
	"rmqsniff/tui/internal/commands"
	"rmqsniff/tui/internal/keys"
	"rmqsniff/tui/internal/text"
	"rmqsniff/tui/internal/view"
)

// Model is the view. It is a list of frames with other columns, so it has that list's keys.
type Model struct {
	*commands.Model
	session     *query.Session
	growing     bool
	connections view.Watch[query.Scope, []query.Connection]
	lanes       lanes
}

// New returns the ladder of the frames in scope, with the cursor on a record, or with 0 on the first.
func New(session *query.Session, number int64) *Model {
	m := &Model{Model: commands.NewFrames(session, columns(lanes{})), session: session}
	m.Reveal(number)
	return m
}

// Title implements view.View.
func (m *Model) Title() string { return prose.Sprintf("{#view}Ladder") }

// Leave implements view.View.
func (m *Model) Leave() {
	m.Model.Leave()
	m.connections.Leave(m.growing)
}

// widenKey is the one that leads to a ladder elsewhere. On the ladder of one connection it leads on to that of the group.
func (m *Model) widenKey() key.Binding {
	return keys.When(len(m.connections.Value) == 1 && !m.InPane(), keys.New("the ladder of the row's group", "L"))
}

// ShortHelp implements view.View.
func (m *Model) ShortHelp() []key.Binding {
	widen := keys.Hint(m.widenKey(), "group's ladder")
	others := slices.DeleteFunc(m.Model.ShortHelp(), func(b key.Binding) bool {
		return widen.Enabled() && slices.Equal(b.Keys(), widen.Keys())
	})
	return append([]key.Binding{widen}, others...)
}

// Awaits implements view.Loader.
func (m *Model) Awaits(msg tea.KeyMsg) bool {
	mayWiden := keys.Among(msg, m.widenKey())
	return mayWiden && m.connections.Loading() || m.Model.Awaits(msg)
}

// Update implements view.View.
func (m *Model) Update(msg tea.Msg) view.Action {
	if !keys.Pressed(msg, m.widenKey()) {
		return m.Model.Update(msg)
	}
	number, group := m.SelectedGroup()
	groups := m.connections.Value[0].Groups
	if group == "" && len(groups) > 0 {
		group = groups[0]
	}
	if group == "" {
		return view.Say(text.Plain, "this connection names no group")
	}
	return view.ShowLadder{Filter: filter.Equal("group", group), Record: number}
}

// Refresh implements view.View.
func (m *Model) Refresh(ctx view.Context) view.Action {
	m.growing = ctx.Growing()
	m.connections.Ask(ctx.Scope, m.session.Connections)
	fresh := lanesOf(m.connections.Value, ctx.Area.Width)
	if !fresh.equal(m.lanes) {
		m.lanes = fresh
		m.SetColumns(columns(fresh))
	}
	return m.Model.Refresh(ctx)
}
