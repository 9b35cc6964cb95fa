package list

import (
	"cmp"
	"slices"
	"strings"

	"rmqsniff/internal/history/query"
	"rmqsniff/internal/prose"
	"rmqsniff/tui/internal/column"
	"rmqsniff/tui/internal/grid"
	"rmqsniff/tui/internal/text"
	"rmqsniff/tui/internal/view"
)

// SetColumns replaces the columns.
func (m *Model) SetColumns(columns []column.Column) {
	m.chosen = columns
	m.applyColumns()
}

// applyColumns shows the chosen columns, and the one that the list is sorted by.
func (m *Model) applyColumns() {
	columns := slices.Clone(m.chosen)
	sortsBy := func(c column.Column) bool { return c.Order == m.place.order }
	if m.place.order != query.ByTime && !slices.ContainsFunc(columns, sortsBy) {
		added, _ := m.set.Lookup(string(m.place.order)) // an order is a column's
		columns = column.Insert(columns, added)
	}
	m.format = &rowFormat{unit: m.unit, columns: columns, clock: m.ctx.Clock, tone: m.tone}

	var headings []grid.Column
	for _, c := range columns {
		if m.place.order != query.ByTime && sortsBy(c) {
			c.Arrow = "▾"
			c.Rank = grid.TopRank
		}
		if c.Name == column.Time.Name && m.ctx.Clock.CountsSeconds() {
			c.Right = true
		}
		c.Indented = c.Sign != nil
		headings = append(headings, c.Column)
	}
	m.Grid.SetColumns(headings)
	m.Grid.ForgetWidths()
	m.widths = measuring{}
}

// ToggleColumn shows a field as a column, or takes that column away.
func (m *Model) ToggleColumn(name string) view.Action {
	c, err := m.set.Lookup(name)
	if err != nil {
		return view.Notice{Line: text.Failure(err)}
	}
	place := column.Index(m.chosen, c.Name)
	if place < 0 {
		m.SetColumns(column.Insert(m.chosen, c))
		return view.Say(text.Plain, "added the column %s", c.Name)
	}
	if len(m.chosen) == 1 {
		return view.Say(text.Warn, "the last column stays")
	}
	m.SetColumns(slices.Delete(slices.Clone(m.chosen), place, place+1))
	return view.Say(text.Plain, "took away the column %s", c.Name)
}

func (m *Model) completer() func(string) string {
	return column.Completer(m.session, column.Names(m.set.Standard)...)
}

func (m *Model) askForColumns() view.Action {
	var names []string
	for _, c := range m.chosen {
		names = append(names, c.Name)
	}
	accept := func(typed string) (view.Action, error) {
		columns, err := m.set.Parse(cmp.Or(strings.TrimSpace(typed), m.set.Standard))
		if err == nil {
			m.SetColumns(columns)
		}
		return nil, err
	}
	return view.Ask{
		Label:   prose.Sprintf("Columns:"),
		Value:   strings.Join(names, ","),
		Hint:    "any fields, such as message.keys or body.user.id; none gives the standard columns",
		Accept:  accept,
		Tab:     m.completer(),
		TabHint: "complete",
	}
}

// sortByNext goes on to the next of the usual orders, and after the last back to that of time.
func (m *Model) sortByNext() {
	all := append([]query.Order{query.ByTime}, m.orders...)
	m.SetOrder(all[(slices.Index(all, m.place.order)+1)%len(all)])
}

func (m *Model) askForOrder() view.Action {
	accept := func(typed string) (view.Action, error) {
		c, err := m.set.Lookup(cmp.Or(strings.TrimSpace(typed), column.Time.Name))
		if err == nil {
			m.SetOrder(c.Order)
		}
		return nil, err
	}
	return view.Ask{Label: prose.Sprintf("Sort by:"), Hint: "a column or any field", Accept: accept, Tab: m.completer(), TabHint: "complete"}
}
