// Package delays prints where the time went, as latency finds it.
package delays

import (
	"bufio"
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"rmqsniff/internal/insight/latency"
	"rmqsniff/internal/insight/stats"
	"rmqsniff/internal/present/describe"
	"rmqsniff/internal/present/table"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/textfmt"
	"rmqsniff/internal/timefmt"
)

const (
	// mostPairs is how many rows of clients and servers the text has. The other formats have all.
	mostPairs = 20
	barWidth  = 24
	// The three parts differ in shade, so that they need no colour.
	clientBlock, networkBlock, serverBlock = "░", "▒", "█"
)

// WriteText writes the table of clients and servers, the slowest exchanges and the notes.
func WriteText(out *bufio.Writer, result *latency.Result, clock timefmt.Clock, colour bool) {
	writePairs(out, result.Pairs, colour)
	if len(result.Slowest) > 0 {
		fmt.Fprintf(out, "\n%s\n", prose.Sprintf("The slowest exchanges:"))
		writeSlowest(out, result.Slowest, &clock, colour)
	}
	if len(result.Notes) > 0 {
		out.WriteString("\n")
	}
	for _, note := range prose.Strings(result.Notes) {
		table.WriteLine(out, "- ", note)
	}
}

// figure is a column of numbers. spare is as in table.Column.
func figure(heading prose.Format, spare int) table.Column {
	return table.Column{Heading: heading, Right: true, Spare: spare}
}

// pairColumns are for a width. On a terminal too narrow for all, each part keeps its highest time.
func pairColumns(width int) []table.Column {
	const roomForAll = 150
	columns := []table.Column{
		{Heading: "Client"},
		{Heading: "Process", Spare: 3},
		{Heading: "Server"},
		figure("Count", 1),
		figure("Unanswered", 0),
		figure("Retransmitted", 2),
	}
	if width == 0 || width >= roomForAll {
		return append(columns,
			figure("In client p50", 0), figure("p99", 0), figure("Max", 0),
			figure("Network p50", 0), figure("p99", 0), figure("Max", 0),
			figure("In server p50", 0), figure("p99", 0), figure("Max", 0),
		)
	}
	var noP99 table.Column
	return append(columns,
		figure("Client p50", 5), noP99, figure("Client max", 0),
		figure("Network p50", 6), noP99, figure("Network max", 0),
		figure("Server p50", 4), noP99, figure("Server max", 0),
	)
}

func writePairs(out *bufio.Writer, pairs []latency.Pair, colour bool) {
	columns := pairColumns(table.TerminalWidth())
	rows := table.NewTable(out, table.Text, colour, columns)
	for _, p := range pairs[:min(len(pairs), mostPairs)] {
		cells := table.Strings(clientText(p.Ends), p.Process, serverText(p.Ends))
		if p.Other {
			cells = []table.Cell{table.Words("other"), {}, table.Words("other")}
		}
		cells = append(cells, table.Int(p.Count), unlessZero(p.Unanswered), unlessZero(p.Retransmitted))
		cells = append(cells, spreadCells(p.InClient)...)
		cells = append(cells, spreadCells(p.InNetwork)...)
		cells = append(cells, spreadCells(p.InServer)...)
		tone := textfmt.Plain
		if p.Unanswered > 0 {
			tone = textfmt.Bad
		}
		rows.Write(tone, cells...)
	}
	rows.Flush()
	rows.WriteOmitted()
	if len(pairs) > mostPairs {
		fmt.Fprintln(out, prose.Sprintf("and %d more with shorter times, which -T csv lists", len(pairs)-mostPairs))
	}
}

func clientText(ends latency.Ends) string { return cmp.Or(ends.ClientName, ends.Client.String()) }

// serverText keeps the address beside a name, which a master shares with its slaves.
func serverText(ends latency.Ends) string {
	if ends.ServerName == "" {
		return ends.Server.String()
	}
	return ends.Server.String() + " (" + ends.ServerName + ")"
}

func unlessZero(n int64) table.Cell {
	if n == 0 {
		return table.Cell{}
	}
	return table.Int(n)
}

// spreadCells returns p50, p99 and the maximum.
func spreadCells(spread stats.Spread) []table.Cell {
	if spread.Count == 0 {
		return make([]table.Cell, 3)
	}
	return []table.Cell{table.Millis(spread.P50), table.Millis(spread.P99), table.Millis(spread.Max)}
}

func inClientCell(parts latency.Parts) table.Cell {
	if !parts.HasClient {
		return table.Cell{}
	}
	return table.Millis(parts.InClient)
}

func writeSlowest(out *bufio.Writer, slowest []latency.Exchange, clock *timefmt.Clock, colour bool) {
	const legend = clientBlock + " client " + networkBlock + " network " + serverBlock + " server"
	columns := []table.Column{
		figure("No", 0),
		figure("Time", 3),
		{Heading: "Client"},
		{Heading: "Server"},
		{Heading: "Request", Spare: 1},
		figure("Total", 2),
		figure("In client", 0),
		figure("Network", 0),
		figure("In server", 0),
		{Heading: legend, Spare: 5},
		{Heading: "{#exchange}About", Spare: 4},
	}
	rows := table.NewTable(out, table.Text, colour, columns)
	rows.ClipLast()
	for _, e := range slowest {
		tone := textfmt.Plain
		if e.Total() >= describe.Slow {
			tone = textfmt.Warn
		}
		rows.Write(tone,
			table.String(strconv.FormatInt(e.Frame, 10)),
			table.Time(e.Time, e.Origin, clock),
			table.String(clientText(e.Ends)),
			table.String(cmp.Or(e.ServerName, e.Server.String())),
			table.String(e.Request),
			table.Millis(e.Total()),
			inClientCell(e.Parts),
			table.Millis(e.InNetwork),
			table.Millis(e.InServer),
			table.String(bar(e.Parts, slowest[0].Total())),
			table.String(about(&e)),
		)
	}
	rows.Flush()
	rows.WriteOmitted()
}

func about(e *latency.Exchange) string {
	const longest = 48
	text := strings.TrimSpace(e.Topic + " " + e.Summary)
	if len(text) > longest { // without the mark, a key that is cut would pass for another
		text = textfmt.Head(text, longest) + "…"
	}
	if e.Retransmissions > 0 {
		return prose.Sprintf("%s (retransmissions: %d)", text, e.Retransmissions)
	}
	return text
}

// bar draws the three parts one after another. It rounds their ends and not their lengths, so that they add up.
func bar(parts latency.Parts, longest time.Duration) string {
	cellOf := func(d time.Duration) int { return int(math.Round(barWidth * float64(d) / float64(max(longest, 1)))) }
	clientEnd := cellOf(parts.InClient)
	networkEnd := cellOf(parts.InClient + parts.InNetwork)
	serverEnd := cellOf(parts.Total())
	return strings.Repeat(clientBlock, clientEnd) +
		strings.Repeat(networkBlock, networkEnd-clientEnd) +
		strings.Repeat(serverBlock, serverEnd-networkEnd)
}
