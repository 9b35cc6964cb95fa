// Package findings is the view of what the doctor makes of the capture. Its last row is about the capture itself.
package findings

import (
	"fmt"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"rmqsniff/internal/history/query"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/present/terms"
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
	table   *table.Model[row]
	// filled is what the table was last filled from.
	filled source
	// report is the text under the table. It has the keys while it is Focused.
	report pager.Model
	// reported is the ID of the row that the report is about.
	reported string
}

// New returns the view.
func New(session *query.Session) *Model { return &Model{session: session, table: newTable()} }

// Badge counts findings for the view's tab, in the colour of the worst.
func Badge(all []doctor.Finding) text.Line {
	if len(all) == 0 {
		return nil
	}
	return text.New(styleOf(all[0].Severity), fmt.Sprintf("(%d)", len(all)))
}

// Title implements view.View.
func (m *Model) Title() string { return prose.Sprintf("{#view}Findings") }

// Leave implements view.View. The doctor works whatever is shown.
func (m *Model) Leave() {}

// Tally implements view.View.
func (m *Model) Tally() view.Tally {
	return view.Tally{Shown: max(0, m.table.Len()-1), Unit: "%d {finding|findings}", Percent: 100}
}

// Export implements view.View.
func (m *Model) Export() view.Export { return view.Export{Sheet: m.table.Sheet(), Report: true} }

// selected returns the finding under the cursor, or nil on the last row.
func (m *Model) selected() *doctor.Finding {
	r := m.table.Selected()
	if r == nil {
		return nil
	}
	return r.finding
}

type keyMap struct {
	table.KeyMap
	OtherPane key.Binding
}

func (m *Model) keys() keyMap {
	onFinding := m.selected() != nil
	k := keyMap{
		KeyMap:    m.table.Keys("the frames that show it"),
		OtherPane: keys.When(m.report.Focused || m.report.Scrolls(), keys.New("go between the list and the text", "tab", "shift+tab")),
	}
	k.Open = keys.When(onFinding, k.Open)
	k.Copy = keys.When(onFinding, keys.New("copy the finding", "y"))
	return k
}

// ShortHelp implements view.View.
func (m *Model) ShortHelp() []key.Binding {
	k := m.keys()
	var other prose.Format = "scroll text"
	if m.report.Focused {
		other = "list"
	}
	return k.Hints("evidence", keys.Hint(k.OtherPane, other))
}

// FullHelp implements view.View.
func (m *Model) FullHelp() [][]key.Binding {
	k := m.keys()
	return [][]key.Binding{append(k.All(), k.OtherPane)}
}

// Update implements view.View.
func (m *Model) Update(msg tea.Msg) view.Action {
	k := m.keys()
	_, isKey := msg.(tea.KeyMsg)
	switch {
	case keys.Pressed(msg, k.OtherPane):
		m.report.Focused = !m.report.Focused
		return nil
	case keys.Pressed(msg, k.Open):
		return m.showEvidence(m.table.Selected())
	case keys.Pressed(msg, k.Copy):
		return view.Copy{Text: written(m.selected())}
	case m.table.Area().Clicked(msg):
		m.report.Focused = false
	}
	m.report.Update(msg)
	if isKey && m.report.Focused {
		return nil
	}
	return m.table.Update(msg, m.showEvidence)
}

func (m *Model) showEvidence(r *row) view.Action {
	if r.finding == nil {
		return nil
	}
	m.table.Hold()
	action := view.ShowFrames{Filter: r.finding.Filter}
	if len(r.finding.Evidence) > 0 {
		action.Record = r.finding.Evidence[0]
	}
	return action
}

// Refresh implements view.View.
func (m *Model) Refresh(ctx view.Context) view.Action {
	m.ctx = ctx
	from := sourceOf(ctx)
	if from != m.filled {
		m.filled = from
		m.table.SetValues(from.rows())
	}
	const headingAndSpareLine = 2
	above, below := ctx.Area.Top(min(m.table.Len()+headingAndSpareLine, ctx.Area.Height*2/5))
	m.table.Show(above, !m.report.Focused)

	selected := m.table.Selected()
	if selected.id() != m.reported {
		m.reported = selected.id()
		m.report.Rewind()
	}
	const widestProse = 120
	width := min(below.Width-1, widestProse)
	f := selected.finding
	if f != nil {
		title := text.Words(styleOf(f.Severity), "%s: %s", terms.Severity(f.Severity), f.Rule)
		m.report.Show(below, title, text.Render(m.explain(f, width)))
	} else {
		m.report.Show(below, text.Words(text.Bold, "What was checked"), text.Render(m.coverage(width)))
	}
	return nil
}

// View implements view.View.
func (m *Model) View() string { return layout.Stack(m.table.View(), m.report.View()) }
