// Package printer prints records and messages for the commands that have no screen.
package printer

import (
	"bufio"
	"slices"

	"rmqsniff/internal/filter/field"
	"rmqsniff/internal/present/table"
	"rmqsniff/internal/timefmt"
)

// Printer writes subjects in one form. Write errors stay in its Writer.
type Printer interface {
	Print(*field.Subject)
	// Flush passes on what was held back to line columns up.
	Flush()
}

// Style is how to print.
type Style struct {
	Format table.Format
	Time   timefmt.Format
	Fields []*field.Field // from -e
	// Terminal adds a heading to lines of text, and Colour their tones.
	Terminal, Colour bool
	Verbose, Hex     bool
	// Live lines cannot wait for their columns to be sized, so these begin at their usual widths.
	Live bool
	// Unstored is set if the messages are Unconfirmed ones.
	Unstored bool
	// SortedBy is the field that the messages are in the order of, if any. Their lines of text show it.
	SortedBy *field.Field
}

// The columns of CSV without -e. Scripts count on their order, so a new one goes last.
var (
	recordColumns = field.NamedAll("frame", "time", "src", "dst", "type", "code", "name", "request_name", "opaque",
		"status", "latency", "held", "topic", "group", "length", "info", "client_name", "server_name", "process")
	messageColumns = field.NamedAll("frame", "time", "message.event", "message.topic", "group", "client_ip",
		"message.keys", "message.tags", "message.id", "result", "message.queue_id", "message.queue_offset",
		"message.body_length", "message.body", "message.age_ms", "client_name", "server_name", "process")
	unstoredColumns = slices.Concat(messageColumns, field.NamedAll("message.stored", "message.tries", "message.reason"))
)

// Records returns the Printer of records for a style.
func Records(out *bufio.Writer, style Style) Printer {
	if len(style.Fields) == 0 && style.Format.IsCSV() {
		style.Fields = recordColumns
	}
	switch {
	case len(style.Fields) > 0:
		return newFields(out, style, "")
	case style.Format == table.JSON:
		return &objects{out: out, appendObject: (*field.Subject).AppendRecordJSON}
	case style.Verbose || style.Hex:
		return newVerbose(out, style)
	}
	return newLines(out, style)
}

// Messages returns the Printer of subjects with a Message, for a style.
func Messages(out *bufio.Writer, style Style) Printer {
	if len(style.Fields) == 0 && style.Format.IsCSV() {
		style.Fields = messageColumns
		if style.Unstored {
			style.Fields = unstoredColumns
		}
	}
	switch {
	case len(style.Fields) > 0:
		return newFields(out, style, field.MessagePrefix)
	case style.Format == table.JSON:
		return &objects{out: out, appendObject: (*field.Subject).AppendMessageJSON}
	}
	return newMessageLines(out, style)
}

// objects prints lines of JSON.
type objects struct {
	out          *bufio.Writer
	appendObject func(*field.Subject, []byte) []byte
}

func (o *objects) Print(s *field.Subject) {
	o.out.Write(o.appendObject(s, o.out.AvailableBuffer()))
}

func (o *objects) Flush() {}
