package filter

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"

	"rmqsniff/codec"
	"rmqsniff/internal/filter/field"
	"rmqsniff/internal/payload"
)

// lookUpCompared finds the field that a comparison names. The keys in a path are the application's, so a full-width character there stays.
func lookUpCompared(name token) (*field.Field, error) {
	asTyped, err := field.Lookup(name.text)
	if err == nil && asTyped.Is(field.Path) {
		return asTyped, nil
	}
	f, err := field.Lookup(name.plain())
	if err != nil {
		return nil, err
	}
	return f.Searched(), nil
}

// atPath compares a part of a body, whose type only the body knows. Numbers are compared exactly, whatever their size.
func (p *parser) atPath(f *field.Field, operator, literal token) check {
	if operator.kind.orders() {
		return p.ordered(f, operator.kind, literal, literal.text)
	}
	low, high, _ := strings.Cut(literal.text, rangeMark)
	if isRange(operator, literal) {
		return p.between(f, literal, low, high)
	}

	p.hintAtValue(f, literal)
	text := []byte(literal.text)
	wanted, wantsNumber := literalNumber(literal.text)
	return func(v *field.Value) bool {
		if bytes.Equal(v.Text, text) {
			return true
		}
		if !wantsNumber || v.Type != codec.Number { // as a string, "007" is not "7"
			return false
		}
		found, isNumber := payload.ParseNumber(v.Text)
		return isNumber && found.Compare(wanted) == 0
	}
}

func (p *parser) between(f *field.Field, literal token, low, high string) check {
	first, firstIsNumber := literalNumber(low)
	last, lastIsNumber := literalNumber(high)
	if firstIsNumber && lastIsNumber && first.Compare(last) > 0 {
		return p.refuse(literal, "this range is empty: it ends before it begins")
	}
	isFrom := p.ordered(f, atLeast, literal, low)
	isUpTo := p.ordered(f, atMost, literal, high)
	return func(v *field.Value) bool { return isFrom(v) && isUpTo(v) }
}

var beginsDate = regexp.MustCompile(`^\d{4}-\d\d`)

// ordered compares with a number, which a body may have in a string. A date and what is in quotes are compared as text.
func (p *parser) ordered(f *field.Field, operator kind, literal token, bound string) check {
	sign := exactly(0)
	wanted, wantsNumber := literalNumber(bound)
	switch {
	case wantsNumber:
		return func(v *field.Value) bool {
			found, isNumber := payload.ParseNumber(v.Text)
			return isNumber && sign.holds(operator, int64(found.Compare(wanted)))
		}
	case literal.kind != quoted && !beginsDate.MatchString(bound):
		return p.refuse(literal, "%s is ordered by a number, by a date such as 2026-12-25, or by text in quotes", f.Name)
	}
	text := []byte(bound)
	return func(v *field.Value) bool {
		isText := !v.InMessage || v.Type == codec.String
		return isText && sign.holds(operator, int64(bytes.Compare(v.Text, text)))
	}
}

func literalNumber(text string) (payload.Number, bool) {
	text = token{text: text}.plain()
	fromHex, err := strconv.ParseInt(text, 0, 64)
	if err == nil && strings.HasPrefix(text, "0x") {
		text = strconv.FormatInt(fromHex, 10)
	}
	return payload.ParseNumber([]byte(text))
}
