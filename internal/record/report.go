package record

import (
	"slices"

	"rmqsniff/capture"
	"rmqsniff/internal/bounded"
	"rmqsniff/internal/prose"
	"rmqsniff/reassembly"
)

// Report is the state of a run.
type Report struct {
	Capture    capture.Stats
	Reassembly reassembly.Stats
	// Memory is the budget of the run.
	Memory *bounded.Pool
	// First is the capture time of the first packet, and Now the time that has been reached.
	First, Now      capture.Time
	Records, Frames int64
	Malformed       int64
	WithSecrets     int64 // frames that hold credentials
	// DroppedPolls and DroppedRequests count those that were left unpaired because memory was short.
	DroppedPolls, DroppedRequests int64
	// HasKeys is set if there was a key log for TLS. It and Notes are set at the end of a run.
	HasKeys bool
	// Redaction says what is blank in an input that redact has written.
	Redaction Redaction
	// Notes are further sentences for Warnings.
	Notes []prose.Text
	// Idle says that the source may now have to wait, so output should be flushed.
	Idle  bool
	Final bool
}

// Shortages lists what the pipeline gave up because memory was short.
func (r *Report) Shortages() []bounded.Shortage {
	all := []bounded.Shortage{
		{What: "open polls", Count: r.DroppedPolls, Effect: "their responses show no request, and lag and deliveries may be missing"},
		{What: "open requests", Count: r.DroppedRequests, Effect: "their results and latencies are missing"},
		{What: "quiet connections", Count: r.Reassembly.ConnLimit, Effect: "their open requests have no result"},
		{What: "unfinished frames", Count: r.Reassembly.BufferLimit, Effect: "frames may be missing or incomplete"},
	}
	return slices.DeleteFunc(all, func(s bounded.Shortage) bool { return s.Count == 0 })
}

// LacksPackets reports whether packets are missing, other than those that a filter left out of an excerpt.
func (r *Report) LacksPackets() bool {
	if r.Capture.Excerpt && r.Capture.Whole.Source {
		return false
	}
	streams := &r.Reassembly
	return streams.Gaps > 0 || streams.CutBytes > 0 || streams.OneSided > 0 || r.Capture.Dropped > 0
}
