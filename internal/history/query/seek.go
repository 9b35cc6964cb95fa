package query

import (
	"cmp"
	"slices"

	"rmqsniff/internal/filter"
	"rmqsniff/internal/filter/field"
	"rmqsniff/internal/record"
	"rmqsniff/internal/textfmt"
)

// Seek asks for the next of some rows that passes a test, going round the end.
type Seek struct {
	Keys []Key
	Unit Unit
	// From is the place in Keys that is tried last.
	From      int
	Backwards bool
	// InTime goes through Keys in the order of time, whatever theirs is.
	InTime bool
	// Filter is the test, unless Tone is set. Then the test is for a row in the tone Bad,
	// or if there is none, in the tone Warn.
	Filter *filter.Filter
	Tone   func(*record.Record) textfmt.Tone
}

// Hit answers a Seek.
type Hit struct {
	Key            Key // 0 if there is none
	Wrapped        bool
	OnlyForWarning bool
}

// Seek starts to look.
func (s *Session) Seek(q Seek) *Job[Hit] {
	return startJob(s.ctx, s, func(j *Job[Hit]) {
		if q.InTime {
			q.Keys = slices.Sorted(slices.Values(q.Keys))
		}
		seeker := &seeker{Seek: q, matcher: s.newMatcher(q.Filter, q.Unit)}
		wanted := j.run(scan[Hit]{
			first:   1,
			last:    int64(len(q.Keys)),
			visit:   seeker.try,
			enough:  func() bool { return seeker.hit.Key != 0 },
			preview: func() Hit { return Hit{} },
		})
		if wanted {
			j.finish(cmp.Or(seeker.hit, seeker.warning))
		}
	})
}

type seeker struct {
	Seek
	matcher *matcher
	// warning is the first row in that tone.
	hit, warning Hit
}

// try tests the row that lies so many steps from the start.
func (s *seeker) try(steps int64) {
	place := s.From + int(steps)
	if s.Backwards {
		place = s.From - int(steps)
	}
	here := Hit{
		Key:     s.Keys[(place+len(s.Keys))%len(s.Keys)],
		Wrapped: place < 0 || place >= len(s.Keys),
	}
	visit := s.matcher.visitor(func(key Key, subject *field.Subject) {
		if key == here.Key {
			s.judge(here, LastOf(subject))
		}
	})
	visit(here.Key.Number())
}

func (s *seeker) judge(here Hit, r *record.Record) {
	switch {
	case s.Tone == nil || s.Tone(r) == textfmt.Bad:
		s.hit = here
	case s.Tone(r) == textfmt.Warn && s.warning.Key == 0:
		s.warning = here
		s.warning.OnlyForWarning = true
	}
}
