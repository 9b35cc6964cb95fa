package filter

import (
	"math"
	"strconv"
	"strings"
	"time"

	"rmqsniff/internal/filter/field"
	"rmqsniff/internal/prose"
)

// timeUnits gives the nanoseconds in each unit.
var timeUnits = map[string]float64{
	"ns": 1,
	"us": 1e3, "µs": 1e3, "μs": 1e3,
	"ms": 1e6, "毫秒": 1e6,
	"s": 1e9, "sec": 1e9, "secs": 1e9, "second": 1e9, "seconds": 1e9, "秒": 1e9,
	"m": 60e9, "min": 60e9, "minute": 60e9, "minutes": 60e9,
	"h": 3600e9,
}

// sizeUnits gives the bytes in each unit.
var sizeUnits = map[string]float64{
	"": 1, "b": 1, "bytes": 1,
	"k": 1e3, "kb": 1e3, "kib": 1 << 10,
	"m": 1e6, "mb": 1e6, "mib": 1 << 20,
	"g": 1e9, "gb": 1e9, "gib": 1 << 30,
}

// bareMillis reads a number without a unit as milliseconds.
var bareMillis = map[string]float64{"": 1e6}

// quantity compares a number, a size or a length of time. It refuses what can never hold.
func (p *parser) quantity(f *field.Field, operator, literal token) check {
	asksForEquality := !operator.kind.orders()
	isName := literal.text != "" && !strings.ContainsAny(literal.text[:1], "-+0123456789")
	if strings.HasSuffix(f.Name, "code") && asksForEquality && isName {
		return p.namedCode(f, literal)
	}
	wanted := p.parseSpan(operator, literal, func(text string) (span, error) { return parseQuantity(f, text) })

	isNoPort := wanted.low > math.MaxUint16 || wanted.high < 0
	if strings.HasSuffix(f.Name, "port") && asksForEquality && isNoPort {
		return p.refuse(literal, "a port is from 0 to 65535")
	}
	isBelowZero := operator.kind == less && wanted.low <= 0
	isNegative := operator.is(equal, atMost) && wanted.high < 0
	needsNegative := isBelowZero || isNegative
	if needsNegative && !mayBeNegative(f) {
		return p.refuse(literal, "%s is never below 0", f.Name)
	}
	return func(v *field.Value) bool { return wanted.holds(operator.kind, v.Num) }
}

// mayBeNegative reports whether a value of the field can be below 0.
func mayBeNegative(f *field.Field) bool {
	if f.Name == "queue_id" { // the wire's -1, for any queue, is no value here
		return false
	}
	return f.Is(field.Signed) || f.Kind == field.Number || f.Kind == field.Loose
}

func parseQuantity(f *field.Field, text string) (span, error) {
	switch f.Kind {
	case field.Size:
		size, err := ParseSize(text)
		return exactly(size), err
	case field.Duration, field.Millis:
		nanos, err := parseDuration(text, f.Kind == field.Millis)
		const rounding = int64(time.Microsecond) / 2 // times are shown to the microsecond
		return span{low: nanos, high: nanos + rounding}, err
	}
	base := 10
	if strings.HasPrefix(text, "0x") {
		base = 0 // as the prefix says
	}
	n, err := strconv.ParseInt(text, base, 64)
	if err != nil {
		return span{}, prose.Errorf("%s is a whole number", f.Name)
	}
	return exactly(n), nil
}

// ParseSize reads a number of bytes, such as 64MiB. A kB is 1,000 bytes and a KiB 1,024.
func ParseSize(text string) (int64, error) {
	size, ok := parseWithUnit(text, sizeUnits)
	if !ok || size < 0 {
		return 0, prose.Errorf("expected a size, such as 512, 4kB or 1MiB")
	}
	return size, nil
}

// parseDuration returns nanoseconds. Only 0 may lack a unit, unless the field is in milliseconds.
func parseDuration(text string, inMillis bool) (int64, error) {
	nanos, isBare := parseWithUnit(text, bareMillis)
	if isBare && (inMillis || nanos == 0) {
		return nanos, nil
	}
	if isBare {
		return 0, prose.Errorf("%s needs a unit: %sms or %ss", text, text, text)
	}
	nanos, ok := parseWithUnit(text, timeUnits)
	if ok {
		return nanos, nil
	}
	compound, err := time.ParseDuration(text) // such as 1m30s
	if err != nil {
		return 0, prose.Errorf("expected a length of time, such as 100ms or 1.5s")
	}
	return int64(compound), nil
}

// parseWithUnit reads a number that is followed by one of the units, and multiplies the two.
func parseWithUnit(text string, units map[string]float64) (int64, bool) {
	unit := strings.TrimLeft(text, "+-0123456789.")
	number, err := strconv.ParseFloat(strings.TrimSuffix(text, unit), 64)
	scale, known := units[strings.ToLower(strings.TrimSpace(unit))]
	product := number * scale
	if err != nil || !known || math.Abs(product) >= math.MaxInt64 {
		return 0, false
	}
	return int64(math.Round(product)), true
}
