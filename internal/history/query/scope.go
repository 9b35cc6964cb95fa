package query

import (
	"cmp"
	"sort"

	"rmqsniff/capture"
	"rmqsniff/internal/filter"
)

// Scope is the part of the history that a question is about.
type Scope struct {
	Filter *filter.Filter
	// Until, unless it is 0, leaves out the records from that number on.
	Until int64
	Range Range
}

// Range is a span of time, with both its ends. An end that is 0 is open.
type Range struct{ From, To capture.Time }

// Overlaps reports whether the range has anything in common with the time from first to last.
func (r Range) Overlaps(first, last capture.Time) bool {
	return last >= r.From && (r.To == 0 || first <= r.To)
}

// bounds returns the first and the last record of the scope. If there is none, last is less than first.
func (sc Scope) bounds(s *Session) (first, last int64) {
	first, last = s.Bounds()
	if sc.Until != 0 {
		last = min(last, sc.Until-1)
	}
	if sc.Range.From != 0 {
		first = s.firstFrom(sc.Range.From, first, last)
	}
	if sc.Range.To != 0 {
		last = s.firstFrom(sc.Range.To+1, first, last) - 1
	}
	return first, last
}

// firstFrom returns the first of some records that came at the time t or later, or last+1.
func (s *Session) firstFrom(t capture.Time, first, last int64) int64 {
	skipped := sort.Search(int(max(0, last-first+1)), func(i int) bool {
		return s.timeReachedAt(first+int64(i)) >= t
	})
	return first + int64(skipped)
}

// timeReachedAt returns how far the capture had got when a record came. The record's own time
// may be seconds older: a failure to connect, for one, has the time of its last packet.
func (s *Session) timeReachedAt(number int64) capture.Time {
	const mostLookedAt = 256
	var reached capture.Time
	for earlier := number; earlier > number-mostLookedAt; earlier-- {
		head, _ := s.Head(earlier)
		reached = max(reached, head.Time)
	}
	return reached
}

// isComplete reports whether no further record can come into the scope.
func (sc Scope) isComplete(s *Session) bool { return sc.Until != 0 || s.Status().Ended }

// axis returns the time in which the records of the scope lie, in so many slots.
func (sc Scope) axis(s *Session, slots int) Axis {
	status := s.Status()
	from := status.First
	to := status.Now
	first, last := sc.bounds(s)
	if oldest, held := s.Head(first); held && first > 1 {
		from = oldest.Time
	}
	if last >= first && sc.Until != 0 {
		to = s.timeReachedAt(last)
	}
	return Axis{From: cmp.Or(sc.Range.From, from), To: cmp.Or(sc.Range.To, to), Slots: slots}
}
