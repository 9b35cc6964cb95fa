package filter

import (
	"bytes"
	"errors"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"

	"rmqsniff/codec"
	"rmqsniff/internal/filter/field"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/textfmt/spelling"
)

// check tests one value of a field. The check for != is that for ==, and compare turns it round.
type check func(*field.Value) bool

// refuse is fail, for a function that returns a check.
func (p *parser) refuse(at token, format prose.Format, args ...any) check {
	p.fail(at, format, args...)
	return nil
}

// check reads the literal as the field's kind requires.
func (p *parser) check(f *field.Field, operator, literal token) check {
	if p.err != nil {
		return nil
	}
	if f.Is(field.Path) && !operator.is(contains, matches) {
		return p.atPath(f, operator, literal)
	}
	_, key, hasKey := strings.Cut(f.Name, ".")
	if hasKey && codec.IsSecretName([]byte(key)) {
		p.hint("%s is masked, so comparing it needs --show-secrets", f.Name)
	}
	if operator.is(contains, matches) {
		return p.pattern(f, operator, literal)
	}

	switch f.Kind {
	case field.Time:
		return p.moment(operator, literal)
	case field.Number, field.Size, field.Duration, field.Millis:
		return p.quantity(f, operator, literal)
	case field.Loose:
		meansNumber := operator.kind.orders() || f.Is(field.Integer) || isRange(operator, literal)
		if meansNumber && f.Values == nil {
			return textAsNumber(p.quantity(f, operator, literal))
		}
	}

	if operator.kind.orders() && f.Is(field.Release) {
		return p.releaseOrder(operator, literal)
	}
	if operator.kind.orders() {
		return p.refuse(operator, "%s has no order; use ==, !=, in, contains or matches", f.Name)
	}
	switch f.Kind {
	case field.Bool:
		return p.boolean(f, literal)
	case field.Address, field.IP:
		return p.address(literal)
	case field.Object:
		return p.refuse(operator, "%s is JSON; use contains, or name a part of it", f.Name)
	}
	isNeverEmpty := f.Kind == field.Text && f.Name != "message.body"
	if isNeverEmpty && operator.kind == equal && literal.text == "" {
		return p.refuse(literal, "an empty %s is left out; test for that with !%s", f.Name, f.Name)
	}
	return p.equality(f, literal)
}

// textAsNumber applies a check of numbers to text. Text that is no number fails it.
func textAsNumber(passes check) check {
	return func(v *field.Value) bool {
		n, err := strconv.ParseInt(string(v.Text), 10, 64)
		return err == nil && passes(&field.Value{Num: n})
	}
}

func (p *parser) boolean(f *field.Field, literal token) check {
	wanted, err := strconv.ParseBool(strings.ToLower(literal.text))
	if err != nil {
		return p.refuse(literal, "%s is true or false", f.Name)
	}
	return func(v *field.Value) bool { return (v.Num != 0) == wanted }
}

func (p *parser) equality(f *field.Field, literal token) check {
	if f.Name == "name" || f.Name == "request_name" {
		codes := field.RequestCodes(literal.text) // a family, or a former name, will do too
		if codes != nil {
			return isNameOf(codes)
		}
		if isNumber(literal.text) {
			return p.refuse(literal, "%s is a name; the number is %scode", f.Name, strings.TrimSuffix(f.Name, "name"))
		}
	}
	isLiteral := func(value string) bool { return strings.EqualFold(value, literal.text) }
	if f.Values != nil && !slices.ContainsFunc(f.Values, isLiteral) {
		return p.refuseValue(f, literal)
	}
	p.hintAtValue(f, literal)
	wanted := []byte(literal.text)
	if holdsResource(f) {
		return p.seekName(f, wanted)
	}
	if f.Is(field.Fold) {
		return func(v *field.Value) bool { return bytes.EqualFold(v.Text, wanted) }
	}
	return func(v *field.Value) bool { return bytes.Equal(v.Text, wanted) }
}

// refuseValue explains a literal that is none of the field's possible values.
func (p *parser) refuseValue(f *field.Field, literal token) check {
	const fewEnoughToList = 16
	nearest := spelling.Nearest(literal.text, f.Values)
	switch {
	case nearest != "":
		return p.refuse(literal, "%s is never %s; did you mean %s?", f.Name, literal.text, nearest)
	case len(f.Values) <= fewEnoughToList:
		return p.refuse(literal, "%s is one of: %s", f.Name, strings.Join(f.Values, ", "))
	}
	return p.refuse(literal, "%s is never %s; rmqsniff codes lists the names", f.Name, literal.text)
}

// hintAtValue notes the literals that may not be compared as their writer expects.
func (p *parser) hintAtValue(f *field.Field, literal token) {
	hasWildcard := literal.kind == word && strings.Contains(literal.text, "*")
	hasCapitals := strings.ToLower(literal.text) != literal.text
	hasStrayMarks := strings.ContainsAny(literal.text, " "+closingMarks) || strings.HasSuffix(literal.text, ".")
	if hasWildcard {
		p.hint("== takes * as it stands; for part of a name there are contains and matches")
	} else if !f.Is(field.Fold) && (hasCapitals || hasStrayMarks) {
		p.hint("%s is compared with exactly %s, letter case included", f.Name, strconv.Quote(literal.text))
	}
}

// pattern checks the text of a value, whatever its kind, for contains and matches.
func (p *parser) pattern(f *field.Field, operator, literal token) check {
	foundIn := p.finder(operator, literal, f.Is(field.Fold))
	if foundIn == nil {
		return nil
	}
	if operator.kind == contains && f.Kind.IsNumeric() && strings.Trim(literal.text, "-.0123456789") != "" {
		return p.refuse(literal, "%s is a number, and never contains that; to search everything, write only the text, in quotes", f.Name)
	}
	isFound := func(value string) bool { return foundIn([]byte(value)) }
	if f.Values != nil && !slices.ContainsFunc(f.Values, isFound) {
		return p.refuse(literal, "no value of %s %s %s", f.Name, operator.text, literal.text)
	}
	return func(v *field.Value) bool {
		if v.Text != nil {
			return foundIn(v.Text)
		}
		return foundIn(f.Kind.AppendText(nil, v))
	}
}

// finder returns the search for contains or matches, or nil after a mistake.
func (p *parser) finder(operator, literal token, anyCase bool) func([]byte) bool {
	foundIn, err := textFinder(operator.kind, literal.text, anyCase)
	fault, isFault := errors.AsType[*syntax.Error](err)
	if isFault {
		p.fail(literal, "not a regular expression: %s", fault.Code)
	}
	return foundIn
}

func textFinder(operator kind, pattern string, anyCase bool) (func([]byte) bool, error) {
	if operator == contains && anyCase {
		return needle(pattern).in, nil
	}
	if operator == contains {
		part := []byte(pattern)
		return func(text []byte) bool { return bytes.Contains(text, part) }, nil
	}
	expression, err := regexp.Compile(pattern)
	if err == nil && anyCase { // only now, so that the flag cannot hide a mistake
		expression, err = regexp.Compile("(?i)" + pattern)
	}
	if err != nil {
		return nil, err
	}
	return expression.Match, nil
}
