// Package figures prints what stats counts.
package figures

import (
	"math"
	"slices"
	"strings"
	"time"

	"rmqsniff/internal/insight/stats"
	"rmqsniff/internal/present/table"
	"rmqsniff/internal/prose"
)

// Column shows one figure of a group.
type Column struct {
	table.Column
	// Cell returns the figure of a group that was counted over span.
	Cell func(row *stats.Row, span time.Duration) table.Cell
}

var sumColumns = []Column{
	column("count", "Count", func(r *stats.Row) table.Cell { return table.Int(r.Count) }),
	{Column: table.Column{Name: "rate", Heading: "Rate/s", Right: true}, Cell: rateCell},
	column("bytes", "Bytes", func(r *stats.Row) table.Cell { return table.Bytes(r.Bytes) }),
	column("errors", "Errors", func(r *stats.Row) table.Cell { return table.Int(r.Errors) }),
	column("unanswered", "Unanswered", func(r *stats.Row) table.Cell { return table.Int(r.Unanswered) }),
}

// Columns are those of a table of exchanges.
var Columns = slices.Concat(sumColumns, percentileColumns("p50"), []Column{
	column("held_p50_ms", "Held p50", func(r *stats.Row) table.Cell { return timeCell(r.Held, r.Held.P50) }),
	column("held_max_ms", "Held max", func(r *stats.Row) table.Cell { return timeCell(r.Held, r.Held.Max) }),
})

// messageColumns are those of a table of messages.
var messageColumns = slices.Concat(sumColumns, percentileColumns("Age p50"), []Column{
	column("wait_p50_ms", "Wait p50", func(r *stats.Row) table.Cell { return timeCell(r.Wait, r.Wait.P50) }),
	column("wait_max_ms", "Wait max", func(r *stats.Row) table.Cell { return timeCell(r.Wait, r.Wait.Max) }),
	column("commit_p50_ms", "Commit p50", func(r *stats.Row) table.Cell { return timeCell(r.Commit, r.Commit.P50) }),
	column("commit_max_ms", "Commit max", func(r *stats.Row) table.Cell { return timeCell(r.Commit, r.Commit.Max) }),
})

// capacityColumns come after all others, where a new column of a CSV file belongs.
var capacityColumns = []Column{
	{Column: table.Column{Name: "byte_rate", Heading: "Bytes/s", Right: true}, Cell: byteRateCell},
	column("peak_rate", "Peak/s", func(r *stats.Row) table.Cell { return peakCell(r, table.Int(r.Peak.Count)) }),
	column("peak_byte_rate", "Peak bytes/s", func(r *stats.Row) table.Cell { return peakCell(r, table.Bytes(r.Peak.Bytes)) }),
}

// percentileColumns show the latency of exchanges, or the age of messages.
func percentileColumns(firstHeading prose.Format) []Column {
	return []Column{
		column("p50_ms", firstHeading, func(r *stats.Row) table.Cell { return timeCell(r.Latency, r.Latency.P50) }),
		column("p95_ms", "p95", func(r *stats.Row) table.Cell { return timeCell(r.Latency, r.Latency.P95) }),
		column("p99_ms", "p99", func(r *stats.Row) table.Cell { return timeCell(r.Latency, r.Latency.P99) }),
		column("max_ms", "Max", func(r *stats.Row) table.Cell { return timeCell(r.Latency, r.Latency.Max) }),
	}
}

func column(name string, heading prose.Format, cell func(*stats.Row) table.Cell) Column {
	return Column{
		Column: table.Column{Name: name, Heading: heading, Right: true},
		Cell:   func(row *stats.Row, _ time.Duration) table.Cell { return cell(row) },
	}
}

func rateCell(row *stats.Row, span time.Duration) table.Cell {
	if span <= 0 {
		return table.Cell{}
	}
	rate := float64(row.Count) / span.Seconds()
	return table.Cell{Text: table.Float(rate, 2).Text, Literal: table.Float(rate, 4).Literal}
}

func byteRateCell(row *stats.Row, span time.Duration) table.Cell {
	if span <= 0 {
		return table.Cell{}
	}
	rate := float64(row.Bytes) / span.Seconds()
	return table.Cell{Text: table.Bytes(int64(math.Round(rate))).Text, Literal: table.Float(rate, 2).Literal}
}

func peakCell(row *stats.Row, cell table.Cell) table.Cell {
	if row.Other {
		return table.Cell{}
	}
	return cell
}

// timeCell shows one time of a spread, or nothing if the spread is empty.
func timeCell(spread stats.Spread, d time.Duration) table.Cell {
	if spread.Count == 0 {
		return table.Cell{}
	}
	return table.Millis(d)
}

// spareFigures lists the columns that a narrow terminal leaves out, the most useful first.
var spareFigures = []string{
	"p50_ms", "p99_ms", "wait_max_ms", "commit_max_ms", "bytes", "held_p50_ms", "wait_p50_ms", "commit_p50_ms", "rate", "held_max_ms", "p95_ms",
	"byte_rate", "peak_rate", "peak_byte_rate",
}

// fitted returns the column with what a narrow terminal needs to know. The figure that the rows are sorted by always stays.
func (c Column) fitted(sort *stats.Figure) table.Column {
	fitted := c.Column
	isSortedBy := sort != nil && sort.Name == strings.TrimSuffix(c.Name, "_ms")
	if !isSortedBy {
		fitted.Spare = 1 + slices.Index(spareFigures, c.Name)
		fitted.Rare = c.Name == "errors" || c.Name == "unanswered"
	}
	return fitted
}
