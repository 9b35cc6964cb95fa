// Package comparison is the view of two rows side by side, field by field.
package comparison

import (
	"slices"
	"strings"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"rmqsniff/internal/filter/field"
	"rmqsniff/internal/history/query"
	cells "rmqsniff/internal/present/table"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/textfmt"
	"rmqsniff/tui/internal/grid"
	"rmqsniff/tui/internal/layout"
	"rmqsniff/tui/internal/table"
	"rmqsniff/tui/internal/text"
	"rmqsniff/tui/internal/view"
)

// absent stands for the value of a field that a row lacks.
const absent prose.Format = "(none)"

const fieldUnit prose.Format = "%d {field|fields}"

// Model is the view.
type Model struct {
	rows    view.Compare
	results *query.Memo[view.Compare, *result]
	// result is nil until it is ready.
	result *result
	table  *table.Model[line]
	// area is the whole view, above the table with its title, and below the selected field's values.
	area, above, below layout.Rect
}

type result struct {
	lines []line
	// isGone says that a row has left the history, and isCut that one has more fields than are compared.
	isGone, isCut bool
}

// New returns the comparison of two rows.
func New(session *query.Session, rows view.Compare) *Model {
	m := &Model{rows: rows}
	m.results = query.NewMemo(session, 0, func(rows view.Compare) *result { return compareRows(session, rows) })
	m.table = table.New(table.Config[line]{
		Columns: m.columns(),
		ID:      func(l *line) string { return l.part + " " + l.field },
		Tone:    func(l *line) textfmt.Tone { return tones[l.verdict] },
	})
	return m
}

var (
	tones = [...]textfmt.Tone{differs: textfmt.Bold, masked: textfmt.Plain, differsAnyway: textfmt.Plain, same: textfmt.Dim}
	signs = [...]string{differs: "!=", masked: "?", differsAnyway: "~", same: "="}
)

func compareRows(session *query.Session, rows view.Compare) *result {
	var both [2]*fields
	for i, row := range rows.Keys {
		var s field.Subject
		var err error
		if rows.Unit == query.Frames {
			s.Record, err = session.Whole().Record(row.Number())
		} else {
			s.Record, s.Partner, err = session.Whole().Exchange(row.Number())
		}
		if err != nil {
			return &result{isGone: true}
		}
		if rows.Unit == query.Messages {
			narrowToMessage(&s, row)
		}
		both[i] = fieldsOf(&s)
	}
	return &result{lines: compare(both[0], both[1]), isCut: both[0].isCut || both[1].isCut}
}

// narrowToMessage leaves of an exchange the frame that carries a message, and the response to a send.
func narrowToMessage(s *field.Subject, row query.Key) {
	if s.Number != row.Number() {
		s.Record, s.Partner = s.Partner, nil
	}
	if row.Index() < len(s.Messages()) {
		s.Index = row.Index()
		s.Message = &s.Messages()[s.Index]
	}
}

func (m *Model) rowName(side int) prose.Text {
	row := m.rows.Keys[side]
	if row.Index() > 0 {
		return prose.Textf("No %s, message %d", row.Number(), row.Index()+1)
	}
	return prose.Textf("No %s", row.Number())
}

func (m *Model) columns() []table.Column[line] {
	const longest = 1 << 10 // a value may be megabytes
	const others = 22       // the other two columns, and the gaps
	fieldWidth := min(max(m.area.Width/4, 20), 44)
	valueWidth := max(12, (m.area.Width-fieldWidth-others)/2)
	value := func(side int) table.Column[line] {
		return table.Column[line]{
			Column: grid.Column{Title: cells.Verbatim(m.rowName(side).String()), Least: valueWidth, Most: valueWidth, Rank: 10},
			Name:   table.NameOf(m.rowName(side).In(prose.English)),
			Cell: func(l *line) cells.Cell {
				if !l.has[side] {
					return cells.Words(absent)
				}
				return cells.String(textfmt.Head(l.values[side], longest))
			},
		}
	}
	return []table.Column[line]{{
		Column: grid.Column{Title: "{#part}In", Least: 8, Most: 10, Rank: 8, Quiet: true},
		Cell:   func(l *line) cells.Cell { return cells.String(l.part) },
	}, {
		Column: grid.Column{Title: "Field", Least: fieldWidth, Most: fieldWidth, Rank: 10},
		Cell:   func(l *line) cells.Cell { return cells.String(l.field) },
	}, value(0), {
		Column:  grid.Column{Least: 2, Most: 2, Rank: 9},
		Picture: true,
		Cell:    func(l *line) cells.Cell { return cells.String(signs[l.verdict]) },
	}, value(1)}
}

