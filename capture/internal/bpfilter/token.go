package bpfilter

import (
	"regexp"

	"rmqsniff/internal/prose"
	"rmqsniff/internal/textfmt"
)

// endOfText is the text of the token that closes every token list.
const endOfText = ""

var (
	tokenPattern = regexp.MustCompile(`&&|\|\||[()!&|]|[^\s()!&|]+`)
	operatorWord = map[string]string{"&&": "and", "||": "or", "!": "not"}
)

type token struct {
	text   string // operators are spelled as words
	column int
}

func tokenize(expr string) []token {
	var tokens []token
	for _, span := range tokenPattern.FindAllStringIndex(expr, -1) {
		text := expr[span[0]:span[1]]
		word, ok := operatorWord[text]
		if ok {
			text = word
		}
		tokens = append(tokens, token{text: text, column: span[0] + 1})
	}
	return append(tokens, token{text: endOfText, column: len(expr) + 1})
}

func (t token) refuse(reason prose.Format, args ...any) error {
	return &Error{column: t.column, reason: prose.Textf(reason, args...)}
}

func (t token) expected(what prose.Format, args ...any) error {
	if t.text == endOfText {
		return t.refuse("expected %s, but the expression ends", prose.Textf(what, args...))
	}
	const shown = 60
	return t.refuse("expected %s, found %q", prose.Textf(what, args...), textfmt.Head(t.text, shown))
}
