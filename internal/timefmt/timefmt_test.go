package timefmt

import (
	"testing"
	"time"

	"rmqsniff/capture"
)

func TestClockWritesEachFormat(t *testing.T) {
	defer func(zone *time.Location) { time.Local = zone }(time.Local)
	time.Local = time.FixedZone("CST", 8*3600)
	origin := capture.Time(time.Date(2025, 12, 31, 19, 12, 5, 0, time.UTC).UnixNano())
	first, second := origin.Add(250*time.Microsecond), origin.Add(1500*time.Millisecond)
	for want, clock := range map[string]Clock{
		"03:12:05.000250 03:12:06.500000":                                   {Format: Local},
		"19:12:05.000250 19:12:06.500000":                                   {Format: UTC},
		"0.000250 1.500000":                                                 {Format: Relative},
		"0.000000 1.499750":                                                 {Format: Delta},
		"1767208325.000250 1767208326.500000":                               {Format: Epoch},
		"2026-01-01T03:12:05.000250+08:00 2026-01-01T03:12:06.500000+08:00": {Format: Local, Dated: true},
	} {
		got := string(clock.Append(append(clock.Append(nil, first, origin), ' '), second, origin))
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	for _, c := range [][2]string{
		{Local.Caption(origin), "times are in CST (+08:00), from 2026-01-01"}, {Epoch.Caption(origin), ""},
		{string(AppendRFC3339(nil, first)), "2025-12-31T19:12:05.000250Z"}, {string(AppendRFC3339(nil, origin+7)), "2025-12-31T19:12:05.000000007Z"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
