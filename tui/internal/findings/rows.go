package findings

import (
	"rmqsniff/internal/history/query"
	"rmqsniff/internal/insight/doctor"
	cells "rmqsniff/internal/present/table"
	"rmqsniff/internal/present/terms"
	"rmqsniff/internal/textfmt"
	"rmqsniff/tui/internal/grid"
	"rmqsniff/tui/internal/table"
	"rmqsniff/tui/internal/text"
	"rmqsniff/tui/internal/view"
)

// row is a finding's, or without one, the row about the capture.
type row struct {
	finding *doctor.Finding

	severity, rule, first, count, summary cells.Cell
}

func (r *row) id() string {
	if r.finding == nil {
		return "capture"
	}
	return r.finding.Key
}

func (r *row) tone() textfmt.Tone {
	if r.finding == nil {
		return textfmt.Plain
	}
	return view.ToneOf(r.finding.Severity)
}

func styleOf(severity doctor.Severity) text.Style {
	return text.OfTone(view.ToneOf(severity)) | text.Bold
}

func newTable() *table.Model[row] {
	columns := []table.Column[row]{{
		Column: grid.Column{Title: "Severity", Least: 8, Most: 8, Rank: 8},
		Cell:   func(r *row) cells.Cell { return r.severity },
	}, {
		Column: grid.Column{Title: "Rule", Least: 22, Most: 24, Rank: 10},
		Cell:   func(r *row) cells.Cell { return r.rule },
	}, {
		Column: grid.Column{Title: "{#time}First", Least: 14, Most: 14, Rank: 3, Quiet: true},
		Cell:   func(r *row) cells.Cell { return r.first },
	}, {
		Column: grid.Column{Title: "Count", Least: 9, Most: 9, Rank: 4, Right: true},
		Cell:   func(r *row) cells.Cell { return r.count },
	}, {
		Column: grid.Column{Title: "Summary", Least: 20, Rank: 9},
		Cell:   func(r *row) cells.Cell { return r.summary },
	}}
	return table.New(table.Config[row]{
		Columns: columns,
		ID:      (*row).id,
		Tone:    (*row).tone,
		Fixed:   func(r *row) bool { return r.finding == nil },
	})
}

// source is all that the rows are made from.
type source struct {
	report *doctor.Report
	clock  view.Clock
	span   query.Range
	// isFinal says that the report is of the whole capture: that has ended, and the screen is not paused.
	isFinal bool
}

func sourceOf(ctx view.Context) source {
	isPaused := ctx.Scope.Until != 0
	return source{
		report:  ctx.Diagnosis,
		clock:   ctx.Clock,
		span:    ctx.Scope.Range,
		isFinal: ctx.Status.Ended && !isPaused,
	}
}

func (from source) rows() []row {
	var rows []row
	for i := range from.report.Findings {
		f := &from.report.Findings[i]
		if !from.span.Overlaps(f.First, f.Last) {
			continue
		}
		rows = append(rows, row{
			finding:  f,
			severity: cells.Words(terms.Severity(f.Severity)),
			rule:     cells.String(f.Rule),
			first:    cells.String(from.clock.Time(f.First)),
			count:    cells.Int(f.Count),
			summary:  cells.String(f.Summary),
		})
	}
	return append(rows, row{summary: from.lastSummary(len(rows))})
}

// lastSummary returns the words of the last row, under so many findings.
func (from source) lastSummary(shown int) cells.Cell {
	outside := len(from.report.Findings) - shown
	foundFault := from.report.Verdict.Severity >= doctor.Warning
	switch {
	case outside > 0:
		return cells.Words("%d {finding|findings} outside this range of time", outside)
	case from.isFinal && !foundFault: // the verdict says how far to trust that
		return cells.Words("%s.", from.report.Verdict.Headline)
	case shown == 0:
		return cells.Words("No finding so far.")
	}
	return cells.Words("What was checked, and what could not be judged")
}
