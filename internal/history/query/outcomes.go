package query

import (
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/filter/field"
	"rmqsniff/internal/record"
)

// LastOf returns the record that tells how a row ended: the response, if it has one.
func LastOf(s *field.Subject) *record.Record {
	if s.Partner != nil {
		return s.Partner
	}
	return s.Record
}

// ExchangeSize returns the bytes of a record and of its response.
func ExchangeSize(s *field.Subject) int {
	if s.Partner == nil {
		return s.Length
	}
	return s.Length + s.Partner.Length
}

// Waited returns how long a request has been waiting, if it is still open or was when the capture ended.
func Waited(r *record.Record, now capture.Time) (time.Duration, bool) {
	isOpen := r.Outcome == record.Open || r.Outcome == record.Pending
	if r.Type != record.Request || !isOpen {
		return 0, false
	}
	return max(0, now.Sub(r.Time)), true
}
