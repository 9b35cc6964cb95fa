package recorder

import (
	"cmp"
	"maps"
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/bounded"
	"rmqsniff/internal/filter"
	"rmqsniff/internal/filter/field"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
	"rmqsniff/internal/textfmt"
)

const (
	// lasting is the time after which a fault counts as one that goes on, and is not saved any more.
	// It is also how long a finding must have had no new evidence before it is saved again.
	lasting = 10 * time.Minute
	// findingsPause is how often the doctor is asked.
	findingsPause = 2 * time.Second
	// maxReason is how much of a finding's summary, or of a filter, goes into a comment.
	maxReason = 600
)

// trigger is a reason to save packets.
type trigger struct {
	label  string // for the file's name: a rule's id, or "filter"
	reason string // escaped
	// first and last are the times of its evidence, and noticed is when it was found.
	first, last, noticed capture.Time
}

// findingWatch turns the doctor's findings into triggers, each once.
type findingWatch struct {
	doctor *doctor.Doctor
	asked  capture.Time
	known  map[string]knownFinding // by Key
	// slowRequests holds when the requests of recent slow responses began, by the response's number.
	// A finding cites the response, and its window has to reach back to the request.
	slowRequests bounded.Cache[int64, capture.Time]
}

type knownFinding struct {
	severity     doctor.Severity // the worst that was saved
	lastEvidence capture.Time
	lastListed   capture.Time
}

func newFindingWatch(d *doctor.Doctor) *findingWatch {
	return &findingWatch{doctor: d, known: map[string]knownFinding{}, slowRequests: bounded.Cache[int64, capture.Time]{Size: 1 << 14}}
}

func (w *findingWatch) record(r *record.Record) {
	const worthNoting = 50 * time.Millisecond
	elapsed, _ := r.Elapsed()
	if elapsed >= worthNoting && !r.Poll {
		w.slowRequests.Put(r.Number, r.Request.Start)
	}
}

// start returns when the exchanges began that a finding cites.
func (w *findingWatch) start(f *doctor.Finding) capture.Time {
	start := f.First
	for _, number := range f.Evidence {
		asked, _ := w.slowRequests.Get(number)
		start = min(start, cmp.Or(asked, start))
	}
	return start
}

// newTriggers returns the findings that are new, have become worse, or are back after a quiet time.
func (w *findingWatch) newTriggers(now capture.Time, atOnce bool) (triggers []trigger) {
	if !atOnce && now.Sub(w.asked).Abs() < findingsPause {
		return nil
	}
	w.asked = now
	for _, f := range w.doctor.Findings() {
		if f.Severity < doctor.Warning {
			continue
		}
		known, isKnown := w.known[f.Key]
		isBack := isKnown && f.Last.Sub(known.lastEvidence) >= lasting
		if !isKnown || isBack || f.Severity > known.severity {
			triggers = append(triggers, w.trigger(&f, now, isBack))
		}
		w.known[f.Key] = knownFinding{severity: max(f.Severity, known.severity), lastEvidence: f.Last, lastListed: now}
	}
	maps.DeleteFunc(w.known, func(_ string, f knownFinding) bool { return now.Sub(f.lastListed) > lasting })
	return triggers
}

func (w *findingWatch) trigger(f *doctor.Finding, now capture.Time, isBack bool) trigger {
	t := trigger{
		label:   f.Rule,
		reason:  prose.Sprintf("%s %s: %s", f.Severity, f.Rule, textfmt.Escape(textfmt.Head(f.Summary, maxReason))),
		first:   w.start(f),
		last:    f.Last,
		noticed: now,
	}
	if isBack { // its first evidence is in an earlier file
		t.first = f.Last
	}
	return t
}

// Match is a display filter that triggers a recording.
type Match struct {
	Text   string
	Filter *filter.Filter
}

// filterWatch turns the records that match a filter into triggers.
type filterWatch struct {
	Match
	reason string
	// window is the time saved around a match. Matches that are closer together than that make a run.
	window           time.Duration
	runStart, runEnd capture.Time
	subject          field.Subject
}

func newFilterWatch(match Match, window time.Duration) *filterWatch {
	return &filterWatch{
		Match:  match,
		reason: prose.Sprintf("filter matched: %s", textfmt.Escape(textfmt.Head(match.Text, maxReason))),
		window: window,
	}
}

// test returns a trigger if r matches, unless the filter has been matching for a long time.
func (w *filterWatch) test(r *record.Record, now capture.Time) (trigger, bool) {
	w.subject.Record = r
	matches, known := w.Filter.MatchNow(&w.subject)
	if !matches || !known {
		return trigger{}, false
	}
	if now.Sub(w.runEnd) > w.window {
		w.runStart = now
	}
	w.runEnd = now
	t := trigger{label: "filter", reason: w.reason, first: r.Start, last: r.Time, noticed: now}
	if r.Request != nil {
		t.first = r.Request.Start
	}
	return t, now.Sub(w.runStart) <= lasting
}
