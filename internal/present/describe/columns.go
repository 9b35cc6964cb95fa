package describe

import (
	"time"

	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
	"rmqsniff/internal/record/words"
	"rmqsniff/internal/textfmt"
)

// Slow is the latency from which an exchange stands out, unless the user names another.
// It is a third of a send's default timeout.
const Slow = time.Second

// Tone says how much attention a record deserves. A latency of slow or more stands out.
func Tone(r *record.Record, slow time.Duration) textfmt.Tone {
	if !r.IsFrame() {
		return eventTone(r)
	}
	elapsed, _ := r.Elapsed()
	switch {
	case r.Status == record.Error, r.Outcome == record.Unanswered:
		return textfmt.Bad
	case r.Status == record.Empty:
		return textfmt.Dim
	case r.Status == record.Warning, !r.Poll && elapsed >= slow:
		return textfmt.Warn
	}
	return textfmt.Plain
}

func eventTone(r *record.Record) textfmt.Tone {
	idleReset := r.Type == record.Reset && r.Size == 0
	joinedLate := r.Type == record.Gap && r.Detail == record.GapStart
	switch {
	case r.Type.IsFailedConnect():
		return textfmt.Bad
	case r.Type == record.Probe, r.Type == record.TLS, idleReset, joinedLate:
		return textfmt.Dim
	}
	return textfmt.Warn
}

// Result names a response's code, or says what became of a request that has no response.
func Result(r *record.Record) string {
	switch {
	case r.Type == record.Response:
		return r.Title()
	case r.Type == record.Oneway:
		return prose.Results().Word("one-way")
	case r.Outcome > record.Answered:
		return r.Outcome.String()
	}
	return ""
}

// AppendElapsed appends a response's latency, or how long a poll was held.
func AppendElapsed(dst []byte, r *record.Record) []byte {
	elapsed, paired := r.Elapsed()
	if !paired {
		return dst
	}
	if r.Poll {
		line := words.NewLine(dst, prose.Results())
		dst = line.Say("{#poll}held ").Done()
	}
	return textfmt.AppendDuration(dst, elapsed)
}
