package filter

import (
	"slices"
	"strconv"
	"strings"
)

// Equal returns an expression that tests a field for a value.
func Equal(field, value string) string { return field + " == " + Quote(value) }

// And joins two expressions, of which either may be blank.
func And(a, b string) string {
	if a, b = strings.TrimSpace(a), strings.TrimSpace(b); a == "" || b == "" {
		return a + b
	}
	return operand(a) + " && " + operand(b)
}

func operand(text string) string {
	if hasAlternatives(text) {
		return "(" + text + ")"
	}
	return text
}

// hasAlternatives reports whether text has an "or" outside all parentheses.
func hasAlternatives(text string) bool {
	tokens, _ := lex(text)
	depth := 0
	return slices.ContainsFunc(tokens, func(t token) bool {
		switch t.kind {
		case open:
			depth++
		case shut:
			depth--
		}
		return t.kind == or && depth == 0
	})
}

// CutCodes splits an expression into the request codes with which it begins, and what it also asks for.
func CutCodes(text string) (codes []int32, rest string) {
	tokens, _ := lex(text)
	for i, t := range tokens {
		switch found := requestCodes(t.text); {
		case t.kind == word && found != nil:
			codes = append(codes, found...)
		case t.kind == comma:
		case i > 0 && (t.kind == end || t.kind == and && !hasAlternatives(text)):
			return codes, strings.TrimSpace(text[t.end:])
		default:
			return nil, text
		}
	}
	return nil, text
}

// WithCodes undoes CutCodes.
func WithCodes(codes []int32, rest string) string {
	var list []string
	for _, code := range codes {
		list = append(list, strconv.Itoa(int(code)))
	}
	return And(strings.Join(list, ","), rest)
}
