package table

import (
	"bufio"
	"bytes"

	"rmqsniff/internal/textfmt"
)

// Format is a form of output.
type Format uint8

// The formats of -T.
const (
	Text Format = iota
	JSON
	CSV
	Fields // separated by tabs
	Excel  // CSV after a byte order mark
)

// FormatNames is indexed by Format.
var FormatNames = []string{"text", "json", "csv", "fields", "excel"}

// IsCSV reports whether the format is CSV, with a byte order mark or without.
func (f Format) IsCSV() bool { return f == CSV || f == Excel }

// WriteCSVHeading begins a file of CSV. Without a byte order mark, Excel would read it in the system's old encoding, such as GBK.
func (f Format) WriteCSVHeading(out *bufio.Writer, names []string) {
	line := out.AvailableBuffer()
	if f == Excel {
		line = append(line, "\ufeff"...)
	}
	for i, name := range names {
		if i > 0 {
			line = append(line, f.Separator())
		}
		line = AppendCSV(line, name)
	}
	out.Write(append(line, '\n'))
}

// Separator returns what stands between the cells of CSV or Fields.
func (f Format) Separator() byte {
	if f.IsCSV() {
		return ','
	}
	return '\t'
}

// AppendCSV appends text as a CSV cell that no spreadsheet takes for a formula.
func AppendCSV[T textfmt.Chars](dst []byte, text T) []byte {
	start := len(dst)
	dst = textfmt.AppendCell(dst, text, textfmt.SplitsCSV)
	cell := dst[start:]
	isGuarded := bytes.HasPrefix(cell, []byte("'"))
	needsQuotes := isGuarded || bytes.ContainsAny(cell, `,";`)
	if !needsQuotes {
		return dst
	}
	cell = bytes.ReplaceAll(cell, []byte(`"`), []byte(`""`)) // always a copy
	dst = append(dst[:start], '"')
	dst = append(dst, cell...)
	return append(dst, '"')
}