func (l *line) shown(side int) string {
	if !l.has[side] {
		return absent.String()
	}
	return l.values[side]
}

// Title implements view.View.
func (m *Model) Title() string { return prose.Sprintf("{#view}Comparison") }

// Leave implements view.View.
func (m *Model) Leave() {}

// Tally implements view.View.
func (m *Model) Tally() view.Tally {
	if m.result == nil {
		return view.Tally{Unit: fieldUnit}
	}
	return view.Tally{Shown: len(m.result.lines), Unit: fieldUnit, Percent: 100}
}

// Export implements view.View.
func (m *Model) Export() view.Export { return view.Export{Sheet: m.table.Sheet()} }

func (m *Model) keys() table.KeyMap { return m.table.Keys("the frames of the two rows") }

// ShortHelp implements view.View.
func (m *Model) ShortHelp() []key.Binding { return m.keys().Hints("frames") }

// FullHelp implements view.View.
func (m *Model) FullHelp() [][]key.Binding { return [][]key.Binding{m.keys().All()} }

// Update implements view.View.
func (m *Model) Update(msg tea.Msg) view.Action {
	return m.table.Update(msg, func(*line) view.Action {
		numbers := []int64{m.rows.Keys[0].Number(), m.rows.Keys[1].Number()}
		return view.ShowFrames{Filter: view.OneOf("frame", numbers)}
	})
}

// Refresh implements view.View.
func (m *Model) Refresh(ctx view.Context) view.Action {
	isResized := ctx.Area.Width != m.area.Width
	m.area = ctx.Area
	if isResized {
		m.table.SetColumns(m.columns())
	}
	m.results.Want(m.rows)
	m.result, _ = m.results.Get(m.rows)
	if m.result != nil {
		m.table.SetValues(m.result.lines)
	}
	m.above, m.below = ctx.Area.Bottom(min(7, ctx.Area.Height/4))
	m.table.Show(m.above.Inside(), true)
	return nil
}

// View implements view.View.
func (m *Model) View() string {
	switch {
	case m.result == nil:
		return layout.Sentences(m.area, text.Dim, prose.Sprintf("Looking…"))
	case m.result.isGone:
		return layout.Sentences(m.area, text.Plain, prose.Sprintf("One of the two rows has left the history."))
	}
	title := layout.Title{Text: text.New(text.Bold, m.summary()), Note: m.table.More(), Focused: true}
	return layout.Stack(layout.Pane(m.above, title, m.table.View()), m.selectedValues())
}

func (m *Model) summary() string {
	var counts [same + 1]int
	for _, l := range m.result.lines {
		counts[l.verdict]++
	}
	summary := prose.Textf("%d {difference|differences} (!=), and %d in times, ids and sizes (~)", counts[differs], counts[differsAnyway])
	if counts[masked] > 0 {
		summary = view.Clauses(summary, prose.Textf("--show-secrets compares what is masked (?)"))
	}
	if m.result.isCut {
		return prose.Sprintf("In the first %d fields: %s", maxFields, summary)
	}
	return summary.String()
}

// selectedValues draws the two values of the selected field, which the table may have to cut.
// Long ones begin shortly before the first place where they differ.
func (m *Model) selectedValues() string {
	selected := m.table.Selected()
	if selected == nil {
		return layout.Lines(m.below)
	}
	inside := m.below.Inside()
	rowsEach := max(1, inside.Height/2)
	skipped := sharedStart(selected.values[0], selected.values[1], inside.Width*rowsEach/3)
	captionWidth := max(text.Width(m.rowName(0).String()), text.Width(m.rowName(1).String())) + 3

	var lines []text.Line
	for side := range selected.values {
		value := textfmt.Head(selected.shown(side)[skipped:], 4*inside.Width*rowsEach)
		if skipped > 0 {
			value = "…" + value
		}
		caption := text.Indented(1, text.Accent, "%s", m.rowName(side)).Fit(captionWidth)
		wrapped := text.Paragraph(caption, text.Plain, strings.ReplaceAll(value, "\n", `\n`), inside.Width)
		lines = slices.Concat(lines, wrapped[:min(len(wrapped), rowsEach)])
	}
	title := layout.Title{Text: text.New(text.Bold, selected.field)}
	return layout.Pane(m.below, title, layout.Lines(inside, lines...))
}

// sharedStart returns how many bytes can be left out of two different texts, so that context bytes stay before their first difference.
func sharedStart(a, b string, context int) int {
	shared := 0
	for shared < min(len(a), len(b)) && a[shared] == b[shared] {
		shared++
	}
	if a == b || shared <= context {
		return 0
	}
	return len(textfmt.Head(a, shared-context))
}
