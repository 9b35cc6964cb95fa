// Package timeline sums a capture up in spans of equal length, for drawing. The spans
// double in length as the capture grows, so its memory does not.
package timeline

import (
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/insight/ledger"
	"rmqsniff/internal/record"
)

const (
	maxSpans     = 160
	shortestSpan = 250 * time.Millisecond
	// lagPause is the least time between two readings of the lag, each of which goes through all queues.
	lagPause = 2 * time.Second
)

// Span is what happened in one stretch of time.
type Span struct {
	Requests int64
	// Errors counts error answers, requests that got no answer, and connections that failed.
	Errors int64
	// Slowest is the longest latency of a response, without polls.
	Slowest time.Duration
	// Lag is the sum over all groups when it was last read.
	Lag ledger.Offset
}

func (s Span) joinedWith(later Span) Span {
	joined := Span{
		Requests: s.Requests + later.Requests,
		Errors:   s.Errors + later.Errors,
		Slowest:  max(s.Slowest, later.Slowest),
		Lag:      s.Lag,
	}
	if later.Lag.Known {
		joined.Lag = later.Lag
	}
	return joined
}

// Timeline is a run of spans.
type Timeline struct {
	Start capture.Time
	Width time.Duration // of each span
	Spans []Span
}

// Collector is a record.Sink that builds a Timeline.
type Collector struct {
	record.Ignore
	timeline Timeline
	cluster  *ledger.Cluster
	selects  func(*record.Record) bool
	lag      ledger.Offset
	lagRead  capture.Time
}

// New returns a Collector of the records that selects accepts, or of all if that is nil.
// It reads the lag from a ledger that somebody else feeds.
func New(cluster *ledger.Cluster, selects func(*record.Record) bool) *Collector {
	return &Collector{timeline: Timeline{Width: shortestSpan}, cluster: cluster, selects: selects}
}

// Timeline returns the spans so far. They are valid until the next record.
func (c *Collector) Timeline() Timeline { return c.timeline }

// Record implements record.Sink.
func (c *Collector) Record(r *record.Record) {
	if c.timeline.Start == 0 {
		c.timeline.Start = r.Origin
	}
	if r.Hidden || !c.accepts(r) {
		return
	}
	span := c.spanAt(r.Time)
	switch r.Type {
	case record.Request, record.Oneway:
		span.Requests++
	case record.Response:
		latency, _ := r.Elapsed()
		if !r.Poll {
			span.Slowest = max(span.Slowest, latency)
		}
		if r.Status == record.Error {
			span.Errors++
		}
	case record.Refused, record.Unreachable, record.Timeout:
		span.Errors++
	}
	if r.Time.Sub(c.lagRead) >= max(lagPause, c.timeline.Width) {
		c.readLag(r.Time)
	}
	span.Lag = c.lag
}

// Settled implements record.Sink.
func (c *Collector) Settled(r *record.Record) {
	if r.Outcome == record.Unanswered && c.accepts(r) {
		c.spanAt(r.Time).Errors++
	}
}

// Progress implements record.Sink.
func (c *Collector) Progress(report *record.Report) error {
	if report.Final && len(c.timeline.Spans) > 0 {
		c.readLag(report.Now)
		c.spanAt(report.Now).Lag = c.lag
	}
	return nil
}

func (c *Collector) accepts(r *record.Record) bool { return c.selects == nil || c.selects(r) }

func (c *Collector) readLag(now capture.Time) {
	c.lagRead = now
	c.lag = ledger.Offset{}
	for queue := range c.cluster.EachLag() {
		if queue.Lag.Known {
			c.lag = ledger.Offset{Value: c.lag.Value + queue.Lag.Value, Known: true}
		}
	}
}

func (c *Collector) spanAt(at capture.Time) *Span {
	t := &c.timeline
	elapsed := max(0, at.Sub(t.Start))
	for elapsed/t.Width >= maxSpans {
		t.widen()
	}
	i := int(elapsed / t.Width)
	for len(t.Spans) <= i {
		t.Spans = append(t.Spans, Span{Lag: c.lag})
	}
	return &t.Spans[i]
}

// widen joins each two spans.
func (t *Timeline) widen() {
	for i, span := range t.Spans {
		if i%2 == 0 {
			t.Spans[i/2] = span
		} else {
			t.Spans[i/2] = t.Spans[i/2].joinedWith(span)
		}
	}
	t.Spans = t.Spans[:(len(t.Spans)+1)/2]
	t.Width *= 2
}
