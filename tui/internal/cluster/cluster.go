// Package cluster is the view of an installation: its consumer groups, topics, servers and
// clients, and by Enter a group's members, their queues and their frames.
package cluster

import (
	"slices"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"rmqsniff/internal/history/query"
	"rmqsniff/internal/insight/traffic"
	"rmqsniff/internal/prose"
	"rmqsniff/tui/internal/keys"
	"rmqsniff/tui/internal/table"
	"rmqsniff/tui/internal/text"
	"rmqsniff/tui/internal/view"
)

// Model is the view.
type Model struct {
	session *query.Session
	ctx     view.Context
	cluster view.Watch[query.Scope, traffic.Cluster]
	// levels begins with the overview. The last is the one shown.
	levels []*level
}

// New returns the view.
func New(session *query.Session) *Model {
	return &Model{session: session, levels: []*level{topLevel()}}
}

func (m *Model) level() *level { return m.levels[len(m.levels)-1] }

// Title implements view.View.
func (m *Model) Title() string { return prose.Sprintf("{#view}Cluster") }

// Leave implements view.View.
func (m *Model) Leave() { m.cluster.Leave(m.ctx.Growing()) }

// Tally implements view.View.
func (m *Model) Tally() view.Tally {
	p := m.level().focused()
	return view.Tally{Shown: p.table.Len(), Unit: p.unit, Percent: m.cluster.Percent}
}

// Export implements view.View.
func (m *Model) Export() view.Export { return view.Export{Sheet: m.level().focused().table.Sheet()} }

// BackHint implements view.Nested.
func (m *Model) BackHint() prose.Format {
	if len(m.levels) > 1 {
		return "{#level}up"
	}
	return ""
}

// Back implements view.Nested.
func (m *Model) Back() { m.levels = m.levels[:len(m.levels)-1] }

type keyMap struct {
	table.KeyMap
	NextPane, PreviousPane key.Binding
	Frames, Ladder         key.Binding
	NextTrouble            key.Binding
}

func (m *Model) keys() keyMap {
	l := m.level()
	hasRow := l.focused().table.Len() > 0
	return keyMap{
		KeyMap:       l.focused().table.Keys("go down: to members, then queues, then frames"),
		NextPane:     keys.When(len(l.panes) > 1, keys.New("the next table", "tab")),
		PreviousPane: keys.When(len(l.panes) > 1, keys.New("the table before", "shift+tab")),
		Frames:       keys.When(hasRow, keys.New("the row's frames", "F")),
		Ladder:       keys.When(hasRow, keys.New("the row's frames as a ladder", "L")),
		NextTrouble:  keys.When(hasRow, keys.New("the next row with an error or a warning", "e")),
	}
}

// ShortHelp implements view.View.
func (m *Model) ShortHelp() []key.Binding {
	k := m.keys()
	l := m.level()
	next := l.panes[(l.focus+1)%len(l.panes)]
	leadsTo := l.focused().leadsTo
	return k.Hints(leadsTo,
		keys.Hint(k.NextPane, next.name),
		keys.When(leadsTo != toFrames, keys.Hint(k.Frames, "frames")),
		keys.Hint(k.Ladder, "ladder"),
	)
}

// FullHelp implements view.View.
func (m *Model) FullHelp() [][]key.Binding {
	k := m.keys()
	return [][]key.Binding{append(k.All(), k.NextPane, k.Frames, k.Ladder, k.NextTrouble)}
}

// Update implements view.View.
func (m *Model) Update(msg tea.Msg) view.Action {
	k := m.keys()
	l := m.level()
	switch {
	case keys.Pressed(msg, k.NextPane):
		l.step(1)
	case keys.Pressed(msg, k.PreviousPane):
		l.step(-1)
	case keys.Pressed(msg, k.Frames):
		l.focused().table.Hold()
		return view.Narrow{Filter: l.focused().table.Selected().filter()}
	case keys.Pressed(msg, k.Ladder):
		l.focused().table.Hold()
		return view.ShowLadder{Filter: l.focused().table.Selected().filter()}
	case keys.Pressed(msg, k.NextTrouble):
		return l.focused().table.SelectNextTrouble()
	default:
		return m.pass(msg)
	}
	return nil
}

// pass hands a key to the table that has the keys, and the mouse to the table under it.
func (m *Model) pass(msg tea.Msg) view.Action {
	l := m.level()
	target := l.focus
	if mouse, isMouse := msg.(tea.MouseMsg); isMouse {
		target = slices.IndexFunc(l.panes, func(p *pane) bool { return p.area.Contains(mouse) })
	}
	if target < 0 {
		return nil
	}
	if l.panes[target].area.Clicked(msg) {
		l.focus = target
	}
	return l.panes[target].table.Update(msg, m.open)
}

func (m *Model) open(r *row) view.Action {
	m.level().focused().table.Hold()
	if r.below == nil {
		return view.Narrow{Filter: r.filter()}
	}
	m.levels = append(m.levels, r.below())
	return nil
}

// Refresh implements view.View.
func (m *Model) Refresh(ctx view.Context) view.Action {
	m.ctx = ctx
	m.cluster.Ask(ctx.Scope, m.session.Cluster)
	l := m.level()
	l.fill(ctx, &m.cluster.Value, m.cluster.Version())
	l.place(ctx.Area)
	if m.cluster.Value.Incomplete {
		return view.Say(text.Warn, "there are more parts than can be counted; narrow the filter to see the rest")
	}
	return nil
}

// View implements view.View.
func (m *Model) View() string {
	if len(m.cluster.Value.Servers) == 0 {
		return m.ctx.Empty(m.ctx.Area, "servers or clients", m.cluster.Done())
	}
	return m.level().view()
}
