package doctor

import (
	"slices"
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/insight/ledger"
	"rmqsniff/internal/insight/recent"
)

// maxEvidence is how many records a finding cites. They are its first.
const maxEvidence = 20

// evidence is the records behind a finding.
type evidence struct {
	count       int64
	first, last capture.Time
	frames      []int64
	selected    bool // one of them passes the selection
}

// add counts an occurrence.
func (e *evidence) add(m ledger.Mark) {
	e.count++
	e.cite(m)
}

// countOnce counts a message, unless the window says that it has been counted.
func (e *evidence) countOnce(counted *recent.Window[struct{}], message recent.Key) {
	_, isCounted := counted.Get(message)
	counted.Put(message, struct{}{})
	if !isCounted || e.count == 0 {
		e.count++
	}
}

// cite adds a record that helps to see what happened, but is no occurrence of its own.
func (e *evidence) cite(m ledger.Mark) {
	if m.Frame == 0 {
		return
	}
	if e.first == 0 || m.Time < e.first {
		e.first = m.Time
	}
	e.last = max(e.last, m.Time)
	e.selected = e.selected || m.Selected
	if len(e.frames) < maxEvidence && !slices.Contains(e.frames, m.Frame) {
		e.frames = append(e.frames, m.Frame)
	}
}

func (e *evidence) merge(other *evidence) {
	for _, frame := range other.frames {
		e.cite(ledger.Mark{Frame: frame, Time: other.first, Selected: other.selected})
	}
	e.count += other.count
	e.last = max(e.last, other.last)
}

func (e *evidence) span() time.Duration { return e.last.Sub(e.first) }

// byFrame returns the display filter that lists the records, for those that no field picks out.
func (e *evidence) byFrame() string { return "frame in " + numberSet(e.frames) }
