package statistics

import (
	"slices"
	"strings"
	"time"

	"rmqsniff/internal/history/query"
	cells "rmqsniff/internal/present/table"
	"rmqsniff/internal/prose"
	"rmqsniff/tui/internal/chart"
	"rmqsniff/tui/internal/layout"
	"rmqsniff/tui/internal/text"
)

// The widths of a histogram's bucket.
const (
	narrowestBucket = 6
	widestBucket    = 8
)

// charts draws how a group's latencies are spread, and if there is room, its latency peaks over time.
func (m *Model) charts(g *query.Group) string {
	area := m.chartArea
	if !area.Wide() {
		return m.histogram(area, g)
	}
	left, right := area.Halves(max(area.Width/2, narrowestBucket*len(g.Latencies)+2))
	return layout.Beside(m.histogram(left, g), m.overTime(right, g))
}

func nameOf(g *query.Group) string {
	name := strings.Join(keyTexts(g), " ")
	switch {
	case g.Key == nil:
		return prose.Sprintf("all")
	case strings.TrimSpace(name) == "":
		return "-"
	}
	return name
}

// histogram is of latencies, or for a group of nothing but polls, of how long those were held.
func (m *Model) histogram(area layout.Rect, g *query.Group) string {
	buckets := g.Latencies[:]
	title := prose.Sprintf("Latency of %s", nameOf(g))
	onlyPolls := slices.Max(buckets) == 0 && slices.Max(g.Holds[:]) > 0
	if onlyPolls {
		buckets = g.Holds[:]
		title = prose.Sprintf("Hold time of %s (long polls wait on purpose)", nameOf(g))
	}

	width := max(narrowestBucket, min((area.Width-2)/len(buckets), widestBucket))
	pillars := slices.Repeat([]text.Line{text.Blank(1)}, max(area.Inside().Height-2, 0))
	counts := text.Blank(1)
	labels := text.Blank(1)
	for i, n := range buckets {
		style := text.Accent
		if !onlyPolls && i > 0 && query.LatencyBounds[i-1] >= m.ctx.Slow {
			style = text.Warn
		}
		for row, cell := range chart.Pillar(int64(n), int64(slices.Max(buckets)), len(pillars)) {
			pillars[row] = text.Join(pillars[row], text.Blank(1), text.New(style, strings.Repeat(cell, width-1)))
		}
		counts = text.Join(counts, text.New(text.Plain, bucketCount(n)).Centred(width))
		labels = text.Join(labels, text.New(text.Dim, bucketLabel(i)).Centred(width))
	}
	inside := layout.Lines(area.Inside(), append(pillars, counts, labels)...)
	return layout.Pane(area, layout.Title{Text: text.New(text.Bold, title)}, inside)
}

func bucketLabel(bucket int) string {
	if bucket == len(query.LatencyBounds) {
		return prose.Sprintf("{#latency}more")
	}
	bound := query.LatencyBounds[bucket]
	switch {
	case bound < time.Millisecond:
		return "<" + strings.TrimPrefix(cells.Float(bound.Seconds()*1000, 1).Text, "0") + "ms"
	case bound >= 100*time.Millisecond && bound < time.Second:
		return "<" + strings.TrimPrefix(cells.Float(bound.Seconds(), 1).Text, "0") + "s"
	}
	return "<" + bound.String()
}

func (m *Model) overTime(area layout.Rect, g *query.Group) string {
	// Each pillar must stand for the same number of slots, or the chart would show a false rhythm.
	width := max(1, min(query.TimelineSlots, area.Width-2))
	for query.TimelineSlots%width != 0 {
		width--
	}
	axis := m.summary.Value.Axis
	axis.Slots = width
	values := chart.Peaks(g.Slowest[:], width)
	peak := slices.Max(values)
	title := layout.Title{
		Text: text.Words(text.Bold, "Slowest over time"),
		Note: prose.Sprintf("max %s", time.Duration(peak)*time.Microsecond),
	}
	if peak == 0 { // polls and one-way requests have no latency
		values = chart.Sums(g.Requests[:], width)
		peak = slices.Max(values)
		title.Text = text.Words(text.Bold, "Requests over time")
		title.Note = prose.Sprintf("max %d in %s", peak, axis.SlotLength())
	}

	rows := make([]string, max(area.Inside().Height-1, 0))
	for _, n := range values {
		for row, cell := range chart.Pillar(n, peak, len(rows)) {
			rows[row] += cell
		}
	}
	var lines []text.Line
	for _, row := range rows {
		lines = append(lines, text.New(text.Accent, " "+row))
	}
	from := text.New(text.Dim, " "+m.ctx.Clock.Short(axis.From))
	to := text.New(text.Dim, m.ctx.Clock.Short(axis.To))
	lines = append(lines, text.Spread(from, to, width+1))
	return layout.Pane(area, title, layout.Lines(area.Inside(), lines...))
}

func bucketCount(n int32) string {
	if n == 0 {
		return ""
	}
	return chart.ShortCount(int64(n))
}
