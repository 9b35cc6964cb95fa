package stats

import (
	"cmp"
	"slices"
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/record"
)

const (
	// grace is how long after its end an interval waits for frames that reassembly held back.
	grace = time.Second
	// At maxPeriods, the oldest is reported even if it has requests open.
	maxPeriods = 1 << 12
	// shortestRate keeps a sliver of an interval, at an end of the capture, from showing as a burst.
	shortestRate = time.Second
)

// Period is the figures of one interval, or of the whole capture.
type Period struct {
	Start capture.Time
	Span  time.Duration
	// Outside is how much of an interval lies before or after the capture, and is left out of its rate.
	Outside time.Duration
	*Groups
	open int // its requests that have yet to end
}

// periodOf returns the period in which something that happened at t is counted.
func (c *Collector) periodOf(t capture.Time) *Period {
	start := c.startOf(t)
	i := len(c.periods)
	for i > 0 && c.periods[i-1].Start > start {
		i--
	}
	if i > 0 && c.periods[i-1].Start == start {
		return c.periods[i-1]
	}
	period := &Period{Start: start, Span: c.Interval, Groups: NewGroups(c.By, c.periodBytes())}
	period.Keep = c.Sort
	period.start = start
	period.end = start.Add(c.Interval)
	c.periods = slices.Insert(c.periods, i, period)
	return period
}

func (c *Collector) periodBytes() int {
	const intervalsAtOnce = 4
	if c.Interval > 0 {
		return c.share.Limit() / intervalsAtOnce
	}
	return c.share.Limit()
}

// startOf returns the start of t's interval, or of the first that is not yet reported.
func (c *Collector) startOf(t capture.Time) capture.Time {
	if c.Interval == 0 {
		return 0
	}
	var zero capture.Time
	if c.Relative {
		zero = c.origin
	}
	into := t.Sub(zero) % c.Interval
	return max(t.Add(-into), c.next)
}

func (c *Collector) progress(report *record.Report) {
	if c.Interval > 0 {
		c.reportIntervals(report)
	} else if report.Final {
		c.report(c.SoFar(report))
	}
	c.share.Set(c.heldBytes())
}

func (c *Collector) heldBytes() int {
	bytes := 0
	for _, period := range c.periods {
		bytes += period.bytes
	}
	return bytes
}

// SoFar returns the figures of the whole capture up to now. It is for a Collector without an Interval.
func (c *Collector) SoFar(report *record.Report) *Period {
	return &Period{Start: report.First, Span: report.Now.Sub(report.First), Groups: c.periodOf(0).Groups}
}

func (c *Collector) report(period *Period) {
	c.folds += period.folds
	c.Report(period)
}

func (c *Collector) reportIntervals(report *record.Report) {
	// The first and the latest interval are made even if they are silent, so that silence is reported.
	c.origin = cmp.Or(c.origin, report.First, report.Now)
	if c.next == 0 && c.origin != 0 {
		c.periodOf(c.origin)
	}
	if report.Now != 0 && (c.Prompt || report.Final) {
		c.periodOf(report.Now)
	}

	bytes := c.heldBytes()
	for len(c.periods) > 0 {
		period := c.periods[0]
		if !c.isDue(period, report) {
			if bytes <= c.share.Limit() {
				return
			}
			c.hurried++
		}
		bytes -= period.bytes
		c.periods[0] = nil
		c.periods = c.periods[1:]
		c.next = period.Start.Add(c.Interval)

		beforeCapture := max(0, c.origin.Sub(period.Start))
		afterCapture := max(0, c.next.Sub(report.Now))
		period.Outside = max(0, min(beforeCapture+afterCapture, c.Interval-shortestRate))
		c.report(period)
	}
}

func (c *Collector) isDue(oldest *Period, report *record.Report) bool {
	if report.Final || len(c.periods) > maxPeriods {
		return true
	}
	over := report.Now.Sub(oldest.Start) >= c.Interval+grace
	return over && (c.Prompt || oldest.open <= 0)
}
