package table

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/textfmt"
	"rmqsniff/internal/timefmt"
)

// Cell is a value in a Table. The zero Cell is an absent one.
type Cell struct {
	Text string // for people, not yet escaped
	// Literal is the value in JSON. If it is empty, that is Text as a string.
	Literal string
	// English is what programs get in place of a Text that is translated.
	English string
}

// String returns a cell of text.
func String(s string) Cell { return Cell{Text: s} }

// Words returns a cell of our own words, which people get in their language and programs in English.
func Words(format prose.Format, args ...any) Cell {
	return Cell{Text: prose.Sprintf(format, args...), English: prose.English.Sprintf(format, args...)}
}

// Strings returns a cell of text for each string.
func Strings(texts ...string) []Cell {
	cells := make([]Cell, len(texts))
	for i, text := range texts {
		cells[i] = String(text)
	}
	return cells
}

// Int returns a cell with a count.
func Int(n int64) Cell {
	return Cell{Text: textfmt.Commas(n), Literal: strconv.FormatInt(n, 10)}
}

// Float returns a cell with that many decimals.
func Float(x float64, decimals int) Cell {
	text := strconv.FormatFloat(x, 'f', decimals, 64)
	return Cell{Text: text, Literal: text}
}

// Bytes returns a cell with a size.
func Bytes(n int64) Cell {
	return Cell{Text: textfmt.Size(n), Literal: strconv.FormatInt(n, 10)}
}

// Millis returns a cell with a length of time, which programs get in milliseconds.
func Millis(d time.Duration) Cell {
	return Cell{Text: textfmt.Duration(d), Literal: string(textfmt.AppendMillis(nil, d))}
}

// Time returns a cell with a moment in a capture that began at origin. Without a clock, it is in UTC.
func Time(at, origin capture.Time, clock *timefmt.Clock) Cell {
	if clock == nil {
		return String(string(timefmt.AppendRFC3339(nil, at)))
	}
	return String(string(clock.Append(nil, at, origin)))
}

// Bool returns a cell that is true or false.
func Bool(set bool) Cell {
	text := strconv.FormatBool(set)
	return Cell{Text: text, Literal: text}
}

func (c Cell) forPrograms() string { return cmp.Or(c.English, c.Text) }

// isBare reports whether the cell is a number or a boolean, which needs no quotes in any format.
func (c Cell) isBare() bool {
	return c.Literal != "" && !strings.ContainsAny(c.Literal[:1], `"[{`)
}
