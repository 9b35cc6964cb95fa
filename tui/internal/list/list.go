// Package list shows rows of the history in a grid. Its selection is a record and not a
// place, so it stays put as rows come and go, and outlasts a filter that hides it.
package list

import (
	"maps"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"rmqsniff/capture"
	"rmqsniff/internal/history/query"
	"rmqsniff/internal/history/store"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/textfmt"
	"rmqsniff/tui/internal/column"
	"rmqsniff/tui/internal/grid"
	"rmqsniff/tui/internal/layout"
	"rmqsniff/tui/internal/view"
)

// Model is the list.
type Model struct {
	Grid grid.Model

	session *query.Session
	ctx     view.Context
	rows    view.Watch[query.Listing, query.Rows]
	unit    query.Unit
	place   Place
	// centres asks for the selection to be brought to the middle, once it is among the rows.
	centres bool
	search  search
	marks   []query.Key // at most two, the older first

	set    column.Set
	orders []query.Order
	// chosen is the columns that the user asked for. format adds the one that the list is sorted by.
	chosen []column.Column
	format *rowFormat
	// deep makes the cells that need a frame's bytes, and shallow reads the records for all others.
	deep    *query.Memo[rowVersion, deepCells]
	shallow *store.Recaller
	widths  measuring
	// servers is made from the report in ctx.
	servers column.ServerLabels
	// tone, if set, says how much attention a row deserves, from its frame's bytes.
	tone func(*column.Row) textfmt.Tone
}

// Config says what a list shows.
type Config struct {
	Unit query.Unit
	// Set is the columns that are built in, and Columns those to start with.
	Set     column.Set
	Columns []column.Column
	// Orders are those that one key goes through, after that of time.
	Orders []query.Order
	// Tone, if set, may raise the tone of a row above that of its exchange. It is given a row with its bytes.
	Tone func(*column.Row) textfmt.Tone
}

// Place is where the user is in a list.
type Place struct {
	order query.Order
	// wanted is the row to select, or 0 for the first.
	wanted query.Key
	// follows keeps the cursor on the newest row.
	follows bool
}

// New returns a list.
func New(session *query.Session, config Config) *Model {
	const spareRows = 1000
	reader := &rowReader{recall: session.Whole()}
	m := &Model{
		session: session,
		unit:    config.Unit,
		place:   Place{follows: session.Source.Streaming()},
		set:     config.Set,
		orders:  config.Orders,
		chosen:  config.Columns,
		tone:    config.Tone,
		deep:    query.NewMemo(session, spareRows, reader.deepCells),
		shallow: session.Recall(store.Shallow),
	}
	m.applyColumns()
	return m
}

// Place returns where the user is, to come back to.
func (m *Model) Place() Place { return m.place }

// Restore comes back to a place.
func (m *Model) Restore(place Place) {
	newOrder := place.order != m.place.order
	m.place = place
	m.centres = true
	if newOrder {
		m.applyColumns()
	}
}

// Unit returns what a row stands for.
func (m *Model) Unit() query.Unit { return m.unit }

// SetUnit changes what a row stands for, and stays with the selected record.
func (m *Model) SetUnit(unit query.Unit) {
	selected, _ := m.Selected()
	m.unit = unit
	m.applyColumns()
	if !m.place.follows {
		m.GoTo(selected.Number())
	}
}

// SetOrder changes the order. In that of time the selection stays; in another the first row is selected.
func (m *Model) SetOrder(order query.Order) {
	if order != m.place.order {
		m.place.order = order
		m.applyColumns()
	}
	if order == query.ByTime {
		m.centres = true
		return
	}
	m.place.wanted = 0
	m.place.follows = false
}

func (m *Model) listing() query.Listing {
	return query.Listing{Scope: m.ctx.Scope, Unit: m.unit, Order: m.place.order}
}

// Empty reports whether there are no rows.
func (m *Model) Empty() bool { return len(m.rows.Value.Keys) == 0 }

// Done reports whether all rows have been found.
func (m *Model) Done() bool { return m.rows.Done() }

// Tally counts the rows.
func (m *Model) Tally(unit prose.Format) view.Tally {
	rows := m.rows.Value
	return view.Tally{Shown: len(rows.Keys), Of: rows.Of, Unit: unit, Percent: m.rows.Percent}
}

// Selected returns the row under the cursor.
func (m *Model) Selected() (key query.Key, ok bool) {
	at := m.Grid.Cursor.At()
	if at >= len(m.rows.Value.Keys) {
		return 0, false
	}
	return m.rows.Value.Keys[at], true
}

