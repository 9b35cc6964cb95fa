// Package column defines the columns of the lists of commands and messages: those that
// are built in, and one for any field that a filter knows.
package column

import (
	"slices"
	"strings"
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/filter/field"
	"rmqsniff/internal/history/query"
	cells "rmqsniff/internal/present/table"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
	"rmqsniff/internal/textfmt"
	"rmqsniff/tui/internal/grid"
	"rmqsniff/tui/internal/text"
	"rmqsniff/tui/internal/view"
)

// Row is what the cells of a row are made from. Its record may lack its bytes, and then a row of messages lacks its Message.
type Row struct {
	field.Subject
	Clock view.Clock
	// ForFile is set while the row is saved. A file is in English, whatever the screen is in.
	ForFile bool
	// Previous is the time of the row before, or 0, and Now the time that the capture has reached.
	Previous, Now capture.Time
	// Slow and Servers are set only for the screen. Slow is the latency from which a request is marked.
	Slow    time.Duration
	Servers ServerLabels
}

// Last returns the record that tells how the row ended: the response, if the row has one.
func (r *Row) Last() *record.Record { return query.LastOf(&r.Subject) }

// Summarise returns what one of the row's records is about.
func (r *Row) Summarise(half *record.Record) string {
	if r.ForFile {
		return string(half.AppendSummary(nil, prose.English))
	}
	return half.Summary()
}

// Column is one column of a list.
type Column struct {
	grid.Column
	// Name is what the user types for it.
	Name string
	// Order sorts the list by it.
	Order query.Order
	// Deep cells need the frame's bytes, which may be megabytes, and so are made in the background.
	Deep bool
	// Unit, if set, follows the name in a CSV file.
	Unit string
	// Picture is set on a column that is drawn and not written. It is left out of a CSV file.
	Picture bool
	Cell    func(*Row) cells.Cell
	// Label, if set, stands in place of the cell on the screen, but not in a file.
	Label func(*Row) string
	// Sign, if set, gives a character that stands before the cell on the screen, but not in a file.
	Sign func(*Row) string
	// Style, if set, colours the cell in a row that needs no attention.
	Style func(*Row) text.Style
}

// Ranked returns the column with another rank.
func (c Column) Ranked(rank int) Column {
	c.Rank = rank
	return c
}

// Set is the columns that are built in for one list, and those of them that it starts with.
type Set struct {
	BuiltIn  []Column
	Standard string
}

// Lookup finds a built-in column, or else makes one for a field.
func (s Set) Lookup(name string) (Column, error) {
	for _, c := range s.BuiltIn {
		if strings.EqualFold(c.Name, name) {
			return c, nil
		}
	}
	f, err := field.Lookup(name)
	if err != nil {
		return Column{}, err
	}
	return ofField(f), nil
}

// Parse reads the names of columns. If the text begins with +, they are added to the standard ones.
func (s Set) Parse(typed string) ([]Column, error) {
	typed, adds := strings.CutPrefix(strings.TrimSpace(typed), "+")
	var columns []Column
	if adds {
		columns, _ = s.Parse(s.Standard) // those are built in
	}
	for _, name := range Names(typed) {
		c, err := s.Lookup(name)
		switch {
		case err != nil:
			return nil, err
		case Index(columns, c.Name) >= 0:
		case adds:
			columns = Insert(columns, c)
		default:
			columns = append(columns, c)
		}
	}
	if len(columns) == 0 {
		return nil, prose.Errorf("name at least one column, such as %s", s.Standard)
	}
	return columns, nil
}

// Names splits a list of names at commas and spaces.
func Names(typed string) []string {
	return strings.FieldsFunc(typed, func(r rune) bool { return strings.ContainsRune(", ，", r) })
}

// Complete completes the last name of a list, if that begins a field's name or one of the extra names.
// Where several fit, the shortest is taken.
func Complete(typed string, extra ...string) string {
	stem := typed[:strings.LastIndexAny(typed, ", +")+1]
	begun := strings.ToLower(typed[len(stem):])
	best := ""
	for _, name := range slices.Concat(extra, field.Names()) {
		fits := len(name) > len(begun) && strings.HasPrefix(strings.ToLower(name), begun)
		if fits && (best == "" || len(name) < len(best)) {
			best = name
		}
	}
	if best == "" || begun == "" {
		return typed
	}
	return stem + best
}

// Index returns the place of the column with that name, or -1.
func Index(columns []Column, name string) int {
	return slices.IndexFunc(columns, func(c Column) bool { return c.Name == name })
}

// Insert returns the columns with one more, which a narrow screen keeps. It comes last, or before the column of sentences.
func Insert(columns []Column, c Column) []Column {
	c.Rank = grid.TopRank
	place := len(columns)
	if place > 0 && columns[place-1].Most == 0 {
		place--
	}
	return slices.Insert(slices.Clone(columns), place, c)
}

func ofField(f *field.Field) Column {
	isNumber := slices.Contains([]field.Kind{field.Number, field.Size, field.Duration, field.Millis}, f.Kind)
	c := Column{
		Column: grid.Column{Title: cells.Verbatim(f.Name), Least: 16, Most: 40, Reserved: 1, Rank: grid.TopRank, Right: isNumber},
		Name:   f.Name,
		Order:  query.Order(f.Name),
		Deep:   f.Is(field.Deep),
		Cell:   func(r *Row) cells.Cell { return fieldCell(r, f) },
	}
	if f.Kind == field.Duration {
		c.Unit = "_ms"
	}
	return c
}

func fieldCell(r *Row, f *field.Field) cells.Cell {
	const longest = 1 << 10 // a body may be megabytes
	values := r.Shown(f)
	if len(values) == 1 {
		number := values[0].Num
		switch f.Kind {
		case field.Duration, field.Millis:
			return cells.Millis(time.Duration(number))
		case field.Size:
			return cells.Bytes(number)
		case field.Time:
			return cells.String(r.Clock.Time(capture.Time(number)))
		}
	}
	values = values[:min(len(values), longest)]
	for i := range values {
		values[i].Text = textfmt.Head(values[i].Text, longest)
	}
	joined := string(textfmt.Head(f.AppendJoined(nil, values), longest))
	if f.Kind == field.Number && len(values) == 1 {
		return cells.Cell{Text: joined, Literal: joined}
	}
	return cells.String(joined)
}
