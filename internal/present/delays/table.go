package delays

import (
	"bufio"

	"rmqsniff/internal/insight/latency"
	"rmqsniff/internal/insight/stats"
	"rmqsniff/internal/present/table"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/textfmt"
	"rmqsniff/internal/timefmt"
)

// columnNames are those of all three kinds of row: "pair", "exchange" and "note".
var columnNames = []string{
	"kind", "client_ip", "client_name", "process", "server", "server_name",
	"count", "unanswered", "retransmitted",
	"client_p50_ms", "client_p99_ms", "client_max_ms",
	"network_p50_ms", "network_p99_ms", "network_max_ms",
	"server_p50_ms", "server_p99_ms", "server_max_ms",
	"frame", "time", "request_name", "topic", "total_ms", "client_ms", "network_ms", "server_ms", "retransmissions", "exact",
	"text",
}

// row holds cells by the names of their columns.
type row map[string]table.Cell

// WriteTable writes a row for each pair, each slow exchange and each note. Without a clock, times are in UTC.
func WriteTable(out *bufio.Writer, result *latency.Result, format table.Format, clock *timefmt.Clock) {
	columns := make([]table.Column, len(columnNames))
	for i, name := range columnNames {
		columns[i].Name = name
	}
	rows := table.NewTable(out, format, false, columns)
	write := func(r row) {
		cells := make([]table.Cell, len(columnNames))
		for i, name := range columnNames {
			cells[i] = r[name]
		}
		rows.Write(textfmt.Plain, cells...)
	}
	for i := range result.Pairs {
		write(pairRow(&result.Pairs[i]))
	}
	for i := range result.Slowest {
		write(exchangeRow(&result.Slowest[i], clock))
	}
	for _, note := range prose.Strings(result.Notes) {
		write(row{"kind": table.String("note"), "text": table.String(note)})
	}
}

func endsRow(kind string, ends latency.Ends) row {
	return row{
		"kind":        table.String(kind),
		"client_ip":   table.String(ends.Client.String()),
		"client_name": table.String(ends.ClientName),
		"process":     table.String(ends.Process),
		"server":      table.String(ends.Server.String()),
		"server_name": table.String(ends.ServerName),
	}
}

func pairRow(p *latency.Pair) row {
	r := endsRow("pair", p.Ends)
	if p.Other {
		r["client_ip"] = table.String("other")
		r["server"] = table.String("other")
	}
	r["count"] = table.Int(p.Count)
	r["unanswered"] = table.Int(p.Unanswered)
	r["retransmitted"] = table.Int(p.Retransmitted)
	r.addSpread("client", p.InClient)
	r.addSpread("network", p.InNetwork)
	r.addSpread("server", p.InServer)
	return r
}

func (r row) addSpread(part string, spread stats.Spread) {
	cells := spreadCells(spread)
	for i, figure := range []string{"_p50_ms", "_p99_ms", "_max_ms"} {
		r[part+figure] = cells[i]
	}
}

func exchangeRow(e *latency.Exchange, clock *timefmt.Clock) row {
	r := endsRow("exchange", e.Ends)
	r["frame"] = table.Int(e.Frame)
	r["time"] = table.Time(e.Time, e.Origin, clock)
	r["request_name"] = table.String(e.Request)
	r["topic"] = table.String(e.Topic)
	r["total_ms"] = table.Millis(e.Total())
	r["client_ms"] = inClientCell(e.Parts)
	r["network_ms"] = table.Millis(e.InNetwork)
	r["server_ms"] = table.Millis(e.InServer)
	r["retransmissions"] = table.Int(int64(e.Retransmissions))
	r["exact"] = table.Bool(e.IsExact())
	r["text"] = table.String(e.Summary)
	return r
}
