package model

import (
	"slices"
	"time"

	"rmqsniff/capture"
)

// MaxEvidence is how many records an Evidence cites. They are its first.
const MaxEvidence = 20

// Evidence is the records behind a judgement.
type Evidence struct {
	Count       int64
	First, Last capture.Time
	frames      []int64
	selected    bool // one of them passes the model's selection
}

// Add counts an occurrence.
func (e *Evidence) Add(m Mark) {
	e.Count++
	e.Cite(m)
}

// Cite adds a record that helps to see what happened, but is no occurrence of its own.
func (e *Evidence) Cite(m Mark) {
	if m.Frame == 0 {
		return
	}
	if e.First == 0 || m.Time < e.First {
		e.First = m.Time
	}
	e.Last = max(e.Last, m.Time)
	e.selected = e.selected || m.Selected
	if len(e.frames) < MaxEvidence && !slices.Contains(e.frames, m.Frame) {
		e.frames = append(e.frames, m.Frame)
	}
}

// MakeRoom lets the next record be cited, however many there are.
func (e *Evidence) MakeRoom() { e.frames = e.frames[:min(len(e.frames), MaxEvidence-1)] }

// Merge adds other evidence.
func (e *Evidence) Merge(other *Evidence) {
	for _, frame := range other.frames {
		e.Cite(Mark{Frame: frame, Time: other.First, Selected: other.selected})
	}
	e.Count += other.Count
	e.Last = max(e.Last, other.Last)
}

// Span returns the time from the first record to the last.
func (e *Evidence) Span() time.Duration { return e.Last.Sub(e.First) }

// Frames returns the numbers of the records that are cited.
func (e *Evidence) Frames() []int64 { return e.frames }

// IsSelected reports whether one of the records passes the model's selection.
func (e *Evidence) IsSelected() bool { return e.selected }

// Subject is who or what a judgement is about. What does not apply is empty.
type Subject struct{ Topic, Group, ClientID, Address string }
