// Package statistics is the view of figures: by any fields, with charts of the selected group.
package statistics

import (
	"slices"
	"strings"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"rmqsniff/internal/filter/field"
	"rmqsniff/internal/history/query"
	"rmqsniff/internal/prose"
	"rmqsniff/tui/internal/column"
	"rmqsniff/tui/internal/keys"
	"rmqsniff/tui/internal/layout"
	"rmqsniff/tui/internal/table"
	"rmqsniff/tui/internal/text"
	"rmqsniff/tui/internal/view"
)

// groupings are the fields that one key goes through.
var groupings = []string{
	"request_name", "topic", "group", "client_ip", "server", "result",
	"topic,request_name", "group,topic", "client_id", "broker",
}

// Model is the view.
type Model struct {
	session *query.Session
	ctx     view.Context
	summary view.Watch[query.Grouping, query.Summary]
	// by is the names of the fields to group by, separated by commas.
	by    string
	table *table.Model[query.Group]
	shape shape
	// tableArea includes the table's title.
	tableArea layout.Rect
	chartArea layout.Rect
}

// New returns the view.
func New(session *query.Session) *Model {
	return &Model{session: session, table: newTable(), by: groupings[0]}
}

// Title implements view.View.
func (m *Model) Title() string { return prose.Sprintf("{#view}Stats") }

// Leave implements view.View.
func (m *Model) Leave() { m.summary.Leave(m.ctx.Growing()) }

// groups counts the rows without that of the total.
func (m *Model) groups() int { return max(0, m.table.Len()-1) }

// Tally implements view.View.
func (m *Model) Tally() view.Tally {
	return view.Tally{Shown: m.groups(), Unit: "%d {row|rows}", Percent: m.summary.Percent}
}

// Export implements view.View.
func (m *Model) Export() view.Export { return view.Export{Sheet: m.table.Sheet()} }

type keyMap struct {
	table.KeyMap
	NextGrouping, TypeGrouping key.Binding
}

func (m *Model) keys() keyMap {
	return keyMap{
		KeyMap:       m.table.Keys("the row's frames"),
		NextGrouping: keys.New("group by request, topic, group, client and more, in turn", "b"),
		TypeGrouping: keys.New("group by fields that you type", "B"),
	}
}

// ShortHelp implements view.View.
func (m *Model) ShortHelp() []key.Binding {
	k := m.keys()
	return k.Hints("frames", keys.Hint(k.NextGrouping, "group by"), keys.Hint(k.TypeGrouping, "by fields"))
}

// FullHelp implements view.View.
func (m *Model) FullHelp() [][]key.Binding {
	k := m.keys()
	return [][]key.Binding{append(k.All(), k.NextGrouping, k.TypeGrouping)}
}

// Update implements view.View.
func (m *Model) Update(msg tea.Msg) view.Action {
	k := m.keys()
	switch {
	case keys.Pressed(msg, k.NextGrouping):
		m.regroup(groupings[(slices.Index(groupings, m.by)+1)%len(groupings)])
		return nil
	case keys.Pressed(msg, k.TypeGrouping):
		return view.Ask{
			Label:   prose.Sprintf("Group by:"),
			Hint:    "fields, such as topic,queue_id or client_ip,result",
			Accept:  m.regroupByTyped,
			Tab:     column.Completer(m.session),
			TabHint: "complete",
		}
	}
	return m.table.Update(msg, showFrames)
}

func (m *Model) regroupByTyped(typed string) (view.Action, error) {
	var names []string
	for _, name := range column.Names(typed) {
		f, err := field.Lookup(name)
		if err != nil {
			return nil, err
		}
		names = append(names, f.Name)
	}
	if len(names) > 0 {
		m.regroup(strings.Join(names, ","))
	}
	return nil, nil
}

func showFrames(g *query.Group) view.Action {
	if g.Other {
		return view.Say(text.Warn, "these are the groups that did not fit; narrow the filter to tell them apart")
	}
	return view.Narrow{Filter: g.Filter}
}

func (m *Model) regroup(by string) {
	m.by = by
	m.table.Rewind()
}

// Refresh implements view.View.
func (m *Model) Refresh(ctx view.Context) view.Action {
	m.ctx = ctx
	m.summary.Ask(query.Grouping{Scope: ctx.Scope, By: m.by}, m.session.Summarise)
	m.fillTable()

	const tooLow, fewest, most = 12, 6, 12
	chartRows := 0
	if ctx.Area.Height >= tooLow {
		chartRows = max(fewest, min(ctx.Area.Height/3, most))
	}
	m.tableArea, m.chartArea = ctx.Area.Bottom(chartRows)
	m.table.Show(m.tableArea.Inside(), true)
	return nil
}

// View implements view.View.
func (m *Model) View() string {
	if m.groups() == 0 {
		return m.ctx.Empty(m.ctx.Area, "requests", m.summary.Done())
	}
	by := prose.ListOf(m.summary.Value.By...)
	title := layout.Title{
		Text:    text.Words(text.Bold, "Requests by %s", by),
		Note:    m.table.More(),
		Focused: true,
	}
	if m.summary.Value.Incomplete {
		title.Text = text.Join(title.Text, text.Indented(2, text.Warn, "too many rows: figures may be too low"))
	}
	return layout.Stack(layout.Pane(m.tableArea, title, m.table.View()), m.charts(m.table.Selected()))
}
