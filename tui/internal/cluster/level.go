package cluster

import (
	"time"

	"rmqsniff/internal/history/query"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/insight/overview"
	"rmqsniff/internal/insight/traffic"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/textfmt"
	"rmqsniff/tui/internal/layout"
	"rmqsniff/tui/internal/table"
	"rmqsniff/tui/internal/text"
	"rmqsniff/tui/internal/view"
)

// source is what rows are made from.
type source struct {
	cluster *traffic.Cluster
	clock   view.Clock
	slow    time.Duration
	// replicas comes from the doctor, because the history does not keep the replication links.
	replicas []overview.Replica
	// readTwice is the queues that two members of a group read.
	readTwice []*traffic.Queue
	// findings holds the doctor's findings, by the group, topic or address at fault.
	findings map[string][]*doctor.Finding
}

func findingsBySubject(ctx view.Context) map[string][]*doctor.Finding {
	bySubject := map[string][]*doctor.Finding{}
	for f := range doctor.WithEffects(ctx.Diagnosis.Findings) {
		if !ctx.Scope.Range.Overlaps(f.First, f.Last) {
			continue
		}
		for _, key := range []string{"group " + f.Subject.Group, "topic " + f.Subject.Topic, "address " + f.Subject.Address} {
			bySubject[key] = append(bySubject[key], &f)
		}
	}
	return bySubject
}

// pane is one table of a level.
type pane struct {
	title string
	// unit counts the rows, and name is what the footer calls them. leadsTo is what Enter shows.
	unit, name, leadsTo prose.Format
	// ifEmpty stands in place of a table without rows, and ifHidden does so under a filter or a range.
	ifEmpty, ifHidden prose.Format
	rows              func(source) []row
	table             *table.Model[row]
	area              layout.Rect
}

func newTable(columns []table.Column[row], sortedBy prose.Format) *table.Model[row] {
	return table.New(table.Config[row]{
		Columns:     columns,
		ID:          func(r *row) string { return r.filter() },
		Tone:        func(r *row) textfmt.Tone { return r.tone },
		SortedBy:    sortedBy,
		HidesCursor: true,
	})
}

// level is the tables that are on the screen together.
type level struct {
	panes []*pane
	focus int
	// pairs says that on a wide screen the second and the third pane stand side by side.
	pairs      bool
	sideBySide bool
	narrowed   bool // by a filter or a range
	// filled is what the tables were last filled from.
	filled filling
}

type filling struct {
	version   int
	diagnosis *doctor.Report
	clock     view.Clock
}

func (l *level) focused() *pane { return l.panes[l.focus] }

func (l *level) step(by int) { l.focus = (l.focus + by + len(l.panes)) % len(l.panes) }

func (l *level) fill(ctx view.Context, cluster *traffic.Cluster, version int) {
	wanted := filling{version: version, diagnosis: ctx.Diagnosis, clock: ctx.Clock}
	if wanted == l.filled {
		return
	}
	l.filled = wanted
	l.narrowed = ctx.Scope.Filter != nil || ctx.Scope.Range != query.Range{}
	from := source{cluster: cluster, clock: ctx.Clock, slow: ctx.Slow, replicas: ctx.Diagnosis.Overview.Replicas, findings: findingsBySubject(ctx)}
	for i := range cluster.Queues {
		if secondReader(cluster, &cluster.Queues[i]) != "" {
			from.readTwice = append(from.readTwice, &cluster.Queues[i])
		}
	}
	for _, p := range l.panes {
		p.table.SetValues(p.rows(from))
	}
}

// place shares an area among the panes.
func (l *level) place(area layout.Rect) {
	const pairsFrom = 140
	l.sideBySide = l.pairs && area.Width >= pairsFrom
	bands := l.bands()
	for i, height := range l.heights(bands, area.Height) {
		var own layout.Rect
		own, area = area.Top(height)
		band := bands[i]
		band[0].area = own
		if len(band) == 2 {
			band[0].area, band[1].area = own.Halves(own.Width / 2)
		}
	}
	for _, p := range l.panes {
		p.table.Show(p.area.Inside(), p == l.focused())
	}
}

// bands returns the panes from the top, with those that stand side by side together.
func (l *level) bands() [][]*pane {
	if l.sideBySide {
		return [][]*pane{l.panes[:1], l.panes[1:3], l.panes[3:]}
	}
	var bands [][]*pane
	for i := range l.panes {
		bands = append(bands, l.panes[i:i+1])
	}
	return bands
}

// heights deals out rows one by one to the bands that want more, and two at a time to the
// band that has the keys. What is left then parts the bands, and the rest goes to the last.
func (l *level) heights(bands [][]*pane, room int) []int {
	const titleAndHeading = 2
	heights := make([]int, len(bands))
	wanted := make([]int, len(bands))
	shares := make([]int, len(bands))
	for i, band := range bands {
		shares[i] = 1
		for _, p := range band {
			wanted[i] = max(wanted[i], p.table.Len()+titleAndHeading)
			if p == l.focused() {
				shares[i] = 2
			}
		}
	}
	for before := -1; room != before; {
		before = room
		for i := range bands {
			given := min(shares[i], wanted[i]-heights[i], room)
			heights[i] += given
			room -= given
		}
	}
	if room >= len(bands) {
		for i := range heights {
			heights[i]++
		}
		room -= len(bands)
	}
	heights[len(heights)-1] += room
	return heights
}

func (l *level) view() string {
	var blocks []string
	for _, band := range l.bands() {
		block := l.viewOf(band[0])
		if len(band) == 2 {
			block = layout.Beside(block, l.viewOf(band[1]))
		}
		blocks = append(blocks, block)
	}
	return layout.Stack(blocks...)
}

func (l *level) viewOf(p *pane) string {
	title := layout.Title{Text: text.New(text.Bold, p.title), Note: p.table.More(), Focused: p == l.focused()}
	if p.table.Len() == 0 {
		why := p.ifEmpty
		if l.narrowed {
			why = p.ifHidden
		}
		return layout.Pane(p.area, title, layout.Lines(p.area.Inside(), text.Indented(3, text.Dim, why)))
	}
	return layout.Pane(p.area, title, p.table.View())
}
