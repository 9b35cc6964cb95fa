package table

import (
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
)

// FormatNames is indexed by Format.
var FormatNames = []string{"text", "json", "csv", "fields"}

// Separator returns what stands between the cells of CSV or Fields.
func (f Format) Separator() byte {
	if f == CSV {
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
