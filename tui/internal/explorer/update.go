package explorer

import (
	"slices"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"rmqsniff/internal/history/store"
	"rmqsniff/internal/prose"
	"rmqsniff/tui/internal/keys"
	"rmqsniff/tui/internal/view"
)

type keyMap struct {
	Follow, Ladder       key.Binding
	Enlarge              key.Binding
	NextRow, PreviousRow key.Binding
}

func (m *Model) keys() keyMap {
	inPane := m.Detail.Focused()
	return keyMap{
		Follow:      keys.When(m.OnList(), keys.New("follow the row's connection", "F")),
		Ladder:      keys.When(m.OnList(), keys.New("the ladder of the row's connection, then of its group", "L")),
		Enlarge:     keys.When(m.OnList(), keys.New("enlarge the list, with the row's whole text under it", "z")),
		NextRow:     keys.When(inPane, keys.New("the next row of the list", "J")),
		PreviousRow: keys.When(inPane, keys.New("the row before", "K")),
	}
}

// Hints lists the keys for the footer, with a view's own first.
func (m *Model) Hints(own ...key.Binding) []key.Binding {
	k := m.keys()
	chart := m.timeline.Keys()
	onList := m.OnList()
	endRange := keys.When(onList && m.timeline.Choosing(), keys.Hint(chart.Range, "end range"))
	along := keys.When(onList && m.timeline.Choosing(), keys.Hint(chart.Later, "later"))
	return slices.Concat(
		[]key.Binding{endRange, along},
		m.Detail.Hints(),
		own,
		m.List.Keys().Hints(
			keys.When(onList, keys.Hint(chart.NextPeak, "peak")),
			keys.Hint(k.Follow, "follow"),
			keys.When(onList && !m.timeline.Choosing(), keys.Hint(chart.Range, "range")),
			keys.When(onList, keys.Hint(chart.Measure, "plot")),
			keys.Hint(k.Ladder, "ladder"),
		),
	)
}

// Help lists the keys for the help page: those of the list with a view's own first, of the timeline, and of the panes.
func (m *Model) Help(own ...key.Binding) [][]key.Binding {
	k := m.keys()
	return [][]key.Binding{
		slices.Concat(own, []key.Binding{k.Follow, k.Ladder, k.Enlarge}, m.List.Keys().All()),
		m.timeline.Keys().Help(),
		append(m.Detail.AllKeys(), keys.Pair(k.NextRow, k.PreviousRow, "the next row of the list, or the one before")),
	}
}

// BackHint implements view.Nested.
func (m *Model) BackHint() prose.Format {
	switch {
	case m.List.Empty():
		return ""
	case m.timeline.Choosing():
		return "no range"
	}
	return m.Detail.BackHint()
}

// Back implements view.Nested.
func (m *Model) Back() {
	if m.timeline.Choosing() {
		m.timeline.CancelRange()
	} else {
		m.Detail.Back()
	}
}

// Awaits implements view.Loader.
func (m *Model) Awaits(msg tea.KeyMsg) bool {
	k := m.keys()
	needsPane := !key.Matches(msg, k.NextRow, k.PreviousRow)
	return m.List.Searching() || needsPane && m.Detail.Loading() || m.OnList() && m.timeline.Awaits(msg)
}

// Update takes keys and the mouse. It reports whether the selected row was clicked again.
func (m *Model) Update(msg tea.Msg) (action view.Action, clickedAgain bool) {
	if m.List.Empty() {
		return nil, false
	}
	mouse, isMouse := msg.(tea.MouseMsg)
	if m.timeline.Takes(msg) && (isMouse || m.OnList()) {
		return m.updateTimeline(msg), false
	}
	if !isMouse {
		return m.press(msg.(tea.KeyMsg)), false
	}
	if m.List.Grid.Area().Clicked(mouse) {
		m.Detail.Blur()
	}
	m.Detail.Mouse(mouse)
	return m.List.Update(mouse)
}

func (m *Model) updateTimeline(msg tea.Msg) view.Action {
	row, action := m.timeline.Update(msg)
	if row != 0 {
		m.List.Select(row)
	}
	if m.timeline.Choosing() {
		m.List.StopFollowing()
	}
	return action
}

func (m *Model) press(msg tea.KeyMsg) view.Action {
	k := m.keys()
	field, asksForColumn := m.Detail.SelectedField(msg)
	switch {
	case key.Matches(msg, k.Follow):
		filter, number := m.connection()
		return view.ShowFrames{Filter: filter, Record: number}
	case key.Matches(msg, k.Ladder):
		filter, number := m.connection()
		return view.ShowLadder{Filter: filter, Record: number}
	case key.Matches(msg, k.Enlarge):
		m.Enlarged = !m.Enlarged
	case key.Matches(msg, k.NextRow):
		m.List.Step(1)
	case key.Matches(msg, k.PreviousRow):
		m.List.Step(-1)
	case asksForColumn:
		return m.List.ToggleColumn(field)
	case m.Detail.Takes(msg):
		return m.pressInPane(msg)
	default:
		action, _ := m.List.Update(msg)
		return action
	}
	return nil
}

func (m *Model) pressInPane(msg tea.KeyMsg) view.Action {
	action := m.Detail.Press(msg)
	if _, filters := action.(view.Refine); filters {
		m.Detail.Blur()
	}
	if m.Detail.ShowsHex() {
		m.Enlarged = false
	}
	return action
}

// connection returns a filter for the selected row's connection, and the row's record.
func (m *Model) connection() (filter string, number int64) {
	m.List.Hold()
	selected, _ := m.List.Selected()
	r, err := m.session.Recall(store.Shallow).Record(selected.Number())
	if err != nil {
		return "", 0
	}
	return view.OfConnection(r.Conn.Number), r.Number
}
