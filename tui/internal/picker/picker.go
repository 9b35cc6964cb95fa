// Package picker ticks request codes on and off. The ticks are the codes at the start of the filter, which it rewrites.
package picker

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"rmqsniff/internal/filter"
	"rmqsniff/internal/history/query"
	cells "rmqsniff/internal/present/table"
	"rmqsniff/internal/prose"
	"rmqsniff/tui/internal/grid"
	"rmqsniff/tui/internal/input"
	"rmqsniff/tui/internal/keys"
	"rmqsniff/tui/internal/layout"
	"rmqsniff/tui/internal/table"
	"rmqsniff/tui/internal/text"
	"rmqsniff/tui/internal/view"
)

// Outcome is what a message did to the picker.
type Outcome uint8

// The outcomes.
const (
	StillOpen Outcome = iota
	Done
	Cancelled
)

// Model is the picker.
type Model struct {
	session *query.Session
	codes   view.Watch[query.Scope, []query.Code]
	table   *table.Model[row]
	area    layout.Rect
	// before is the filter from before the picker was opened, and filter what it has become.
	before, filter string
	// typed narrows the codes to those whose number or name has it.
	typed input.Model
}

type row struct {
	query.Code
	ticked bool
	// peak is the largest count of any code.
	peak int64
}

// New returns a picker that starts from a filter.
func New(session *query.Session, filter string) *Model {
	return &Model{
		session: session,
		before:  filter,
		filter:  filter,
		typed:   input.New(""),
		table: table.New(table.Config[row]{
			Columns: columns(),
			ID:      func(r *row) string { return strconv.Itoa(int(r.Number)) },
		}),
	}
}

func columns() []table.Column[row] {
	const barWidth = 20
	return []table.Column[row]{{
		Column: grid.Column{Least: 3, Most: 3, Rank: 5},
		Cell: func(r *row) cells.Cell {
			if r.ticked {
				return cells.String("[x]")
			}
			return cells.String("[ ]")
		},
	}, {
		Column: grid.Column{Title: "Code", Least: 6, Most: 11, Rank: 5, Right: true},
		Cell:   func(r *row) cells.Cell { return table.Number(int64(r.Number)) },
	}, {
		Column: grid.Column{Title: "Request", Least: 20, Most: 50, Rank: 4},
		Cell:   func(r *row) cells.Cell { return cells.String(cmp.Or(r.Name, prose.Sprintf("unknown"))) },
	}, {
		Column: grid.Column{Title: "Count", Least: 11, Most: 11, Rank: 3, Right: true},
		Cell:   func(r *row) cells.Cell { return cells.Int(r.Count) },
	}, {
		Column: grid.Column{Title: "Errors", Least: 11, Most: 11, Rank: 2, Right: true},
		Cell: func(r *row) cells.Cell {
			if r.Errors == 0 {
				return cells.Cell{}
			}
			return cells.Int(r.Errors)
		},
	}, {
		Column: grid.Column{Least: 10, Most: barWidth, Rank: 1, Quiet: true},
		Cell:   func(r *row) cells.Cell { return cells.String(cells.Bar(r.Count, r.peak, barWidth)) },
	}}
}

// Filter returns the filter as the ticks have made it.
func (m *Model) Filter() string { return m.filter }

// Close stops the counting.
func (m *Model) Close() { m.codes.Stop() }

type keyMap struct {
	Tick, Invert   key.Binding
	OnlyThis, Done key.Binding
	Cancel         key.Binding
}

func (m *Model) keys() keyMap {
	ticked, _ := filter.CutCodes(m.filter)
	hasRows := m.table.Len() > 0
	untouched := hasRows && len(ticked) == 0 && m.filter == m.before
	return keyMap{
		Tick:     keys.When(hasRows, keys.New("tick", " ")),
		Invert:   keys.When(hasRows, keys.New("invert", "!")),
		OnlyThis: keys.When(untouched, keys.New("only this", "enter")),
		Done:     keys.New("done", "enter"),
		Cancel:   keys.New("cancel", "esc"),
	}
}

