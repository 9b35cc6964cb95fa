package filter

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

type kind uint8

const (
	end kind = iota
	word
	quoted
	and
	or
	not
	open
	shut
	openSet
	shutSet
	comma
	// The comparisons come last.
	equal
	unequal
	less
	atMost
	greater
	atLeast
	contains
	matches
	in
)

func (k kind) compares() bool { return k >= equal }
func (k kind) orders() bool   { return k >= less && k <= atLeast }

type token struct {
	kind       kind
	text       string
	start, end int
}

// plain is the token's text as a name, a number or an address, which have no full-width forms.
func (t token) plain() string { return width.Fold.String(t.text) }

// symbols end a word wherever they stand. Longer ones come first.
var symbols = []struct {
	text string
	kind kind
}{
	{"===", equal}, {"!==", unequal}, {"==", equal}, {"!=", unequal}, {"<>", unequal}, {"<=", atMost}, {">=", atLeast}, {"=>", atLeast}, {"=~", matches},
	{"&&", and}, {"||", or}, {"=", equal}, {"<", less}, {">", greater}, {"~", matches}, {"!", not}, {"≠", unequal}, {"≤", atMost}, {"≥", atLeast},
	{"(", open}, {")", shut}, {"{", openSet}, {"}", shutSet}, {",", comma}, {"、", comma},
}

var keywords = map[string]kind{
	"and": and, "&": and, "or": or, "|": or, "not": not, "eq": equal, "ne": unequal, "lt": less, "le": atMost, "gt": greater, "ge": atLeast,
	"contains": contains, "matches": matches, "in": in,
}

// closers gives what may end each kind of quotation. Chat programs and wikis curl them.
var closers = map[rune]string{'"': `"`, '\'': `'`, '`': "`", '“': `”“`, '”': `”“`, '‘': `’‘`, '’': `’‘`, '„': `“”`, '「': `」`, '＂': `＂`, '＇': `＇`}

// blank also passes over the invisible marks that pasted text brings along.
func blank(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) }

func symbolAt(text string) (kind, int) {
	for _, s := range symbols {
		if size := prefixSize(text, s.text); size > 0 {
			return s.kind, size
		}
	}
	return end, 0
}

// prefixSize returns how many bytes of text spell the symbol, or 0. Full-width
// forms count, as they are what a Chinese keyboard types.
func prefixSize(text, symbol string) (at int) {
	for _, wanted := range symbol {
		r, size := utf8.DecodeRuneInString(text[at:])
		if r != wanted && (r < utf8.RuneSelf || width.LookupRune(r).Folded() != wanted) {
			return 0
		}
		at += size
	}
	return at
}

// lex returns the tokens of text, the last of which is an end.
func lex(text string) (tokens []token, err *Error) {
	for at := 0; at < len(text) && err == nil; {
		r, size := utf8.DecodeRuneInString(text[at:])
		if blank(r) {
			at += size
			continue
		}
		t := token{start: at}
		if t.kind, size = symbolAt(text[at:]); size > 0 {
			t.end = at + size
			t.text = text[at:t.end]
		} else if closers[r] != "" {
			t, err = lexQuoted(text, at)
		} else {
			t = lexWord(text, at)
		}
		tokens, at = append(tokens, t), t.end
	}
	return append(tokens, token{start: len(text), end: len(text)}), err
}

func lexWord(text string, start int) token {
	t := token{kind: word, start: start, end: len(text)}
	for i, r := range text[start:] {
		if _, size := symbolAt(text[start+i:]); size > 0 || blank(r) || r == '"' || r == '“' {
			t.end = start + i
			break
		}
	}
	t.text = text[start:t.end]
	if keyword, ok := keywords[strings.ToLower(t.plain())]; ok {
		t.kind = keyword
	}
	return t
}

// lexQuoted leaves alone a backslash before anything but a quote, a backslash or
// xNN, so that a regular expression needs no doubling.
func lexQuoted(text string, start int) (token, *Error) {
	opener, size := utf8.DecodeRuneInString(text[start:])
	var value strings.Builder
	for at := start + size; at < len(text); at += size {
		var r rune
		if r, size = utf8.DecodeRuneInString(text[at:]); strings.ContainsRune(closers[opener], r) {
			return token{quoted, value.String(), start, at + size}, nil
		}
		rest := text[at+size:]
		switch {
		case r != '\\' || rest == "":
		case strings.IndexByte(`"'\`, rest[0]) >= 0:
			at++
		case len(rest) >= 3 && rest[0] == 'x':
			if c, err := strconv.ParseUint(rest[1:3], 16, 8); err == nil {
				value.WriteByte(byte(c))
				size += 3
				continue
			}
		}
		value.WriteString(text[at : at+size])
	}
	return token{start: start, end: len(text)}, &Error{"this quotation is not closed", text, start, len(text)}
}
