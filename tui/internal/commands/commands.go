// Package commands is the view of exchanges or frames, with the selected one decoded under the list.
package commands

import (
	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"rmqsniff/internal/history/query"
	"rmqsniff/internal/history/store"
	"rmqsniff/internal/prose"
	"rmqsniff/tui/internal/column"
	"rmqsniff/tui/internal/explorer"
	"rmqsniff/tui/internal/keys"
	"rmqsniff/tui/internal/list"
	"rmqsniff/tui/internal/text"
	"rmqsniff/tui/internal/view"
)

// Model is the view.
type Model struct {
	session  *query.Session
	explorer *explorer.Model
	list     *list.Model
	shallow  *store.Recaller
	ctx      view.Context
	// onlyFrames keeps a row for each frame, in the order of time.
	onlyFrames bool
	selected   selection
}

// selection is what the keys need to know of the row under the cursor.
type selection struct {
	// carrier is the half that carries or names a message, or 0.
	carrier int64
	group   string
}

// New returns the view, with some columns.
func New(session *query.Session, columns []column.Column) *Model {
	return newModel(session, list.Config{
		Unit:    query.Exchanges,
		Set:     Columns,
		Columns: columns,
		Orders:  []query.Order{query.ByLatency, query.BySize},
	})
}

// NewFrames returns a list of frames, whose columns are the caller's to set.
func NewFrames(session *query.Session, columns []column.Column) *Model {
	m := newModel(session, list.Config{Unit: query.Frames, Columns: columns})
	m.onlyFrames = true
	return m
}

func newModel(session *query.Session, config list.Config) *Model {
	e := explorer.New(session, config)
	return &Model{session: session, explorer: e, list: e.List, shallow: session.Recall(store.Shallow)}
}

// SetColumns replaces the columns.
func (m *Model) SetColumns(columns []column.Column) { m.list.SetColumns(columns) }

// SelectedGroup returns the selected row's record, and the group that it names or "".
func (m *Model) SelectedGroup() (number int64, group string) {
	row, _ := m.list.Selected()
	return row.Number(), m.selected.group
}

// Title implements view.View.
func (m *Model) Title() string { return prose.Sprintf("{#view}Commands") }

// Leave implements view.View.
func (m *Model) Leave() { m.explorer.Leave() }

// Tally implements view.View.
func (m *Model) Tally() view.Tally {
	if m.list.Unit() == query.Frames {
		return m.list.Tally("%d {frame|frames}")
	}
	return m.list.Tally("%d {exchange|exchanges}")
}

// Awaits implements view.Loader.
func (m *Model) Awaits(msg tea.KeyMsg) bool { return m.explorer.Awaits(msg) }

// BackHint implements view.Nested.
func (m *Model) BackHint() prose.Format { return m.explorer.BackHint() }

// Back implements view.Nested.
func (m *Model) Back() { m.explorer.Back() }

// InPane reports whether a pane under the list has the keys.
func (m *Model) InPane() bool { return m.explorer.Detail.Focused() }

// Place returns where the user is in the list.
func (m *Model) Place() list.Place { return m.list.Place() }

// Restore comes back to a place in the list.
func (m *Model) Restore(place list.Place) { m.list.Restore(place) }

// Reveal shows the list in the order of time, with the cursor on a record, or with 0 on the first.
func (m *Model) Reveal(number int64) {
	m.explorer.Detail.Blur()
	m.list.SetOrder(query.ByTime)
	m.list.GoTo(number)
}

// Export implements view.View.
func (m *Model) Export() view.Export { return m.explorer.Export() }

type keyMap struct {
	Open, Trace, Unit key.Binding
}

func (m *Model) keys() keyMap {
	onList := m.explorer.OnList()
	return keyMap{
		Open:  keys.When(onList, keys.New("go into the row's detail", "enter")),
		Trace: keys.New("the story of this row's message", "t"),
		Unit:  keys.When(!m.InPane() && !m.onlyFrames, keys.New("a row for each exchange, or for each frame", "v")),
	}
}

// ShortHelp implements view.View.
func (m *Model) ShortHelp() []key.Binding {
	k := m.keys()
	var otherUnit prose.Format = "frames"
	if m.list.Unit() == query.Frames {
		otherUnit = "exchanges"
	}
	hints := m.explorer.Hints(keys.Hint(k.Open, "{#key}open"), keys.When(m.selected.carrier != 0, keys.Hint(k.Trace, "trace")))
	return append(hints, keys.Hint(k.Unit, otherUnit))
}

// FullHelp implements view.View.
func (m *Model) FullHelp() [][]key.Binding {
	k := m.keys()
	return m.explorer.Help(k.Open, k.Trace, k.Unit)
}

// Update implements view.View.
func (m *Model) Update(msg tea.Msg) view.Action {
	k := m.keys()
	switch {
	case keys.Pressed(msg, k.Open):
		m.explorer.Detail.Step(1)
	case keys.Pressed(msg, k.Trace):
		return m.trace()
	case keys.Pressed(msg, k.Unit):
		m.toggleUnit()
	default:
		action, clickedAgain := m.explorer.Update(msg)
		if clickedAgain {
			m.explorer.Detail.Step(1)
		}
		return action
	}
	return nil
}

func (m *Model) toggleUnit() {
	if m.list.Unit() == query.Exchanges {
		m.list.SetUnit(query.Frames)
	} else {
		m.list.SetUnit(query.Exchanges)
	}
}

func (m *Model) trace() view.Action {
	carrier := m.selected.carrier
	if carrier == 0 {
		return view.Say(text.Plain, "this row has no message to trace; sends and deliveries have")
	}
	return view.ShowStory{Message: query.MessageKey(carrier, m.explorer.Detail.Message(carrier))}
}

// Refresh implements view.View.
func (m *Model) Refresh(ctx view.Context) view.Action {
	m.ctx = ctx
	action := m.explorer.Refresh(ctx, m.subjects)
	m.selected = selection{}
	if row, ok := m.list.Selected(); ok {
		m.selected = m.selectionOf(row.Number())
	}
	return action
}

func (m *Model) selectionOf(number int64) selection {
	head, _ := m.session.Head(number)
	partner, _ := m.session.Head(head.Partner)
	request, _, err := m.shallow.Exchange(number)

	selected := selection{}
	if err == nil {
		selected.group = request.Group
	}
	switch {
	case head.Messages > 0:
		selected.carrier = number
	case partner.Messages > 0:
		selected.carrier = head.Partner
	case err == nil && request.HasRequest() && request.Op.Action.NamesMessage():
		selected.carrier = request.Number
	}
	return selected
}

// View implements view.View.
func (m *Model) View() string { return m.explorer.View("records") }
