// Package stats counts exchanges or messages by any fields, overall or interval by interval.
package stats

import (
	"slices"

	"rmqsniff/internal/record"
	"rmqsniff/internal/textfmt"
)

// Sums are the figures of a group that add up.
type Sums struct {
	Count, Bytes, Errors, Unanswered int64
}

// Group is the figures of the exchanges or messages that agree in the grouping fields.
type Group struct {
	Key   []Key
	Other bool // it stands for all that have no row of their own
	// Incomplete is set if memory was short before it was made, so that part of it may be in "other".
	Incomplete bool
	Sums
	// Latency is, for messages, their age.
	Latency, Held Times
	// Wait is how long messages waited for their delivery, and Commit how long from then
	// until they were committed or acknowledged.
	Wait, Commit Times

	peaks  peaks
	id     string // its key in the table
	order  string // sorts by the grouping fields
	size   int    // the bytes that the table has charged for it
	missed missed
}

// Row is a group's figures at one moment. It shares nothing that will change.
type Row struct {
	Key        []Key
	Other      bool
	Incomplete bool
	Sums
	Latency, Held, Wait, Commit Spread
	// Peak is 0 for "other", whose parts had theirs at different times.
	Peak Peak
}

// Row returns the figures so far.
func (g *Group) Row() Row {
	return Row{
		Key:        slices.Clone(g.Key),
		Other:      g.Other,
		Incomplete: g.Incomplete,
		Sums:       g.Sums,
		Latency:    g.Latency.Spread(),
		Held:       g.Held.Spread(),
		Wait:       g.Wait.Spread(),
		Commit:     g.Commit.Spread(),
		Peak:       g.peaks.Peak,
	}
}

// Tone says how much attention the figures deserve.
func (s Sums) Tone() textfmt.Tone {
	if s.Errors+s.Unanswered > 0 {
		return textfmt.Bad
	}
	return textfmt.Plain
}

// Merge adds another group's figures, but for its Peak.
func (g *Group) Merge(other *Group) {
	g.Count += other.Count
	g.Bytes += other.Bytes
	g.Errors += other.Errors
	g.Unanswered += other.Unanswered
	g.Latency.Merge(&other.Latency)
	g.Held.Merge(&other.Held)
	g.Wait.Merge(&other.Wait)
	g.Commit.Merge(&other.Commit)
}

func (t *Groups) countRequest(g *Group, request *record.Record) {
	t.count(g, request.Time, 1, int64(request.Length))
}

// countOutcome counts what became of a request that got no response in time.
func (g *Group) countOutcome(request *record.Record) {
	if request.Outcome == record.Unanswered {
		g.Unanswered++
	}
}

func (t *Groups) countResponse(g *Group, response *record.Record) {
	t.count(g, response.Time, 0, int64(response.Length))
	if response.Status == record.Error {
		g.Errors++
	}
	elapsed, _ := response.Elapsed()
	if response.Poll {
		g.Held.Add(elapsed)
	} else {
		g.Latency.Add(elapsed)
	}
}
