// Package annotate words the comments that --annotate puts on saved packets.
package annotate

import (
	"fmt"
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/history/store"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/model"
	"rmqsniff/internal/present/describe"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
	"rmqsniff/internal/textfmt"
)

// The doctor is asked after each askPause of capture time, or more rarely if that would take over 1/askShare of our own time.
const (
	askPause = 2 * time.Second
	askShare = 20
)

// Annotator is a store.Annotator.
type Annotator struct {
	*model.Model
	doctor  *doctor.Doctor
	summary []byte

	asked capture.Time
	due   time.Time
	// given has the findings that were returned, by their keys.
	given map[string]store.Comment
}

// New returns an Annotator with the findings of a doctor that reads m.
func New(m *model.Model, d *doctor.Doctor) *Annotator { return &Annotator{Model: m, doctor: d} }

// AppendLine implements store.Annotator. It has the columns of the printed line that Wireshark does not show by itself.
//
//prose:verbatim people filter on how a comment begins
func (a *Annotator) AppendLine(dst []byte, r *record.Record) []byte {
	dst = fmt.Appendf(dst, "RocketMQ %d: %s", r.Number, r.RequestTitle())
	a.summary = r.AppendSummary(a.summary[:0], prose.Results())
	columns := [...]string{describe.Result(r), string(describe.AppendElapsed(nil, r)), r.Topic, r.Group, r.Conn.Process, string(a.summary)}
	for _, column := range columns {
		if column != "" {
			dst = append(dst, "  "...)
			dst = append(dst, textfmt.Escape(column)...)
		}
	}
	return dst
}

// Findings implements store.Annotator. A finding belongs on the packet of its first evidence.
//
//prose:verbatim people filter on how a comment begins
func (a *Annotator) Findings() []store.Comment {
	start := time.Now()
	isTooSoon := a.Run.Now.Sub(a.asked) < askPause || start.Before(a.due)
	if isTooSoon && !a.Run.Final {
		return nil
	}
	var changed []store.Comment
	current := map[string]store.Comment{}
	for f := range doctor.WithEffects(a.doctor.Findings()) {
		text := fmt.Sprintf("Finding, %s %s: %s", f.Severity, f.Rule, textfmt.Escape(f.Summary))
		current[f.Key] = store.Comment{Time: f.First, Text: text, Key: f.Key}
		if current[f.Key] != a.given[f.Key] {
			changed = append(changed, current[f.Key])
		}
	}
	for key := range a.given {
		if current[key].Key == "" {
			changed = append(changed, store.Comment{Key: key})
		}
	}
	a.given = current
	a.asked = a.Run.Now
	a.due = start.Add(askShare * time.Since(start))
	return changed
}
