package payload

import (
	"fmt"
	"math/big"
	"strings"
	"time"
	"unicode/utf16"

	"rmqsniff/codec"
)

// javaScalar gives a number, a date or a text that Java writes as an object. eldest is the first layer of that object.
func javaScalar(l, eldest *layer) (codec.Value, bool) {
	in := javaInput{buf: l.bytes}
	switch l.class.name {
	case "java.math.BigInteger":
		return bigInteger(l)
	case "java.math.BigDecimal":
		return bigDecimal(l)
	case "java.util.Date":
		return momentValue(time.UnixMilli(in.int64())), in.err == nil
	case "java.sql.Timestamp": // its Date has the whole seconds
		in = javaInput{buf: eldest.bytes}
		seconds := time.UnixMilli(in.int64()).Unix()
		return momentValue(time.Unix(seconds, l.fields.Entry("nanos").Int())), in.err == nil
	case "java.util.Calendar":
		millis, has := l.field("time")
		return momentValue(time.UnixMilli(millis.Int())), has
	case "java.time.Ser":
		text, isKnown := javaTime(&in)
		return textValue(text), isKnown && in.err == nil
	case "java.util.UUID":
		high, low := uint64(l.fields.Entry("mostSigBits").Int()), uint64(l.fields.Entry("leastSigBits").Int())
		digits := fmt.Sprintf("%016x%016x", high, low)
		return textValue(digits[:8] + "-" + digits[8:12] + "-" + digits[12:16] + "-" + digits[16:20] + "-" + digits[20:]), true
	case "java.util.Locale":
		return textValue(strings.TrimSuffix(l.fields.Entry("language").Str()+"_"+l.fields.Entry("country").Str(), "_")), true
	case "java.util.concurrent.atomic.AtomicBoolean":
		return boolValue(l.fields.Entry("value").Int() != 0), true
	case "java.lang.StringBuilder":
		if len(l.objects) == 1 {
			return builderText(l.objects[0].Text, in.int32()), true
		}
	case "java.lang.StringBuffer":
		return builderText(l.fields.Entry("value").Str(), l.fields.Entry("count").Int()), true
	}
	return codec.Value{}, false
}

// builderText returns the first count UTF-16 units of a buffer.
func builderText(buffer string, count int64) codec.Value {
	for at, character := range buffer {
		if count <= 0 {
			return textValue(buffer[:at])
		}
		count -= int64(utf16.RuneLen(character))
	}
	return textValue(buffer)
}

func bigInteger(l *layer) (codec.Value, bool) {
	const mostBytes = 1 << 10 // finding the digits takes a time that grows faster than the size
	magnitude, has := l.field("magnitude")
	if !has || len(magnitude.Text) > 2*mostBytes {
		return codec.Value{}, false
	}
	n := new(big.Int).SetBytes(bytesOf(&magnitude))
	if l.fields.Entry("signum").Int() < 0 {
		n.Neg(n)
	}
	return numberValue(n.String()), true
}

// bigDecimal keeps the scale, so that 536.30 is written so.
func bigDecimal(l *layer) (codec.Value, bool) {
	const mostZeros = 20
	unscaled, _ := l.field("intVal")
	scale := l.fields.Entry("scale").Int()
	digits := strings.TrimPrefix(unscaled.Text, "-")
	sign := strings.TrimSuffix(unscaled.Text, digits)
	switch {
	case unscaled.Kind != codec.Number || strings.Trim(digits, "0123456789") != "":
		return codec.Value{}, false
	case scale == 0:
		return unscaled, true
	case scale < 0 || scale > int64(len(digits)+mostZeros):
		return numberValue(fmt.Sprintf("%se%d", unscaled.Text, -scale)), true
	}
	digits = strings.Repeat("0", max(int(scale)+1-len(digits), 0)) + digits
	point := len(digits) - int(scale)
	return numberValue(sign + digits[:point] + "." + digits[point:]), true
}

// The numbers by which java.time says which of its classes follows.
const (
	ofDuration = iota + 1
	ofInstant
	ofLocalDate
	ofLocalTime
	ofLocalDateTime
	ofZonedDateTime
	ofZoneRegion
	ofZoneOffset
	ofOffsetTime
	ofOffsetDateTime
	ofYear
	ofYearMonth
	ofMonthDay
	ofPeriod
)

// javaTime writes a value of java.time by ISO 8601.
func javaTime(in *javaInput) (text string, isKnown bool) {
	switch in.uint8() {
	case ofDuration:
		seconds := new(big.Rat).SetInt64(in.int64())
		seconds.Add(seconds, big.NewRat(in.int32(), int64(time.Second)))
		return "PT" + withoutLastZeros(seconds.FloatString(9)) + "S", true
	case ofInstant:
		return momentValue(time.Unix(in.int64(), in.int32())).Text, true
	case ofLocalDate:
		return localDate(in), true
	case ofLocalTime:
		return localTime(in), true
	case ofLocalDateTime:
		return localDate(in) + "T" + localTime(in), true
	case ofZonedDateTime, ofOffsetDateTime: // the name of a zone follows, and adds nothing to the offset
		return localDate(in) + "T" + localTime(in) + zoneOffset(in), true
	case ofZoneRegion:
		return in.utf(), true
	case ofZoneOffset:
		return zoneOffset(in), true
	case ofOffsetTime:
		return localTime(in) + zoneOffset(in), true
	case ofYear:
		return fmt.Sprintf("%04d", in.int32()), true
	case ofYearMonth:
		return fmt.Sprintf("%04d-%02d", in.int32(), in.int8()), true
	case ofMonthDay:
		return fmt.Sprintf("--%02d-%02d", in.int8(), in.int8()), true
	case ofPeriod:
		return fmt.Sprintf("P%dY%dM%dD", in.int32(), in.int32(), in.int32()), true
	}
	return "", false
}

func withoutLastZeros(withPoint string) string {
	return strings.TrimSuffix(strings.TrimRight(withPoint, "0"), ".")
}

func localDate(in *javaInput) string {
	return fmt.Sprintf("%04d-%02d-%02d", in.int32(), in.int8(), in.int8())
}

// localTime reads the hour, the minute, the second and the nanosecond. A part with its bits inverted is the last that is not 0.
func localTime(in *javaInput) string {
	var parts [3]int64
	var nanos int64
	isLast := false
	for i := 0; i < len(parts) && !isLast; i++ {
		parts[i] = in.int8()
		isLast = parts[i] < 0
		if isLast {
			parts[i] = ^parts[i]
		}
	}
	if !isLast {
		nanos = in.int32()
	}
	return withoutLastZeros(fmt.Sprintf("%02d:%02d:%02d.%09d", parts[0], parts[1], parts[2], nanos))
}

func zoneOffset(in *javaInput) string {
	const quarterHour, secondsFollow = 900, 127
	seconds := in.int8() * quarterHour
	if seconds == secondsFollow*quarterHour {
		seconds = in.int32()
	}
	return time.Unix(0, 0).In(time.FixedZone("", int(seconds))).Format("Z07:00")
}
