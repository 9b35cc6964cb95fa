package commands

import (
	"rmqsniff/internal/history/query"
	"rmqsniff/internal/present/describe"
	cells "rmqsniff/internal/present/table"
	"rmqsniff/internal/record"
	"rmqsniff/tui/internal/column"
	"rmqsniff/tui/internal/grid"
	"rmqsniff/tui/internal/text"
)

// Columns are those of the view.
var Columns = column.Set{
	Standard: "no,time,client,process,server,request,topic,group,result,latency,info",
	BuiltIn: []column.Column{
		column.Number,
		column.Time,
		column.Client,
		column.Process,
		column.Group,
		column.Latency,
		{
			Column: grid.Column{Title: "  Server", Least: 12, Most: 32, Rank: 7},
			Name:   "server",
			Order:  "server",
			Cell:   func(r *column.Row) cells.Cell { return cells.String(column.ServerOf(r.Conn)) },
			Sign:   direction,
		},
		{
			Column: grid.Column{Title: "  Request", Least: 17, Most: 24, Reserved: 17, Rank: 8},
			Name:   "request",
			Order:  "request_name",
			Cell:   request,
			Sign:   func(r *column.Row) string { return column.KindOf(r).Sign },
			Style:  func(r *column.Row) text.Style { return column.KindOf(r).Style },
		},
		{
			Column: grid.Column{Title: "Topic", Least: 14, Most: 32, Reserved: 6, Rank: 8},
			Name:   "topic",
			Order:  "topic",
			Cell:   func(r *column.Row) cells.Cell { return cells.String(r.Last().Topic) },
		},
		{
			Column: grid.Column{Title: "Result", Least: 11, Most: 18, Reserved: len("SYSTEM_BUSY"), Rank: 8},
			Name:   "result",
			Order:  "result",
			Cell:   result,
		},
		{
			Column: grid.Column{Title: "Size", Least: 7, Most: 7, Reserved: 7, Rank: 4, Right: true},
			Name:   string(query.BySize),
			Order:  query.BySize,
			Cell:   size,
		},
		{
			Column: grid.Column{Title: "Info", Least: 7, Reserved: 48, Rank: 5},
			Name:   "info",
			Deep:   true,
			Cell:   info,
		},
	},
}

// direction shows which way the row's first record went.
func direction(r *column.Row) string {
	if r.FromClient {
		return "→"
	}
	return "←"
}

func request(r *column.Row) cells.Cell {
	if r.IsFrame() && !r.HasRequest() {
		return cells.String("(not captured)")
	}
	return cells.String(r.RequestTitle())
}

func result(r *column.Row) cells.Cell {
	last := r.Last()
	if last.Type == record.Request && last.Outcome == record.Open {
		return cells.String("waiting")
	}
	return cells.String(describe.Result(last))
}

func size(r *column.Row) cells.Cell {
	if !r.IsFrame() {
		return cells.Cell{}
	}
	return cells.Bytes(int64(query.ExchangeSize(&r.Subject)))
}

func info(r *column.Row) cells.Cell {
	switch {
	case r.IsFrame() && r.Raw() == nil:
		return cells.String("…")
	case r.Partner != nil:
		return cells.String(describe.Exchange(r.Record, r.Partner))
	}
	return cells.String(string(r.AppendSummary(nil)))
}
