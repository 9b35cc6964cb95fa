package filter

import (
	"fmt"
	"strconv"
	"strings"

	"rmqsniff/internal/textfmt"
)

// Quote writes text so that an expression reads it as one value.
func Quote(text string) string {
	tokens, err := lex(text)
	isOneWord := err == nil && tokens[0].kind == word && tokens[0].text == text && withoutClosingMark(text) == text
	looksLikeRange := strings.Contains(text, "..")
	if isOneWord && !looksLikeRange && textfmt.Escape(text) == text {
		return text
	}
	return Quoted(text)
}

// Quoted is like Quote, but always adds the quotes. Alone, its result is a search for the text.
func Quoted(text string) string {
	var quoted strings.Builder
	for char := range strings.SplitSeq(text, "") {
		switch {
		case char == `"` || char == `\`:
			quoted.WriteString(`\` + char)
		case textfmt.Escape(char) != char:
			for i := range len(char) {
				fmt.Fprintf(&quoted, `\x%02x`, char[i])
			}
		default:
			quoted.WriteString(char)
		}
	}
	return `"` + quoted.String() + `"`
}

// Equal returns an expression that tests a field for a value.
func Equal(field, value string) string { return Quote(field) + " == " + Quote(value) }

// And joins two expressions, of which either may be blank.
func And(a, b string) string {
	a = strings.TrimSpace(a)
	b = strings.TrimSpace(b)
	if a == "" || b == "" {
		return a + b
	}
	return asOperand(a) + " && " + asOperand(b)
}

func asOperand(text string) string {
	if hasAlternatives(text) {
		return "(" + text + ")"
	}
	return text
}

// hasAlternatives reports whether text has an "or" outside all parentheses.
func hasAlternatives(text string) bool {
	tokens, _ := lex(text)
	depth := 0
	for _, t := range tokens {
		switch {
		case t.kind == openGroup:
			depth++
		case t.kind == closeGroup:
			depth--
		case t.kind == or && depth == 0:
			return true
		}
	}
	return false
}

// CutCodes splits an expression into the request codes with which it begins, and what it also asks for.
func CutCodes(text string) (codes []int32, rest string) {
	tokens, _ := lex(text)
	for i, t := range tokens {
		found := requestCodes(t.text)
		endsCodes := t.kind == end || t.kind == and && !hasAlternatives(text)
		switch {
		case t.kind == word && found != nil:
			codes = append(codes, found...)
		case t.kind == comma:
		case endsCodes && i > 0:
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
