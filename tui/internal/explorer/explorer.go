// Package explorer is a list with its timeline above it and the detail of its selected row
// below it. It shares the screen and the keys among the three, for every view that is a list.
package explorer

import (
	"rmqsniff/internal/history/query"
	"rmqsniff/internal/prose"
	"rmqsniff/tui/internal/detail"
	"rmqsniff/tui/internal/layout"
	"rmqsniff/tui/internal/list"
	"rmqsniff/tui/internal/text"
	"rmqsniff/tui/internal/timeline"
	"rmqsniff/tui/internal/tree"
	"rmqsniff/tui/internal/view"
)

// Model is the list and what surrounds it.
type Model struct {
	List   *list.Model
	Detail *detail.Model
	// Enlarged gives the list the room of the panes, while it has the keys.
	Enlarged bool

	session  *query.Session
	timeline *timeline.Model
	ctx      view.Context
	// below is the area under the list.
	below layout.Rect
}

// New returns an explorer.
func New(session *query.Session, config list.Config) *Model {
	return &Model{
		List:     list.New(session, config),
		Detail:   detail.New(session),
		session:  session,
		timeline: timeline.New(session),
	}
}

// OnList reports whether there are rows, and the list has the keys.
func (m *Model) OnList() bool { return !m.List.Empty() && !m.Detail.Focused() }

func (m *Model) showsPanes() bool { return !m.Enlarged || m.Detail.Focused() }

// Export says what saving can write: the body under the cursor, or else the list.
func (m *Model) Export() view.Export {
	export := m.List.Export()
	export.Body = m.Detail.Body()
	return export
}

// Leave stops the work that nobody would see, and frees what it has decoded.
func (m *Model) Leave() {
	m.List.Leave()
	m.timeline.Leave()
	m.Detail.Release()
}

// Refresh lays the explorer out and takes the latest rows. subjects gives what the panes show for a row.
func (m *Model) Refresh(ctx view.Context, subjects func(query.Key) []tree.Subject) view.Action {
	m.ctx = ctx
	if m.Detail.Focused() {
		m.List.StopFollowing()
	}
	chartArea, listArea := m.split()
	m.List.Grid.Blurred = ctx.Blurred || m.Detail.Focused()
	action := m.List.Refresh(ctx, listArea)

	selected, ok := m.List.Selected()
	switch {
	case !ok:
		m.Detail.Blur()
		m.List.Grid.Blurred = ctx.Blurred
	case m.showsPanes():
		m.Detail.Show(m.below, selected.Number(), subjects(selected)...)
	default:
		m.Detail.Hide(selected.Number(), subjects(selected)...)
	}
	m.timeline.Refresh(ctx, chartArea, m.List)
	return action
}

func (m *Model) split() (chartArea, listArea layout.Rect) {
	const wholeTextRows = 3
	chartRows := timeline.Height(m.ctx.Area)
	if m.Detail.NeedsRoom(m.ctx.Area) {
		chartRows = 0
	}
	chartArea, rest := m.ctx.Area.Top(chartRows)
	if m.showsPanes() {
		listArea, m.below = m.Detail.Split(rest)
	} else {
		listArea, m.below = rest.Bottom(min(wholeTextRows, rest.Height/4))
	}
	return chartArea, listArea
}

// View draws the explorer. rows names the rows, in case there are none.
func (m *Model) View(rows prose.Format) string {
	if m.List.Empty() {
		return m.ctx.Empty(m.ctx.Area, rows, m.List.Done())
	}
	if m.showsPanes() {
		return layout.Stack(m.timeline.View(), m.List.Grid.View(), m.Detail.View())
	}
	return layout.Stack(m.timeline.View(), m.List.Grid.View(), m.wholeText())
}

// wholeText draws the last cell of the selected row, which the list may have to cut.
func (m *Model) wholeText() string {
	cells := m.List.Grid.Selected().Cells
	if len(cells) == 0 {
		return layout.Lines(m.below)
	}
	lines := text.Paragraph(text.Blank(3), text.Plain, cells[len(cells)-1], m.below.Width)
	selected, _ := m.List.Selected()
	title := layout.Title{Text: text.Words(text.Bold, "Row %s", selected.Number())}
	return layout.Pane(m.below, title, layout.Lines(m.below.Inside(), lines...))
}
