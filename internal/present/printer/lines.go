package printer

import (
	"bufio"
	"cmp"
	"slices"
	"strconv"

	"rmqsniff/internal/filter/field"
	"rmqsniff/internal/present/describe"
	"rmqsniff/internal/present/table"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
	"rmqsniff/internal/timefmt"
)

// textColumn describes a column of the readable lines.
type textColumn struct {
	heading prose.Format
	// field is the heading of a column that shows a field under its own name.
	field     string
	right     bool
	liveWidth int // its usual width
	// spare is set on a column that a narrow terminal may leave out. The last of them goes first.
	spare bool
}

var recordLayout = []textColumn{
	{heading: "No", right: true, liveWidth: 5},
	{heading: "Time", right: true},
	{heading: "Source", liveWidth: 16},
	{heading: "", liveWidth: 1},
	{heading: "Destination", liveWidth: 16},
	{heading: "Request", liveWidth: 22},
	{heading: "Result", liveWidth: 14},
	{heading: "Latency", right: true, liveWidth: 11},
	{heading: "Topic", liveWidth: 12},
	{heading: "Group", liveWidth: 12, spare: true},
	{heading: "Process", spare: true},
	{heading: "Info"},
}

// numberedLines is what the lines of records and those of messages share: each begins with a number and a time.
type numberedLines struct {
	*table.Columns
	clock timefmt.Clock
	row   table.Row
}

func newNumberedLines(out *bufio.Writer, style Style, layout []textColumn) numberedLines {
	var headings []string
	var widths, spare []int
	align := ""
	for i, column := range layout {
		if column.spare {
			spare = slices.Insert(spare, 0, i)
		}
		headings = append(headings, cmp.Or(column.field, column.heading.String()))
		widths = append(widths, column.liveWidth)
		if column.right {
			align += "r"
		} else {
			align += "l"
		}
	}
	columns := table.NewColumns(out, align, style.Colour)
	columns.Spare(spare...)
	if style.Live {
		columns.Reserve(widths...)
	}
	if style.Terminal {
		columns.WriteHeading(headings...)
	}
	return numberedLines{Columns: columns, clock: timefmt.Clock{Format: style.Time}}
}

// beginRow returns a row with r's number and time in it.
func (p *numberedLines) beginRow(r *record.Record) *table.Row {
	row := &p.row
	row.Reset()
	row.Text = strconv.AppendInt(row.Text, r.Number, 10)
	row.End()
	row.Text = p.clock.Append(row.Text, r.Time, r.Origin)
	row.End()
	return row
}

// lines prints a readable line for each record.
type lines struct {
	numberedLines
	clients, servers endCache
	summary          []byte
}

func newLines(out *bufio.Writer, style Style) *lines {
	return &lines{numberedLines: newNumberedLines(out, style, recordLayout)}
}

func (p *lines) Print(s *field.Subject) {
	r := s.Record
	row := p.beginRow(r)
	row.Tone = describe.Tone(r, describe.Slow)
	src := p.clients.text(r.Conn.Client, r.Conn.ClientName)
	dst := p.servers.text(r.Conn.Server, r.Conn.ServerName)
	if !r.FromClient {
		src, dst = dst, src
	}
	row.AddEscaped(src)
	row.AddEscaped([]byte(">"))
	row.AddEscaped(dst)
	// The names of codes are our own, and need no escaping.
	row.AddEscaped([]byte(r.RequestTitle()))
	row.AddEscaped([]byte(describe.Result(r)))
	row.Text = describe.AppendElapsed(row.Text, r)
	row.End()
	row.Add(r.Topic, r.Group, r.Conn.Process)
	p.summary = r.AppendSummary(p.summary[:0], prose.Results())
	row.AddBytes(p.summary)
	p.Write(row)
}
