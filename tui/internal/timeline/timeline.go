// Package timeline is the chart over a list. It shows the list's rows over time, with the
// doctor's findings and the place of the selected row, and lets one jump and choose a range.
package timeline

import (
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/history/query"
	"rmqsniff/internal/prose"
	"rmqsniff/tui/internal/layout"
	"rmqsniff/tui/internal/view"
)

// measure is what the bars show.
type measure uint8

const (
	latency measure = iota
	failures
	traffic
	lag
	measures
)

var measureNames = [measures]prose.Format{latency: "latency", failures: "errors", traffic: "traffic", lag: "lag"}

// The room at the sides of the bars, for the name of the measure and for its peak.
const (
	leftMargin  = 10
	rightMargin = 13
)

// Model is the chart.
type Model struct {
	session *query.Session
	ctx     view.Context
	area    layout.Rect
	measure measure
	rows    view.Watch[query.Charting, query.Timeline]
	lag     view.Watch[query.LagCharting, query.LagTimeline]
	// selected is the time of the list's selected row.
	selected capture.Time
	// anchor is one end of the range that is being chosen, or 0. The selected row is the other.
	anchor capture.Time
}

// New returns a chart of latency peaks.
func New(session *query.Session) *Model { return &Model{session: session} }

// Height returns how many rows of an area the chart takes: one or two of bars, and the axis.
func Height(area layout.Rect) int {
	const leastWidth, leastHeight, tall = 50, 14, 32
	switch {
	case area.Width < leastWidth || area.Height < leastHeight:
		return 0
	case area.Height < tall:
		return 2
	}
	return 3
}

// Rows is the list that a chart is of.
type Rows interface {
	Charting(slots int) query.Charting
	SelectedTime() capture.Time
}

// Refresh places the chart and takes the latest figures.
func (m *Model) Refresh(ctx view.Context, area layout.Rect, rows Rows) {
	m.ctx = ctx
	m.area = area
	m.selected = rows.SelectedTime()
	if area.Empty() {
		m.Leave()
		return
	}
	slots := area.Width - leftMargin - rightMargin
	m.rows.Ask(rows.Charting(slots), m.session.Chart)
	if m.measure == lag {
		m.lag.Ask(query.LagCharting{Scope: ctx.Scope, Slots: slots}, m.session.ChartLag)
	} else {
		m.lag.Leave(ctx.Growing())
	}
}

// Leave stops the work that nobody would see.
func (m *Model) Leave() {
	m.rows.Leave(m.ctx.Growing())
	m.lag.Leave(m.ctx.Growing())
}

// values returns the height of each bar, in the unit of the measure.
func (m *Model) values() []int64 {
	slots := m.rows.Value.Slots
	values := make([]int64, len(slots))
	for i, slot := range slots {
		switch m.measure {
		case latency:
			values[i] = int64(slot.Latency)
		case failures:
			values[i] = slot.Errors
		case traffic:
			values[i] = slot.Rows
		case lag:
			values[i] = m.lagIn(i)
		}
	}
	return values
}

// lagIn returns the lag in a slot of the rows' axis. Live, the lag's own axis ends a little earlier.
func (m *Model) lagIn(slot int) int64 {
	chart := m.lag.Value
	if len(chart.Sums) == 0 {
		return 0
	}
	axis := m.rows.Value.Axis
	middle := axis.From.Add(axis.SlotLength()*time.Duration(slot) + axis.SlotLength()/2)
	return chart.Sums[chart.Axis.SlotOf(middle)].Value
}
