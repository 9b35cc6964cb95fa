package commands

import (
	"slices"

	"rmqsniff/internal/history/query"
	"rmqsniff/internal/present/describe"
	cells "rmqsniff/internal/present/table"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
	"rmqsniff/tui/internal/column"
	"rmqsniff/tui/internal/grid"
	"rmqsniff/tui/internal/text"
)

// waiting is the result of a request that may yet be answered.
const waiting prose.Format = "waiting"

// oneWay is the result of a request that expects no answer.
const oneWay prose.Format = "one-way"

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
			Column: grid.Column{Title: "Server", Least: 13, Most: 32, Rank: 7, Shorten: describe.ShortName, Yields: true},
			Name:   "server",
			Order:  "server",
			Cell:   func(r *column.Row) cells.Cell { return cells.String(column.ServerOf(r.Conn)) },
			Label:  func(r *column.Row) string { return r.Servers.Of(r.Conn) },
			Sign:   direction,
		},
		{
			Column: grid.Column{Title: "Request", Least: 16, Most: 24, Reserved: 17, Rank: 10, Shorten: describe.ShortRequest, Spills: true},
			Name:   "request",
			Order:  "request_name",
			Cell:   request,
			Sign:   func(r *column.Row) string { return column.KindOf(r).Sign },
			Style:  func(r *column.Row) text.Style { return column.KindOf(r).Style },
		},
		{
			Column: grid.Column{Title: "Topic", Least: 15, Most: 32, Reserved: 6, Rank: 7, Shorten: describe.ShortName, Folds: always},
			Name:   "topic",
			Order:  "topic",
			Cell:   func(r *column.Row) cells.Cell { return cells.String(r.Last().Topic) },
		},
		{
			Column: grid.Column{Title: "Result", Least: 18, Most: 30, Reserved: len("SYSTEM_BUSY"), Rank: 2, Shorten: describe.ShortRequest, Folds: isNews},
			Name:   "result",
			Order:  "result",
			Cell:   result,
			Style:  resultStyle,
		},
		{
			Column: grid.Column{Title: "Size", Least: 7, Most: 7, Reserved: 7, Rank: 4, Right: true},
			Name:   string(query.BySize),
			Order:  query.BySize,
			Cell:   size,
		},
		{
			Column: grid.Column{Title: "Info", Least: 12, Enough: 34, Reserved: 48, Rank: 8},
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
		return cells.Words("(not captured)")
	}
	return cells.String(r.RequestTitle())
}

func result(r *column.Row) cells.Cell {
	last := r.Last()
	if last.Type == record.Request && last.Outcome == record.Open {
		return cells.Words(waiting)
	}
	if last.Type == record.Oneway {
		return cells.Words(oneWay)
	}
	return cells.String(describe.Result(last))
}

func resultStyle(r *column.Row) text.Style {
	last := r.Last()
	if last.Type == record.Response && last.Status == record.OK {
		return text.Sent
	}
	return text.Dim
}

func always(string) bool { return true }

// isNews reports whether a result says more than the row's latency does.
func isNews(result string) bool {
	return !slices.Contains([]string{"SUCCESS", "OK", oneWay.String(), waiting.String()}, result)
}

func size(r *column.Row) cells.Cell {
	if !r.IsFrame() {
		return cells.Cell{}
	}
	return cells.Bytes(int64(query.ExchangeSize(&r.Subject)))
}

func info(r *column.Row) cells.Cell {
	if r.IsFrame() && r.Raw() == nil {
		return cells.String("…")
	}
	last := r.Last()
	if last.Type == record.Response && last.Op.Action == record.QueryRoute && last.Status == record.OK {
		route, _ := last.Route()
		if len(route.Queues) > 0 && !route.Incomplete {
			return cells.String(describe.Route(route))
		}
	}
	if r.Partner != nil {
		return cells.String(exchange(r))
	}
	return cells.String(r.Summarise(r.Record))
}

// exchange sums up a request together with its response. A failure comes
// first, because a narrow screen cuts off the end of a line.
func exchange(r *column.Row) string {
	asked := r.Summarise(r.Record)
	answered := r.Summarise(r.Partner)
	switch {
	case asked == "" || answered == "":
		return asked + answered
	case r.Partner.Status >= record.Warning:
		return answered + " · " + asked
	}
	return asked + " → " + answered
}