// ShortHelp lists the keys for the footer.
func (m *Model) ShortHelp() []key.Binding {
	k := m.keys()
	done := keys.When(!k.OnlyThis.Enabled(), keys.Hint(k.Done, "done"))
	return []key.Binding{keys.Hint(k.Tick, "tick"), k.Invert, k.OnlyThis, done, k.Cancel}
}

// Awaits reports whether a key needs codes that have not been found yet.
func (m *Model) Awaits(msg tea.KeyMsg) bool {
	k := m.keys()
	needsAll := m.table.Len() == 0 || keys.Among(msg, k.Invert)
	return needsAll && m.codes.Loading() && !key.Matches(msg, k.Cancel)
}

// Update takes keys and the mouse.
func (m *Model) Update(msg tea.Msg) Outcome {
	k := m.keys()
	switch {
	case keys.Pressed(msg, k.Tick):
		m.toggle(m.table.Selected())
	case keys.Pressed(msg, k.Invert):
		m.invert()
	case keys.Pressed(msg, k.OnlyThis):
		m.toggle(m.table.Selected())
		return Done
	case keys.Pressed(msg, k.Done):
		return Done
	case keys.Pressed(msg, k.Cancel):
		m.filter = m.before
		return Cancelled
	case isTyping(msg):
		m.typed.Update(msg.(tea.KeyMsg))
		m.table.Rewind()
	default:
		m.table.Update(msg, m.toggle)
	}
	return StillOpen
}

func (m *Model) toggle(r *row) view.Action {
	ticked, rest := filter.CutCodes(m.filter)
	if r.ticked {
		ticked = slices.DeleteFunc(ticked, func(code int32) bool { return code == r.Number })
	} else {
		ticked = append(ticked, r.Number)
	}
	m.filter = filter.WithCodes(ticked, rest)
	return nil
}

// invert ticks the codes that are not ticked, which is how one hides a few.
func (m *Model) invert() {
	ticked, rest := filter.CutCodes(m.filter)
	var others []int32
	for _, code := range m.codes.Value {
		if !slices.Contains(ticked, code.Number) {
			others = append(others, code.Number)
		}
	}
	m.filter = filter.WithCodes(others, rest)
}

// Refresh takes the latest counts, puts the picker at the bottom of an area, and returns what is left of that.
func (m *Model) Refresh(scope query.Scope, area layout.Rect) (rest layout.Rect) {
	scope.Filter = nil // the codes that the filter hides are the ones to be ticked
	m.codes.Ask(scope, m.session.Codes)

	ticked, _ := filter.CutCodes(m.filter)
	var rows []row
	for _, code := range m.codes.Value {
		if m.isWanted(code) {
			rows = append(rows, row{Code: code, ticked: slices.Contains(ticked, code.Number), peak: m.codes.Value[0].Count})
		}
	}
	m.table.SetValues(rows)

	const titleAndHeading = 2
	rest, m.area = area.Bottom(min(max(len(m.codes.Value), 1)+titleAndHeading, area.Height*2/3))
	m.table.Show(m.area.Inside(), true)
	return rest
}

// View draws the picker.
func (m *Model) View() string {
	narrowing := text.Words(text.Dim, "type to narrow them")
	if m.typed.Value() != "" {
		narrowing = m.typed.Line(m.area.Width / 3)
	}
	title := layout.Title{Text: text.Join(text.Words(text.Bold, "Request codes in this capture"), text.Blank(2), narrowing), Note: m.table.More(), Focused: true}
	return layout.Pane(m.area, title, m.table.View())
}

func isTyping(msg tea.Msg) bool {
	pressed, isKey := msg.(tea.KeyMsg)
	return isKey && slices.Contains([]tea.KeyType{tea.KeyRunes, tea.KeyBackspace, tea.KeyCtrlH, tea.KeyCtrlU}, pressed.Type)
}

func (m *Model) isWanted(code query.Code) bool {
	typed := strings.ToLower(m.typed.Value())
	return strings.HasPrefix(strconv.Itoa(int(code.Number)), typed) || strings.Contains(strings.ToLower(code.Name), typed)
}
