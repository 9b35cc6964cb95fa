package browser

import (
	"slices"

	"rmqsniff/internal/filter"
	"rmqsniff/internal/history/query"
	"rmqsniff/internal/prose"
	"rmqsniff/tui/internal/accounts"
	"rmqsniff/tui/internal/comparison"
	"rmqsniff/tui/internal/keys"
	"rmqsniff/tui/internal/list"
	"rmqsniff/tui/internal/story"
	"rmqsniff/tui/internal/view"
)

// place is where a jump came from, and where Esc leads back to.
type place struct {
	view   view.View
	filter string
	span   query.Range
	// inCommands is where the user was in the list of commands.
	inCommands list.Place
	// lent is the filter that the jump put in place of the user's, if it did.
	lent string
}

// visit goes to a view, in such a way that Esc leads back.
func (m *Model) visit(to view.View) {
	m.trail = append(m.trail, place{view: m.current, filter: m.bar.Text(), span: m.span, inCommands: m.commands.Place()})
	m.current = to
}

// narrow visits a view with more added to the user's filter.
func (m *Model) narrow(to view.View, by string) {
	m.visit(to)
	m.setFilter(filter.And(m.bar.Text(), by))
}

// lend visits a view with a filter in place of the user's. That filter ends when the user goes to another tab.
func (m *Model) lend(to view.View, expression string) {
	m.visit(to)
	m.setFilter(expression)
	m.trail[len(m.trail)-1].lent = m.bar.Text()
}

// back undoes the latest visit.
func (m *Model) back() {
	last := m.trail[len(m.trail)-1]
	m.trail = m.trail[:len(m.trail)-1]
	m.current = last.view
	m.setFilter(last.filter)
	m.span = last.span
	m.commands.Restore(last.inCommands)
}

// step is what Esc does at the moment. The zero value is for where it does nothing.
type step struct {
	// hint says it in a word or two.
	hint prose.Format
	take func()
	// isInside says that the user is inside something, or came by a jump. Then q takes this step too, and does not quit.
	isInside bool
}

// wayBack closes what is open within the view, or else undoes a visit, or else clears the filter or the range,
// or else goes back to the start screen.
func (m *Model) wayBack() step {
	nested, isNested := m.current.(view.Nested)
	switch {
	case isNested && nested.BackHint() != "":
		return step{hint: nested.BackHint(), take: nested.Back, isInside: true}
	case len(m.trail) > 0:
		return step{hint: "back", take: m.back, isInside: true}
	case m.bar.Text() != "" && m.filterApplies():
		return step{hint: "unfilter", take: func() { m.setFilter("") }}
	case m.span != query.Range{}:
		return step{hint: "whole time", take: func() { m.span = query.Range{} }}
	case m.options.FromStart:
		return step{hint: "sources", take: func() { m.leave(view.Exit{ToStart: true}) }}
	}
	return step{}
}

func (m *Model) backOrQuit() {
	way := m.wayBack()
	if way.isInside {
		way.take()
	} else {
		m.leave(view.Exit{})
	}
}

// leave ends the browser. It asks first if that would discard a capture that exists nowhere else.
func (m *Model) leave(exit view.Exit) {
	status := m.ctx.Status
	if !m.session.Source.Streaming() || status.Records == 0 {
		m.do(exit)
		return
	}
	m.do(view.Confirm{
		Question: prose.Sprintf("Discard this live capture of %d {frame|frames}?", status.Frames),
		Answers: []view.Answer{
			{Key: keys.New("discard", "y", "Y"), Do: func() view.Action { return exit }},
			{Key: keys.New("save it first", "w"), Do: func() view.Action { return view.SaveAll{} }},
			{Key: keys.New("stay", "n", "N"), Do: func() view.Action { return nil }},
		},
	})
}

// switchTo goes to a tab. It first undoes the jumps that began there, and those whose filter would mean nothing there.
// The filter that the user made and the range stay.
func (m *Model) switchTo(tab view.View) {
	if tab == m.commands && m.isOnTab() { // every filter means something there, so no jump is undone
		m.current = tab
	}
	span := m.span
	for m.current != tab && len(m.trail) > 0 {
		lent := m.trail[len(m.trail)-1].lent
		filterIsLent := lent != "" && lent == m.bar.Text()
		cameFromTab := slices.ContainsFunc(m.trail, func(p place) bool { return p.view == tab })
		if m.isOnTab() && !filterIsLent && !cameFromTab {
			break
		}
		m.back()
	}
	m.span = span
	m.current = tab
}

func (m *Model) isOnTab() bool { return slices.Contains(m.tabs, m.current) }

// filterApplies reports whether the view obeys the filter. Findings, the audit, stories and comparisons do not.
func (m *Model) filterApplies() bool {
	switch m.current.(type) {
	case *story.Model, *comparison.Model, *accounts.Model:
		return false
	}
	return m.current != m.findings
}

// goWhereFilterApplies visits the commands, unless the view obeys the filter.
func (m *Model) goWhereFilterApplies() {
	m.cancelGoesBack = !m.filterApplies()
	if m.cancelGoesBack {
		m.visit(m.commands)
	}
}
