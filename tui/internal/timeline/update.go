package timeline

import (
	"cmp"
	"slices"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"rmqsniff/internal/history/query"
	"rmqsniff/tui/internal/keys"
	"rmqsniff/tui/internal/text"
	"rmqsniff/tui/internal/view"
)

// KeyMap is the keys of the chart. They work while the list has the keys.
type KeyMap struct {
	Later, Earlier         key.Binding
	NextPeak, PreviousPeak key.Binding
	Measure                key.Binding
	Range                  key.Binding
}

// Keys returns them.
func (m *Model) Keys() KeyMap {
	shown := !m.area.Empty() && len(m.rows.Value.Slots) > 0
	return KeyMap{
		Later:        keys.When(shown, keys.New("move along the timeline; or click it", "]")),
		Earlier:      keys.When(shown, keys.New("move back along the timeline", "[")),
		NextPeak:     keys.When(shown, keys.New("jump to the next peak", "}")),
		PreviousPeak: keys.When(shown, keys.New("jump to the peak before", "{")),
		Measure:      keys.When(shown, keys.New("plot latency, errors, traffic or lag, in turn", "p")),
		Range:        keys.New("begin a range at this row; again: narrow all views to it", "r"),
	}
}

// Help lists the keys for the help page.
func (k KeyMap) Help() []key.Binding {
	return []key.Binding{
		keys.Pair(k.Later, k.Earlier, "move along the timeline; or click it"),
		keys.Pair(k.NextPeak, k.PreviousPeak, "the next peak, or the one before"),
		k.Measure, k.Range,
	}
}

func (k KeyMap) all() []key.Binding {
	return []key.Binding{k.Later, k.Earlier, k.NextPeak, k.PreviousPeak, k.Measure, k.Range}
}

// Choosing reports whether the user has begun a range and not yet ended it.
func (m *Model) Choosing() bool { return m.anchor != 0 }

// CancelRange forgets the range that was begun.
func (m *Model) CancelRange() { m.anchor = 0 }

// Takes reports whether a message is for the chart.
func (m *Model) Takes(msg tea.Msg) bool {
	return m.area.Clicked(msg) || keys.Pressed(msg, m.Keys().all()...)
}

// Awaits reports whether a key is the chart's, and its figures are still being worked out.
func (m *Model) Awaits(msg tea.KeyMsg) bool {
	return keys.Among(msg, m.Keys().all()...) && (m.rows.Loading() || m.lag.Loading())
}

// Update takes a key or a click. It returns the row that the list is to select, or 0.
func (m *Model) Update(msg tea.Msg) (query.Key, view.Action) {
	k := m.Keys()
	switch {
	case m.area.Clicked(msg):
		return m.click(msg.(tea.MouseMsg).X - m.area.X - leftMargin), nil
	case keys.Pressed(msg, k.Later):
		return m.nearest(m.selectedSlot()+1, 1), nil
	case keys.Pressed(msg, k.Earlier):
		return m.nearest(m.selectedSlot()-1, -1), nil
	case keys.Pressed(msg, k.NextPeak):
		return m.jump(1)
	case keys.Pressed(msg, k.PreviousPeak):
		return m.jump(-1)
	case keys.Pressed(msg, k.Measure):
		m.nextMeasure()
	case keys.Pressed(msg, k.Range):
		return 0, m.markRange()
	}
	return 0, nil
}

func (m *Model) nextMeasure() { m.measure = (m.measure + 1) % measures }

func (m *Model) selectedSlot() int { return m.rows.Value.Axis.SlotOf(m.selected) }

func (m *Model) click(slot int) query.Key {
	if slot < 0 { // on the name of the measure
		m.nextMeasure()
		return 0
	}
	slot = min(slot, len(m.rows.Value.Slots)-1)
	return cmp.Or(m.nearest(slot, 1), m.nearest(slot, -1))
}

// nearest returns the row of the first slot that has any, looking from one slot on in a direction. It returns 0 if there is none.
func (m *Model) nearest(slot, step int) query.Key {
	slots := m.rows.Value.Slots
	for ; slot >= 0 && slot < len(slots); slot += step {
		if slots[slot].Rows > 0 {
			return m.rowOf(slots[slot])
		}
	}
	return 0
}

// rowOf returns the row that best explains a slot's bar.
func (m *Model) rowOf(slot query.Slot) query.Key {
	switch m.measure {
	case latency:
		return cmp.Or(slot.Slowest, slot.First)
	case failures:
		return cmp.Or(slot.FirstError, slot.First)
	}
	return slot.First
}

// jump finds the next peak in a direction, going round the end.
func (m *Model) jump(step int) (query.Key, view.Action) {
	isPeak := peaks(m.values())
	count := len(isPeak)
	slot := m.selectedSlot()
	for range count {
		slot = (slot + step + count) % count
		if isPeak[slot] {
			return cmp.Or(m.nearest(slot, -1), m.nearest(slot, 1)), nil
		}
	}
	return 0, view.Say(text.Plain, "these rows have no peak of %s", measureNames[m.measure])
}

// peaks says of each bar whether it stands out: it is the highest, or it rises above the bar
// before, is not below the bar after, and is high both against the highest and against the usual.
func peaks(values []int64) []bool {
	isPeak := make([]bool, len(values))
	highest := slices.Max(values)
	usual := slices.Sorted(slices.Values(values))[len(values)/2]
	for i, value := range values {
		rises := i == 0 || value > values[i-1]
		holds := i == len(values)-1 || value >= values[i+1]
		standsOut := value >= highest/4 && value >= 2*usual
		isHigh := value == highest || standsOut
		isPeak[i] = value > 0 && rises && holds && isHigh
	}
	return isPeak
}

func (m *Model) markRange() view.Action {
	if !m.Choosing() {
		m.anchor = m.selected
		return view.Say(text.Plain, "the range begins here; move to its other end and press r again")
	}
	chosen := query.Range{From: min(m.anchor, m.selected), To: max(m.anchor, m.selected)}
	m.CancelRange()
	return view.SetRange{Range: chosen}
}
