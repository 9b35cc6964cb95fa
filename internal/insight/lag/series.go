package lag

import (
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/model"
	"rmqsniff/internal/record"
)

// Series is a record.Sink that feeds a model, and pauses at the end of each interval of capture time.
// Intervals in which nothing at all was captured make one pause together.
type Series struct {
	*model.Model
	Interval time.Duration
	// Relative counts the intervals from the first packet. Otherwise they end at round times.
	Relative bool
	// Pause is called with the model as it stood at the end of an interval, and at the end of the capture.
	Pause func(end, origin capture.Time)

	next capture.Time
}

// Record implements record.Sink.
func (s *Series) Record(r *record.Record) {
	s.reach(r.Time, r.Origin)
	s.Model.Record(r)
}

// Progress implements record.Sink.
func (s *Series) Progress(report *record.Report) error {
	if report.First != 0 {
		s.reach(report.Now, report.First)
	}
	err := s.Model.Progress(report)
	if report.Final {
		s.Pause(report.Now, report.First)
	}
	return err
}

func (s *Series) reach(now, origin capture.Time) {
	if now < s.next {
		return
	}
	if s.next != 0 {
		s.Clock.Advance(s.next)
		s.Pause(s.next, origin)
	}
	var zero capture.Time
	if s.Relative {
		zero = origin
	}
	s.next = zero.Add(now.Sub(zero).Truncate(s.Interval) + s.Interval)
}
