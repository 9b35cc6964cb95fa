// Package timefmt writes capture times, in the forms of -t and for programs.
package timefmt

import (
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/textfmt"
)

// Format is a way to show a capture time.
type Format uint8

// The formats of -t.
const (
	Local Format = iota
	UTC
	Relative // seconds since the capture began
	Delta    // seconds since the line before
	Epoch
)

// FormatNames is indexed by Format.
var FormatNames = []string{"local", "utc", "relative", "delta", "epoch"}

const (
	microsPerSecond = int64(time.Second / time.Microsecond)
	nanosPerSecond  = int64(time.Second)
	nanosPerMicro   = int64(time.Microsecond)
)

// Zone returns the zone in which times of day are shown and typed.
func (f Format) Zone() *time.Location {
	if f == UTC {
		return time.UTC
	}
	return time.Local
}

// Caption names the zone and the date that times of day from t onwards leave out.
// It returns "" for a format that shows no time of day.
func (f Format) Caption(t capture.Time) string {
	if f != Local && f != UTC {
		return ""
	}
	at := t.Std().In(f.Zone())
	return prose.Sprintf("times are in %s, from %s", at.Format("MST (-07:00)"), at.Format(time.DateOnly))
}

// Clock writes the times of successive lines.
type Clock struct {
	Format Format
	// Dated adds the date and the zone to a time of day, for output that is kept.
	Dated    bool
	Previous capture.Time

	// Many lines fall in one second, so its text is kept.
	second     int64
	secondText []byte
}

// Append appends t. origin is when the capture began.
func (c *Clock) Append(dst []byte, t, origin capture.Time) []byte {
	previous := c.Previous
	if previous == 0 {
		previous = t
	}
	c.Previous = t

	switch {
	case c.Format == Relative:
		return appendSeconds(dst, t.Sub(origin))
	case c.Format == Delta:
		return appendSeconds(dst, t.Sub(previous))
	case c.Format == Epoch:
		return appendSeconds(dst, time.Duration(t))
	case c.Dated:
		return t.Std().In(c.Format.Zone()).AppendFormat(dst, "2006-01-02T15:04:05.000000Z07:00")
	}
	return c.appendTimeOfDay(dst, t.Std())
}

func (c *Clock) appendTimeOfDay(dst []byte, at time.Time) []byte {
	if at.Unix() != c.second || c.secondText == nil {
		c.second = at.Unix()
		c.secondText = at.In(c.Format.Zone()).AppendFormat(c.secondText[:0], time.TimeOnly)
	}
	dst = append(dst, c.secondText...)
	return textfmt.AppendFraction(dst, int64(at.Nanosecond())/nanosPerMicro, microsPerSecond)
}

func appendSeconds(dst []byte, d time.Duration) []byte {
	return textfmt.AppendFixed(dst, d.Microseconds(), microsPerSecond)
}

// AppendRFC3339 appends t in UTC, with microseconds, or nanoseconds if it has them.
func AppendRFC3339(dst []byte, t capture.Time) []byte {
	at := t.Std().UTC()
	dst = at.AppendFormat(dst, time.RFC3339) // this layout has a fast path
	dst = dst[:len(dst)-len("Z")]
	nanos := int64(at.Nanosecond())
	if nanos%nanosPerMicro == 0 {
		dst = textfmt.AppendFraction(dst, nanos/nanosPerMicro, microsPerSecond)
	} else {
		dst = textfmt.AppendFraction(dst, nanos, nanosPerSecond)
	}
	return append(dst, 'Z')
}
