package filter

import (
	"cmp"
	"strings"

	"rmqsniff/internal/filter/field"
)

// rangeMark stands between the two ends of a range.
const rangeMark = ".."

// joinWords returns two words as one literal, if the second is the rest of the first.
func joinWords(f *field.Field, first, second string) (joined string, belongs bool) {
	splitsRange := strings.HasSuffix(first, rangeMark) || strings.HasPrefix(second, rangeMark)
	if splitsRange && f.Kind != field.Text {
		return first + second, true
	}
	switch f.Kind {
	case field.Duration, field.Millis:
		belongs = timeUnits[strings.ToLower(second)] != 0
	case field.Size:
		belongs = sizeUnits[strings.ToLower(second)] != 0
	case field.Time:
		belongs = continuesTime(first, second)
	}
	return first + " " + second, belongs
}

func isRange(operator, literal token) bool {
	mayBeRange := literal.kind != quoted && (operator.kind == in || literal.kind == word)
	return mayBeRange && strings.Contains(literal.text, rangeMark)
}

// span is the numbers that a literal stands for, both ends included.
type span struct{ low, high int64 }

func exactly(n int64) span { return span{low: n, high: n} }

// holds compares n with the span. The operators of order compare it with the low end.
func (s span) holds(operator kind, n int64) bool {
	switch operator {
	case less:
		return n < s.low
	case atMost:
		return n <= s.low
	case greater:
		return n > s.low
	case atLeast:
		return n >= s.low
	}
	return n >= s.low && n <= s.high
}

// parseSpan reads a literal, or a range of two, with the given parser.
func (p *parser) parseSpan(operator, literal token, parse func(string) (span, error)) span {
	from := literal.text
	to := literal.text
	if isRange(operator, literal) && !operator.kind.orders() {
		from, to, _ = strings.Cut(literal.text, rangeMark)
	}
	first, firstErr := parse(from)
	last, lastErr := parse(to)
	err := cmp.Or(firstErr, lastErr)
	if err != nil {
		p.fail(literal, "%s", err)
	} else if first.low > last.high {
		p.fail(literal, "this range is empty: it ends before it begins")
	}
	return span{low: first.low, high: last.high}
}
