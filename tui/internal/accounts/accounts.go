// Package accounts is the view of the audit: the promises, the books and the events, one table at a time.
package accounts

import (
	"slices"
	"strconv"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"rmqsniff/internal/history/query"
	"rmqsniff/internal/insight/audit"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/prose"
	"rmqsniff/tui/internal/keys"
	"rmqsniff/tui/internal/layout"
	"rmqsniff/tui/internal/table"
	"rmqsniff/tui/internal/text"
	"rmqsniff/tui/internal/view"
)

// source is all that the rows are made from.
type source struct {
	report   *doctor.Report
	promises []audit.Row
	clock    view.Clock
}

// part is one of the tables.
type part struct {
	title string
	// unit counts the rows, and name is what the footer calls them. leadsTo is what Enter shows.
	unit, name, leadsTo prose.Format
	// ifEmpty stands in place of a table without rows.
	ifEmpty prose.Format
	rows    func(source) []row
	table   *table.Model[row]
}

// Model is the view.
type Model struct {
	session *query.Session
	from    source
	parts   []*part
	current int
	// subjects is the table of one promise, while that is open.
	subjects *part
	// strip has the titles of the parts, and below the whole text of the selected row.
	strip, below layout.Rect
	explanation  []text.Line
}

// New returns the view.
func New(session *query.Session) *Model {
	return &Model{session: session, parts: []*part{promisesPart(), booksPart(), eventsPart()}}
}

func (m *Model) shown() *part {
	if m.subjects != nil {
		return m.subjects
	}
	return m.parts[m.current]
}

// Title implements view.View.
func (m *Model) Title() string { return prose.Sprintf("{#view}Audit") }

// Leave implements view.View. The audit works whatever is shown.
func (m *Model) Leave() {}

// Tally implements view.View.
func (m *Model) Tally() view.Tally {
	return view.Tally{Shown: m.shown().table.Len(), Unit: m.shown().unit, Percent: 100}
}

// Export implements view.View.
func (m *Model) Export() view.Export { return view.Export{Sheet: m.shown().table.Sheet()} }

// BackHint implements view.Nested.
func (m *Model) BackHint() prose.Format {
	if m.subjects != nil {
		return "{#level}up"
	}
	return ""
}

// Back implements view.Nested.
func (m *Model) Back() { m.subjects = nil }

type keyMap struct {
	table.KeyMap
	NextPart, PreviousPart, NextTrouble key.Binding
}

func (m *Model) keys() keyMap {
	rows := m.shown().table
	return keyMap{
		KeyMap:       rows.Keys("go down: to a promise's subjects, then to frames"),
		NextPart:     keys.New("the next table", "tab"),
		PreviousPart: keys.New("the table before", "shift+tab"),
		NextTrouble:  keys.When(rows.Len() > 0, keys.New("the next row with an error or a warning", "e")),
	}
}

// ShortHelp implements view.View.
func (m *Model) ShortHelp() []key.Binding {
	k := m.keys()
	next := m.parts[(m.current+1)%len(m.parts)]
	return k.Hints(m.shown().leadsTo, keys.Hint(k.NextPart, next.name), keys.Hint(k.NextTrouble, "next trouble"))
}

// FullHelp implements view.View.
func (m *Model) FullHelp() [][]key.Binding {
	k := m.keys()
	return [][]key.Binding{append(k.All(), k.NextPart, k.NextTrouble)}
}

// Update implements view.View.
func (m *Model) Update(msg tea.Msg) view.Action {
	k := m.keys()
	switch {
	case keys.Pressed(msg, k.NextPart):
		m.turnTo(m.current + 1)
	case keys.Pressed(msg, k.PreviousPart):
		m.turnTo(m.current + len(m.parts) - 1)
	case keys.Pressed(msg, k.NextTrouble):
		return m.shown().table.SelectNextTrouble()
	case m.strip.Clicked(msg):
		m.clickTitle(msg.(tea.MouseMsg).X - m.strip.X)
	default:
		return m.shown().table.Update(msg, m.open)
	}
	return nil
}

func (m *Model) turnTo(place int) {
	m.current = place % len(m.parts)
	m.subjects = nil
}

func (m *Model) clickTitle(x int) {
	for i, title := range m.titles() {
		if x >= 0 && x < title.Width() {
			m.turnTo(i)
		}
		x -= title.Width()
	}
}

func (m *Model) open(r *row) view.Action {
	m.shown().table.Hold()
	if r.promise == audit.NoPromise {
		return r.frames
	}
	m.subjects = subjectsPart(r.promise)
	m.subjects.table.SetValues(m.subjects.rows(m.from))
	return nil
}

// Refresh implements view.View.
func (m *Model) Refresh(ctx view.Context) view.Action {
	if ctx.Diagnosis != m.from.report {
		m.fill(source{report: ctx.Diagnosis, promises: m.session.Promises(), clock: ctx.Clock})
	} else if ctx.Clock != m.from.clock {
		m.fill(source{report: m.from.report, promises: m.from.promises, clock: ctx.Clock})
	}
	rows := m.shown().table
	m.explanation = nil
	if selected := rows.Selected(); selected != nil {
		for _, paragraph := range selected.text {
			m.explanation = append(m.explanation, text.Paragraph(text.Blank(3), text.Plain, paragraph, ctx.Area.Width-1)...)
		}
	}
	var area layout.Rect
	m.strip, area = ctx.Area.Top(1)
	const headingAndSpareLine = 2
	area, m.below = area.Top(min(rows.Len()+headingAndSpareLine, area.Height*3/5))
	rows.Show(area, true)
	return nil
}

func (m *Model) fill(from source) {
	m.from = from
	for _, p := range append(slices.Clone(m.parts), m.subjects) {
		if p != nil {
			p.table.SetValues(p.rows(from))
		}
	}
}

func (m *Model) titles() []text.Line {
	var titles []text.Line
	for i, p := range m.parts {
		words := p.title + " (" + strconv.Itoa(p.table.Len()) + ")"
		style := text.Dim
		if i == m.current {
			words = m.shown().title + " (" + strconv.Itoa(m.shown().table.Len()) + ")"
			style = text.Accent | text.Bold | text.Underline
		}
		titles = append(titles, text.Join(text.Blank(3), text.New(style, words)))
	}
	return titles
}

// View implements view.View.
func (m *Model) View() string {
	p := m.shown()
	strip := text.Spread(text.Join(m.titles()...), text.New(text.Dim, p.table.More()+" "), m.strip.Width)
	if p.table.Len() == 0 {
		return layout.Stack(layout.Lines(m.strip, strip), layout.Lines(p.table.Area(), nil, text.Indented(3, text.Dim, p.ifEmpty)), layout.Lines(m.below))
	}
	title := layout.Title{Text: text.New(text.Bold, p.table.Selected().title)}
	return layout.Stack(layout.Lines(m.strip, strip), p.table.View(), layout.Pane(m.below, title, layout.Lines(m.below.Inside(), m.explanation...)))
}
