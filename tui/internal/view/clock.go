package view

import (
	"fmt"
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/timefmt"
)

// Clock writes times in the format that the user chose.
type Clock struct {
	Format timefmt.Format
	// Zero is the time from which relative times are counted.
	Zero capture.Time
}

// Time writes a time that stands alone.
func (c Clock) Time(t capture.Time) string { return c.After(t, 0) }

// CountsSeconds reports whether times are written as seconds since something.
func (c Clock) CountsSeconds() bool { return c.Format == timefmt.Relative || c.Format == timefmt.Delta }

// Short writes a time to the second, for an axis.
func (c Clock) Short(t capture.Time) string {
	if c.CountsSeconds() {
		return fmt.Sprintf("%.1f s", t.Sub(c.Zero).Seconds())
	}
	return t.Std().In(c.Format.Zone()).Format(time.TimeOnly)
}

// After writes a time for a column. previous is that of the row before, or 0.
func (c Clock) After(t, previous capture.Time) string {
	clock := timefmt.Clock{Format: c.Format, Previous: previous}
	written := clock.Append(nil, t, c.Zero)
	isTimeOfDay := c.Format == timefmt.Local || c.Format == timefmt.UTC
	if isTimeOfDay {
		const microsecondDigits = 3 // milliseconds are enough to find a line in a log
		written = written[:len(written)-microsecondDigits]
	}
	return string(written)
}
