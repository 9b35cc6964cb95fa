package view

import (
	"slices"
	"time"

	"rmqsniff/internal/history/query"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/present/describe"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
	"rmqsniff/internal/textfmt"
	"rmqsniff/tui/internal/layout"
	"rmqsniff/tui/internal/text"
)

// Context is what the browser tells a view at each Refresh.
type Context struct {
	Area layout.Rect
	// Status and Diagnosis are snapshots, which never change.
	Status    *query.Status
	Diagnosis *doctor.Report
	Scope     query.Scope
	Clock     Clock
	// Slow is the latency from which a request is marked.
	Slow time.Duration
	// Live says that more traffic may come, as it happens.
	Live bool
	// Blurred says that something else on the screen has the keys.
	Blurred bool
}

// Growing reports whether more records may come, live or from the rest of a file.
func (c Context) Growing() bool { return !c.Status.Ended }

// Tone says how much attention a record deserves. A request turns into a warning once it has
// waited for longer than is slow. A poll waits on purpose, and never does.
func (c Context) Tone(r *record.Record) textfmt.Tone {
	waited, isWaiting := query.Waited(r, c.Status.Now)
	switch {
	case isWaiting && r.Poll:
		return textfmt.Dim
	case isWaiting && waited >= c.Slow:
		return textfmt.Warn
	}
	return describe.Tone(r, c.Slow)
}

// Empty returns a block that explains why a view has no rows. rows names them, in the
// plural, and done says whether the search for them is over.
func (c Context) Empty(area layout.Rect, rows prose.Format, done bool) string {
	status := c.Status
	filter := c.Scope.Filter
	stillReading := c.Growing() && !c.Live
	switch {
	case status.Ended && status.Frames == 0 && filter == nil:
		return layout.Sentences(area, text.Plain, slices.Concat([]string{status.NoTrafficHint().String()}, prose.Strings(status.Warnings()))...)
	case c.Live && status.Records == 0:
		return layout.Sentences(area, text.Dim, prose.Sprintf("Waiting for RocketMQ traffic; %d {packet|packets} so far.", status.Capture.Packets))
	case !done || stillReading:
		return layout.Sentences(area, text.Dim, prose.Sprintf("Looking…"))
	case filter != nil:
		return layout.Sentences(area, text.Plain, slices.Concat([]string{prose.Sprintf("No %s match the filter.", rows)}, prose.Strings(filter.Notes()), prose.Strings(filter.Hints()))...)
	case c.Scope.Range != query.Range{}:
		return layout.Sentences(area, text.Plain, prose.Sprintf("No %s in this range of time.", rows))
	}
	return layout.Sentences(area, text.Plain, prose.Sprintf("No %s in this capture.", rows))
}

// ToneOf returns the tone in which a finding is shown.
func ToneOf(severity doctor.Severity) textfmt.Tone {
	switch severity {
	case doctor.Error:
		return textfmt.Bad
	case doctor.Warning:
		return textfmt.Warn
	}
	return textfmt.Plain
}
