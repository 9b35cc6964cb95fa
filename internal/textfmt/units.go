package textfmt

import (
	"strconv"
	"time"
)

// appendScaled writes n/unit with three significant digits.
func appendScaled(dst []byte, n, unit int64, suffix string) []byte {
	// Each bound is the least value that would be rounded up to one more digit.
	scale := int64(1)
	switch {
	case n < 10*unit-unit/200:
		scale = 100
	case n < 100*unit-unit/20:
		scale = 10
	}
	step := unit / scale
	rounded := (n + step/2) / step
	if scale == 1 {
		dst = strconv.AppendInt(dst, rounded, 10)
	} else {
		dst = AppendFixed(dst, rounded, scale)
	}
	return append(dst, suffix...)
}

// AppendDuration appends a length of time for people, as in "46.9 ms".
func AppendDuration(dst []byte, d time.Duration) []byte {
	if d < 0 {
		dst = append(dst, '-')
		d = max(-d, 0) // the most negative duration has no opposite
	}
	switch {
	case d < time.Second-time.Millisecond/2:
		return appendScaled(dst, int64(d), int64(time.Millisecond), " ms")
	case d < 2*time.Minute:
		return appendScaled(dst, int64(d), int64(time.Second), " s")
	case d < 2*time.Hour:
		return appendScaled(dst, int64(d), int64(time.Minute), " min")
	}
	return appendScaled(dst, int64(d), int64(time.Hour), " h")
}

// Duration is AppendDuration for a string.
func Duration(d time.Duration) string { return string(AppendDuration(nil, d)) }

// AppendMillis appends a length of time for programs: milliseconds, to the microsecond.
func AppendMillis(dst []byte, d time.Duration) []byte {
	micros := d.Round(time.Microsecond).Microseconds()
	return AppendFixed(dst, micros, 1000)
}

// AppendFixed writes n/scale in full. scale is a power of ten.
func AppendFixed(dst []byte, n, scale int64) []byte {
	if n < 0 {
		dst = append(dst, '-')
		n = -n
	}
	dst = strconv.AppendInt(dst, n/scale, 10)
	return AppendFraction(dst, n%scale, scale)
}

// AppendFraction writes a decimal point and n/scale, which is below 1.
func AppendFraction(dst []byte, n, scale int64) []byte {
	// Adding scale gives n its leading zeros, after a 1 that the point replaces.
	point := len(dst)
	dst = strconv.AppendInt(dst, scale+n, 10)
	dst[point] = '.'
	return dst
}

// AppendSize appends a number of bytes for people, as in "4.10 kB".
func AppendSize(dst []byte, n int64) []byte {
	switch {
	case n < 1000:
		dst = strconv.AppendInt(dst, n, 10)
		return append(dst, " B"...)
	case n < 999_500:
		return appendScaled(dst, n, 1e3, " kB")
	case n < 999_500_000:
		return appendScaled(dst, n, 1e6, " MB")
	}
	return appendScaled(dst, n, 1e9, " GB")
}

// Size is AppendSize for a string.
func Size[N int | int64](n N) string { return string(AppendSize(nil, int64(n))) }

// Commas writes a count with its thousands apart.
func Commas[N int | int32 | int64](n N) string {
	text := strconv.FormatInt(int64(n), 10)
	for i := len(text) - 3; i > 0 && text[i-1] != '-'; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}
