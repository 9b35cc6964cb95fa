package ladder

import (
	"strings"

	"rmqsniff/internal/present/describe"
	cells "rmqsniff/internal/present/table"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
	"rmqsniff/tui/internal/column"
	"rmqsniff/tui/internal/grid"
	"rmqsniff/tui/internal/table"
	"rmqsniff/tui/internal/text"
)

func columns(l lanes) []column.Column {
	heading := strings.TrimRight(l.heading(), " ")
	width := max(text.Width(heading), l.span()-l.width+1)
	style := func(r *column.Row) text.Style { return column.KindOf(r).Style.Colour() }
	return []column.Column{
		column.Number.Ranked(grid.TopRank),
		column.Time,
		{
			Column: grid.Column{Title: "{#gap}Pause", Least: 9, Most: 9, Reserved: 8, Rank: 4, Right: true, Quiet: true},
			Name:   "pause",
			Unit:   "_ms",
			Cell:   pause,
		},
		{
			Column:  grid.Column{Title: cells.Verbatim(heading), Least: width, Most: width, Rank: 10},
			Picture: true,
			Cell:    func(r *column.Row) cells.Cell { return cells.String(strings.TrimRight(l.rung(r.Record), " ")) },
			Style:   style,
		},
		{
			Column: grid.Column{Title: "What happened", Least: 12, Reserved: 60, Rank: 9},
			Name:   "what",
			Deep:   true,
			Cell:   what,
			Sign:   func(r *column.Row) string { return column.KindOf(r).Sign },
		},
	}
}

// pause is the time since the row before.
func pause(r *column.Row) cells.Cell {
	if r.Previous == 0 {
		return cells.Cell{}
	}
	return table.Later(max(0, r.Time.Sub(r.Previous)))
}

func what(r *column.Row) cells.Cell {
	var parts []string
	add := func(part string) {
		if part != "" {
			parts = append(parts, part)
		}
	}
	add(r.Title())
	if r.IsRequest() {
		add(r.Topic)
	}
	if r.Type == record.Request && r.Outcome > record.Answered {
		add("(" + r.Outcome.String() + ")")
	}
	add(elapsed(r))
	add(r.Summarise(r.Record))
	return cells.String(strings.Join(parts, "  "))
}

func elapsed(r *column.Row) string {
	held, isAnswered := r.Elapsed()
	if r.ForFile && isAnswered && r.Poll {
		return prose.English.Sprintf("held %s", held)
	}
	return string(describe.AppendElapsed(nil, r.Record))
}