// Hold stops following, so that the selected row can be read.
func (m *Model) Hold() {
	if key, ok := m.Selected(); ok {
		m.place.wanted = key
		m.place.follows = false
	}
}

// GoTo selects the row that shows a record, or with 0 the first.
func (m *Model) GoTo(number int64) { m.Select(m.session.RowOf(number, m.unit)) }

// Select selects a row, or the next in time if it is not in the list.
func (m *Model) Select(key query.Key) {
	m.place.wanted = key
	m.place.follows = false
	m.centres = true
}

// Step moves the cursor by so many rows.
func (m *Model) Step(rows int) {
	m.Grid.Cursor.MoveTo(m.Grid.Cursor.At() + rows)
	m.moved()
}

// moved notes where the user has put the cursor. On the last row of a live list it follows the newest.
func (m *Model) moved() {
	onLastRow := m.Grid.Cursor.At() == m.Grid.Cursor.Count()-1
	m.place.wanted, _ = m.Selected()
	m.place.follows = onLastRow && m.ctx.Live && m.place.order == query.ByTime
	m.centres = false
	m.widths.scrolled = true
}

// Update takes keys and the mouse. It reports whether the selected row was clicked again.
func (m *Model) Update(msg tea.Msg) (action view.Action, clickedAgain bool) {
	clicked := m.Grid.HeadingClicked(msg)
	if clicked >= 0 {
		m.SetOrder(m.format.columns[clicked].Order)
		return nil, false
	}
	event := m.Grid.Update(msg)
	if event != grid.Ignored {
		m.moved()
		return nil, event == grid.ClickedAgain
	}
	if pressed, isKey := msg.(tea.KeyMsg); isKey {
		return m.press(pressed), false
	}
	return nil, false
}

// Refresh takes the latest rows, puts the list in area, and makes the rows in view.
func (m *Model) Refresh(ctx view.Context, area layout.Rect) view.Action {
	if ctx.Diagnosis != m.ctx.Diagnosis {
		m.relabel(column.LabelServers(ctx.Diagnosis.Overview.Servers))
	}
	m.ctx = ctx
	action := m.collectSearch()

	listing := m.listing()
	if ctx.Clock != m.format.clock {
		m.applyColumns()
	}
	if m.rows.Question() != listing {
		m.widths = measuring{}
	}
	m.rows.Ask(listing, m.session.List)
	m.placeCursor(area)
	m.load()
	return action
}

func (m *Model) relabel(servers column.ServerLabels) {
	if !maps.Equal(servers, m.servers) {
		m.servers = servers
		m.Grid.ForgetWidths()
		m.widths = measuring{}
	}
}

func (m *Model) placeCursor(area layout.Rect) {
	rows := m.rows.Value
	last := len(rows.Keys) - 1
	at, found := rows.Find(m.place.wanted, m.Grid.Cursor.At())
	if m.place.follows {
		at = last
	} else if m.place.wanted == 0 {
		at = m.opening(rows.Keys)
	}
	m.Grid.Cursor.Follow(max(0, min(at, last)))
	if m.place.wanted == 0 && !m.place.follows {
		m.Grid.Cursor.Centre(0) // at the top
	}
	if m.centres && found {
		m.Grid.Cursor.Centre(area.Inside().Height)
	}
	if m.rows.Done() {
		m.centres = false
	}
	m.Grid.Resize(area, len(rows.Keys))

	selected, _ := m.Selected()
	m.session.SkipWaitIfLarge(slices.Concat(m.visible(), []query.Key{selected})...)
}

// visible returns the rows in view.
func (m *Model) visible() []query.Key {
	top, end := m.Grid.Cursor.Window()
	return m.rows.Value.Keys[top:end]
}

// Charting returns the question for the timeline of the rows.
func (m *Model) Charting(slots int) query.Charting {
	return query.Charting{List: m.rows.Job(), Listing: m.rows.Question(), Slots: slots}
}

// SelectedTime returns the time of the row under the cursor, or 0.
func (m *Model) SelectedTime() capture.Time {
	selected, _ := m.Selected()
	head, _ := m.session.Head(selected.Number())
	return head.Time
}

// Leave stops the work that nobody would see. A finished list in the order of time
// goes on keeping up, which costs little.
func (m *Model) Leave() {
	m.rows.Leave(m.place.order != query.ByTime && m.ctx.Growing())
	m.search.stop()
}

// StopFollowing holds the selected row, if the cursor is following the newest.
func (m *Model) StopFollowing() {
	if m.place.follows {
		m.Hold()
	}
}
