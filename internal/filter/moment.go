package filter

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/filter/field"
	"rmqsniff/internal/prose"
)

// A number is taken as a time since the epoch only between these two, in seconds.
const (
	earliestEpoch = 1e9 // in 2001
	latestEpoch   = 9e9 // shortly before nanoseconds overflow
)

// timeForm is one way to write a time.
type timeForm struct {
	layout string
	dated  bool
	// length is how long a time in this form lasts. If it is 0, that depends on the digits of the seconds.
	length time.Duration
}

var timeForms = []timeForm{
	{layout: "15:04:05"},
	{layout: "15:04", length: time.Minute},
	{layout: "2006-1-2T15:04:05", dated: true},
	{layout: "2006-1-2T15:04", dated: true, length: time.Minute},
	{layout: "2006-1-2T15:04:05Z07:00", dated: true},
	{layout: "2006-1-2T15:04Z07:00", dated: true, length: time.Minute},
	{layout: "2006-1-2", dated: true, length: 24 * time.Hour},
	{layout: "2006-1-2T15:04:05Z0700", dated: true},
	{layout: "2006-1-2T15:04:05Z07", dated: true},
}

// zoneSuffix is the zone after a date and time, as logs and -V write it.
var zoneSuffix = regexp.MustCompile(` ([A-Z]{3,5}|[-+]\d\d(:?\d\d)?)$`)

// usualSeparators turns the separators of logs into those of timeForms.
var usualSeparators = strings.NewReplacer("/", "-", " ", "T", ",", ".")

// moment compares a time with a date and time, a time of day, or a time since the epoch.
func (p *parser) moment(operator, literal token) check {
	var endIsDated []bool
	wanted := p.parseSpan(operator, literal, func(text string) (span, error) {
		s, dated, err := parseTime(text, p.zone)
		endIsDated = append(endIsDated, dated)
		return s, err
	})
	if endIsDated[0] != endIsDated[1] {
		return p.refuse(literal, "give a date at both ends of the range, or at neither")
	}
	if endIsDated[0] {
		return func(v *field.Value) bool { return wanted.holds(operator.kind, v.Num) }
	}
	zone := p.zone
	return func(v *field.Value) bool {
		local := capture.Time(v.Num).Std().In(zone)
		return wanted.holds(operator.kind, sinceMidnight(local))
	}
}

// continuesTime reports whether second is the time of day after a date, or the zone after a time.
func continuesTime(first, second string) bool {
	_, rangeEnd, isRange := strings.Cut(first, rangeMark)
	if isRange {
		first = rangeEnd
	}
	if strings.Contains(first, ":") {
		return zoneSuffix.MatchString(" " + second)
	}
	return strings.ContainsAny(first, "-/") && strings.Contains(second, ":")
}

// sinceMidnight returns the time on the clock, in nanoseconds.
func sinceMidnight(t time.Time) int64 {
	hour, minute, second := t.Clock()
	seconds := (hour*60+minute)*60 + second
	return int64(seconds)*int64(time.Second) + int64(t.Nanosecond())
}

func lasting(start int64, length time.Duration) span {
	return span{low: start, high: start + int64(length) - 1}
}

// parseTime returns the nanoseconds that text names: 03:12 is a whole minute. They count
// from the epoch if it is dated, and otherwise from midnight.
func parseTime(text string, zone *time.Location) (s span, dated bool, err error) {
	text, zoneName := cutZoneName(strings.ToUpper(strings.TrimSpace(text)))
	text = usualSeparators.Replace(text)
	s, isEpoch := parseEpoch(text)
	if isEpoch {
		return s, true, nil
	}
	for _, form := range timeForms {
		t, err := time.ParseInLocation(form.layout, text, zone)
		outOfRange := form.dated && (t.Unix() < 0 || t.Unix() > latestEpoch)
		if err != nil || outOfRange {
			continue
		}
		shownZone, _ := t.Zone()
		if zoneName != "" && zoneName != shownZone { // a name is not enough: CST is three zones
			return span{}, false, prose.Errorf("%s is not the zone being shown; give a date and an offset, such as +08:00", zoneName)
		}
		length := form.length
		if length == 0 {
			length = precisionOf(text)
		}
		if form.dated {
			return lasting(t.UnixNano(), length), true, nil
		}
		return lasting(sinceMidnight(t), length), false, nil
	}
	return span{}, false, prose.Errorf(`expected a time, such as 03:12:05 or "2026-03-01 04:00"`)
}

// cutZoneName takes a name such as CST off the end of a time. UTC and offsets stay, as timeForms has them.
func cutZoneName(text string) (rest, name string) {
	suffix := zoneSuffix.FindString(text)
	rest = strings.TrimSuffix(text, suffix)
	name = strings.TrimSpace(suffix)
	switch {
	case name == "UTC" || name == "GMT":
		return rest + "Z", ""
	case strings.ContainsAny(name, "+-"):
		return rest + name, ""
	}
	return rest, name
}

// precisionOf returns the time that the last digit of the seconds stands for.
func precisionOf(text string) time.Duration {
	const nanosecondDigits = 9
	_, fraction, _ := strings.Cut(text, ".")
	digits := len(fraction) - len(strings.TrimLeft(fraction, "0123456789"))
	return time.Second / time.Duration(math.Pow10(min(digits, nanosecondDigits)))
}

// parseEpoch reads seconds since the epoch, or milliseconds as RocketMQ counts them.
func parseEpoch(text string) (span, bool) {
	seconds, err := strconv.ParseFloat(text, 64)
	if err == nil && seconds >= earliestEpoch && seconds < latestEpoch {
		micros := int64(math.Round(seconds * 1e6))
		return lasting(micros*int64(time.Microsecond), precisionOf(text)), true
	}
	millis, err := strconv.ParseInt(text, 10, 64)
	if err == nil && millis >= earliestEpoch*1e3 && millis < latestEpoch*1e3 {
		return lasting(millis*int64(time.Millisecond), time.Millisecond), true
	}
	return span{}, false
}
