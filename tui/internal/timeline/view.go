package timeline

import (
	"math"
	"slices"
	"time"

	"rmqsniff/internal/model"
	"rmqsniff/internal/prose"
	"rmqsniff/tui/internal/chart"
	"rmqsniff/tui/internal/layout"
	"rmqsniff/tui/internal/text"
	"rmqsniff/tui/internal/view"
)

// View draws the bars, and the axis under them.
func (m *Model) View() string {
	values := m.values()
	if len(values) == 0 || m.area.Empty() {
		return layout.Lines(m.area)
	}
	peak := slices.Max(values)
	bars := make([]text.Line, m.area.Height-1)
	for slot, value := range values {
		for row, cell := range chart.Pillar(value, peak, len(bars)) {
			bars[row] = append(bars[row], text.New(m.barStyle(slot), cell)...)
		}
	}

	var lines []text.Line
	for row, bar := range bars {
		var left, right text.Line
		if row == 0 {
			left = text.Indented(1, text.Bold, measureNames[m.measure])
			right = text.New(text.Plain, " "+m.peakLabel(peak))
		}
		lines = append(lines, text.Join(left.Fit(leftMargin), bar, right))
	}
	axis := m.rows.Value.Axis
	from := text.New(text.Dim, " "+m.ctx.Clock.Short(axis.From))
	to := text.New(text.Dim, " "+m.ctx.Clock.Short(axis.To))
	lines = append(lines, text.Join(from.Fit(leftMargin), m.axisLine(), to))
	return layout.Lines(m.area, lines...)
}

func (m *Model) barStyle(slot int) text.Style {
	figures := m.rows.Value.Slots[slot]
	switch {
	case m.measure == failures:
		return text.Bad
	case m.measure == latency && figures.Latency >= m.ctx.Slow:
		return text.Warn
	}
	return text.Accent
}

func (m *Model) peakLabel(peak int64) string {
	isKnown := func(sum model.Offset) bool { return sum.Known }
	switch {
	case m.measure == lag && !m.lag.Done():
		return prose.Sprintf("reading…")
	case m.measure == lag && !slices.ContainsFunc(m.lag.Value.Sums, isKnown):
		return prose.Sprintf("not seen")
	case m.measure == latency && peak > 0:
		return prose.Sprintf("max %s", time.Duration(peak))
	case m.measure == traffic && m.rows.Value.Axis.SlotLength() > 0:
		perSecond := float64(peak) / m.rows.Value.Axis.SlotLength().Seconds()
		return prose.Sprintf("max %s", chart.ShortCount(int64(math.Ceil(perSecond)))+"/s")
	case m.measure == lag || peak > 0:
		return prose.Sprintf("max %s", chart.ShortCount(peak))
	}
	return prose.Sprintf("none")
}

// axisLine draws a cell under each bar. What matters more is drawn later, over the rest.
func (m *Model) axisLine() text.Line {
	timeline := m.rows.Value
	cells := slices.Repeat([]text.Line{text.New(text.Dim, "─")}, len(timeline.Slots))
	selected := m.selectedSlot()
	m.drawFindings(cells, selected)
	if m.Choosing() {
		anchor := timeline.Axis.SlotOf(m.anchor)
		for slot := min(anchor, selected); slot <= max(anchor, selected); slot++ {
			cells[slot] = text.New(text.Accent|text.Bold, "━")
		}
	}
	for slot, figures := range timeline.Slots {
		if figures.Errors > 0 {
			cells[slot] = text.New(text.Bad, "✗")
		}
	}
	cells[selected] = text.New(text.Bold, "▲")
	return text.Join(cells...)
}

// drawFindings marks where each began, the worst first. A rule's name follows its mark, or stands before it, where there is room.
func (m *Model) drawFindings(cells []text.Line, selected int) {
	timeline := m.rows.Value
	taken := make([]bool, len(cells))
	for slot, figures := range timeline.Slots {
		taken[slot] = figures.Errors > 0 || slot == selected
	}

	type label struct {
		slot  int
		rule  string
		style text.Style
	}
	var labels []label
	marked := map[int]bool{}
	for _, f := range m.ctx.Diagnosis.Findings {
		slot := timeline.Axis.SlotOf(f.First)
		if f.First < timeline.Axis.From || f.First > timeline.Axis.To || marked[slot] {
			continue
		}
		style := text.OfTone(view.ToneOf(f.Severity))
		cells[slot] = text.New(style|text.Bold, "◆")
		marked[slot] = true
		taken[slot] = true
		labels = append(labels, label{slot: slot, rule: f.Rule, style: style})
	}

	for _, l := range labels {
		words := " " + l.rule + " "
		for _, start := range []int{l.slot + 1, l.slot + 2, l.slot - len(words)} {
			end := start + len(words)
			if start < 0 || end > len(cells) || slices.Contains(taken[start:end], true) {
				continue
			}
			for i := range len(words) { // a rule's name is ASCII
				cells[start+i] = text.New(l.style, words[i:i+1])
				taken[start+i] = true
			}
			break
		}
	}
}
