package run

import (
	"cmp"
	"time"

	"rmqsniff/internal/record"
	"rmqsniff/internal/timefmt"
)

// flusher flushes standard output when the source may have to wait, and stops the run if output fails.
type flusher struct {
	record.Ignore
	*Run
}

func (flusher) Record(*record.Record) {}

func (f flusher) Progress(report *record.Report) error {
	mayWait := report.Idle && f.Source.Streaming()
	if !report.Final && !f.LineBuffered && !mayWait {
		f.bar.show(report)
		return f.bar.failure()
	}
	if f.Flush != nil {
		f.Flush()
	}
	return cmp.Or(f.Out.Flush(), f.bar.failure())
}

// dropAlarm tells of the first drop at once, as a live capture may have hours to go.
type dropAlarm struct {
	record.Ignore
	raised bool
}

func (*dropAlarm) Record(*record.Record) {}

func (a *dropAlarm) Progress(report *record.Report) error {
	if !a.raised && report.Capture.Dropped > 0 {
		a.raised = true
		Say("the kernel has begun to drop packets, so frames will be missing")
	}
	return nil
}

// hostAlarm tells at once of each other host that fails.
type hostAlarm struct {
	record.Ignore
	told []string
}

func (*hostAlarm) Record(*record.Record) {}

func (a *hostAlarm) Progress(report *record.Report) error {
	failures := report.Capture.HostFailures
	for _, failure := range failures[len(a.told):] {
		Say("%s", failure)
		a.told = append(a.told, failure.String())
	}
	return nil
}

// caption names the zone and the date before the first time of day is printed.
type caption struct {
	record.Ignore
	run  *Run
	done bool
}

func (c *caption) Record(r *record.Record) {
	if c.done || r.Hidden {
		return
	}
	c.done = true
	text := c.run.Time.Caption(r.Time)
	if text != "" && !c.isObvious(r.Time.Std()) {
		c.run.bar.erase()
		Say("%s", text)
	}
}

// isObvious reports whether somebody at a terminal knows the zone: they asked for UTC, or the times are today's on their own clock.
func (c *caption) isObvious(first time.Time) bool {
	isToday := first.Local().Format(time.DateOnly) == time.Now().Format(time.DateOnly)
	return OutputWidth() > 0 && (c.run.Time == timefmt.UTC || isToday)
}

// AtEnd is a sink that prints a result when the source has ended, ahead of the warnings.
type AtEnd func()

func (AtEnd) Record(*record.Record)  {}
func (AtEnd) Settled(*record.Record) {}
func (AtEnd) Ended(*record.Conn)     {}

func (finish AtEnd) Progress(report *record.Report) error {
	if report.Final {
		finish()
	}
	return nil
}
