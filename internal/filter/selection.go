package filter

import (
	"rmqsniff/internal/filter/field"
	"rmqsniff/internal/record"
)

// Selection returns the filter as a test for readers that must see every record. It is nil if there is no filter.
func (f *Filter) Selection() func(*record.Record) bool {
	if f == nil {
		return nil
	}
	var subject field.Subject
	var shown record.Record
	return func(r *record.Record) bool {
		subject.Record = r
		if r.Hidden { // a failed connection is hidden until its address is known, but may turn out to be evidence
			shown = *r
			shown.Hidden = false
			subject.Record = &shown
		}
		return f.Match(&subject)
	}
}

// MatchExchange points a subject at a request and its response, which may be nil, and reports whether they match.
func (f *Filter) MatchExchange(subject *field.Subject, request, response *record.Record) bool {
	subject.Record = request
	subject.Partner = response
	return f.Match(subject)
}
