// Package filter compiles display filters against the table of fields.
package filter

import (
	"slices"
	"strings"
	"time"

	"rmqsniff/internal/filter/field"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
	"rmqsniff/internal/textfmt"
)

// The limits of an expression.
const (
	maxLength  = 64 << 10
	maxNesting = 100
)

// Filter is a compiled expression, safe for concurrent use. A nil Filter matches
// all records but the hidden ones.
type Filter struct {
	text       string
	root       *node
	names      []*soughtName
	sharedOnly bool
	hints      []prose.Text
	fields     []*field.Field // those that it reads
}

// Compile parses an expression, after Unwrap. Times of day in it are in zone. It returns nil
// for a blank one, and any error is an *Error.
func Compile(text string, zone *time.Location) (*Filter, error) {
	if len(text) > maxLength {
		return nil, &Error{Message: prose.Textf("the filter is longer than %d KiB", maxLength>>10)}
	}
	return parse(Unwrap(text), zone)
}

func parse(text string, zone *time.Location) (*Filter, error) {
	p := parser{text: text, zone: zone, filter: &Filter{text: text, sharedOnly: true}}
	p.tokens, p.err = lex(text)
	if p.err == nil && p.peek().kind == end {
		return nil, nil
	}
	p.filter.root = p.either()
	if p.peek().kind != end {
		p.failAtLeftover()
	}
	if p.err != nil {
		return nil, p.err
	}
	return p.filter, nil
}

// Match tests a subject.
func (f *Filter) Match(s *field.Subject) bool {
	if f.hides(s) {
		return false
	}
	return f == nil || f.root.holds(s)
}

// MatchNow tests a record as it comes from the pipeline. If it is a request, the result may
// not be known until it is answered or settled: then test it again with Match.
func (f *Filter) MatchNow(s *field.Subject) (matches, known bool) {
	if !isOpen(s.Record) || !f.Needs(field.Late) || f.hides(s) {
		return f.Match(s), true
	}
	return f.root.holdsWhileOpen(s, needsOutcome)
}

func isOpen(r *record.Record) bool { return r.Type == record.Request && r.Outcome == record.Open }

// hides is true of a hidden record, unless the filter names a field that reveals those.
func (f *Filter) hides(s *field.Subject) bool { return s.Hidden && !f.Needs(field.Reveals) }

// Needs reports whether the filter names a field with any of those traits.
func (f *Filter) Needs(t field.Trait) bool { return f != nil && f.root.traits&t != 0 }

// SharedOnly reports whether a request alone settles whether its exchange matches.
func (f *Filter) SharedOnly() bool { return f == nil || f.sharedOnly }

// Hints says how parts of the filter were understood, for when it matches nothing.
func (f *Filter) Hints() []prose.Text {
	if f == nil {
		return nil
	}
	return slices.Clone(f.hints)
}

// Notes says what the filter has met so far that may have kept it from matching: a name that
// is there only with a namespace, a path that no body has, or bodies that it could not read.
func (f *Filter) Notes() []prose.Text {
	if f == nil {
		return nil
	}
	notes := f.nearNames()
	for _, read := range f.fields {
		notes = append(notes, read.Notes()...)
	}
	return prose.Distinct(notes)
}

// Error is a mistake in an expression.
type Error struct {
	Message    prose.Text
	Text       string
	Start, End int // bytes of Text
}

func (e *Error) Error() string { return e.Message.In(prose.English) }

// Unwrap returns the error in the form that prose translates.
func (e *Error) Unwrap() error { return prose.Errorf("%s", e.Message) }

// Caret returns two lines: the expression, escaped, and a mark under the mistake.
func (e *Error) Caret() (expression, mark string) {
	const shown = 100 // bytes of each part
	before := e.Text[:e.Start]
	if len(before) > shown {
		leftOut := textfmt.Head(before, len(before)-shown)
		before = "…" + before[len(leftOut):]
	}
	before = textfmt.Escape(before)
	mistake := textfmt.Escape(textfmt.Head(e.Text[e.Start:e.End], shown))
	after := textfmt.Escape(textfmt.Head(e.Text[e.End:], shown))

	indent := strings.Repeat(" ", textfmt.Width(before))
	underline := "^" + strings.Repeat("~", max(0, textfmt.Width(mistake)-1))
	return before + mistake + after, indent + underline
}
