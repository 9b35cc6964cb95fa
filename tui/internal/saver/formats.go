package saver

import (
	"bufio"
	"path/filepath"
	"slices"
	"strings"

	"rmqsniff/internal/filter"
	"rmqsniff/internal/history/query"
	cells "rmqsniff/internal/present/table"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/textfmt"
	"rmqsniff/internal/timefmt"
	"rmqsniff/tui/internal/view"
)

// The endings of a file's name that choose its format. Any other gets packets too.
const (
	packets = ".pcapng"
	json    = ".json"
	csv     = ".csv"
	report  = ".html"
)

// Request is what is to be saved.
type Request struct {
	view.Export
	// Scope is the packets and records to save if the view is no list.
	Scope query.Scope
	// ReportFilter is the user's filter, or nil. The report follows it from every view, since a page is made to be passed on.
	ReportFilter     *filter.Filter
	ReportFilterText string
	Time             timefmt.Format
	// Unfinished says that the view was still looking for rows, so the Sheet lacks some.
	Unfinished bool
	// Stem is the name to offer, without its ending.
	Stem string
}

// formats lists the endings that are offered. The first is the nearest to what the view shows.
func (r Request) formats() []string {
	switch {
	case r.Report:
		return []string{report, csv, packets}
	case r.Listing != nil:
		return []string{packets, json, csv, report}
	}
	return []string{csv, packets, json, report}
}

// subject names what the first format holds.
func (r Request) subject() prose.Format {
	switch {
	case r.Report:
		return r.reportName()
	case r.Listing == nil:
		return "this table"
	case r.Listing.Unit == query.Messages:
		return "these messages"
	case r.Listing.Scope != query.Scope{}:
		return "these rows"
	}
	return "all packets"
}

func formatOf(path string) string {
	switch strings.ToLower(filepath.Ext(path)) {
	case json, ".jsonl":
		return json
	case csv:
		return csv
	case report, ".htm":
		return report
	}
	return packets
}

// withNextFormat changes the ending of a name to the next that is offered.
func (r Request) withNextFormat(name string) string {
	formats := r.formats()
	next := (slices.Index(formats, formatOf(name)) + 1) % len(formats)
	return strings.TrimSuffix(name, filepath.Ext(name)) + formats[next]
}

// start begins to write the file, in the format that its name asks for.
func (r Request) start(session *query.Session, path string) *query.Job[query.Saved] {
	listing := query.Listing{Scope: r.Scope}
	if r.Listing != nil {
		listing = *r.Listing
	}
	switch formatOf(path) {
	case json:
		return session.SaveJSON(listing, path)
	case csv:
		return session.SaveRows(path, r.Sheet.Rows, r.beginCSV)
	case report:
		return r.startReport(session, path)
	}
	return session.SavePackets(listing, path)
}

func (r Request) beginCSV(out *bufio.Writer) (writeRow func(int)) {
	var columns []cells.Column
	for _, name := range r.Sheet.Names {
		columns = append(columns, cells.Column{Name: name})
	}
	table := cells.NewTable(out, cells.Excel, false, columns)
	return func(row int) { table.Write(textfmt.Plain, r.Sheet.Cells(row)...) }
}
