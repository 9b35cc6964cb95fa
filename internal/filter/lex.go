package filter

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"

	"rmqsniff/internal/prose"
)

// kind says what a token is.
type kind uint8

const (
	end kind = iota
	word
	quoted
	and
	or
	not
	openGroup  // (
	closeGroup // )
	openSet    // {
	closeSet   // }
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

// token is a word, a quotation or an operator. start and end are its bytes in the expression.
type token struct {
	kind       kind
	text       string
	start, end int
}

// plain is the token's text as a name, a number or an address, which have no full-width forms.
func (t token) plain() string { return width.Fold.String(t.text) }

// is reports whether the token is of one of those kinds.
func (t token) is(kinds ...kind) bool { return slices.Contains(kinds, t.kind) }

// isValue reports whether the token can stand on the right of an operator.
func (t token) isValue() bool { return t.is(word, quoted) }

// symbols end a word wherever they stand. A symbol comes before those that it begins with.
var symbols = []struct {
	text string
	kind kind
}{
	{"===", equal}, {"==", equal},
	{"!==", unequal}, {"!=", unequal}, {"<>", unequal}, {"≠", unequal},
	{"<=", atMost}, {"≤", atMost},
	{">=", atLeast}, {"=>", atLeast}, {"≥", atLeast},
	{"=~", matches}, {"~", matches},
	{"=", equal}, {"<", less}, {">", greater},
	{"&&", and}, {"||", or}, {"!", not},
	{"(", openGroup}, {")", closeGroup},
	{"{", openSet}, {"}", closeSet},
	{",", comma}, {"、", comma},
}

// keywords are operators only when they are a whole word.
var keywords = map[string]kind{
	"and": and, "&": and,
	"or": or, "|": or,
	"not": not,
	"eq":  equal, "ne": unequal,
	"lt": less, "le": atMost,
	"gt": greater, "ge": atLeast,
	"contains": contains,
	"matches":  matches,
	"in":       in,
}

// closingQuotes gives the marks that may end a quotation, by the mark that began it.
// Chat programs and wikis turn straight quotes into curly ones.
var closingQuotes = map[rune]string{
	'"': `"`, '\'': `'`, '`': "`",
	'“': `”“`, '”': `”“`, '„': `“”`,
	'‘': `’‘`, '’': `’‘`,
	'「': `」`, '＂': `＂`, '＇': `＇`,
}

// isBlank is true of spaces, and of the invisible marks that pasted text brings along.
func isBlank(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) }

// symbolAt returns the symbol with which text begins, and its size. The size is 0 if there is none.
func symbolAt(text string) (kind, int) {
	first, _ := utf8.DecodeRuneInString(text)
	if unicode.IsLetter(first) || unicode.IsDigit(first) {
		return end, 0
	}
	for _, symbol := range symbols {
		size := prefixSize(text, symbol.text)
		if size > 0 {
			return symbol.kind, size
		}
	}
	return end, 0
}

// prefixSize returns how many bytes of text spell the symbol, or 0. Full-width
// forms count, as they are what a Chinese keyboard types.
func prefixSize(text, symbol string) int {
	at := 0
	for _, wanted := range symbol {
		r, size := utf8.DecodeRuneInString(text[at:])
		isFullWidthForm := r >= utf8.RuneSelf && width.LookupRune(r).Folded() == wanted
		if r != wanted && !isFullWidthForm {
			return 0
		}
		at += size
	}
	return at
}

// lex returns the tokens of text. The last is always an end, also after an error.
func lex(text string) (tokens []token, err *Error) {
	at := 0
	for at < len(text) && err == nil {
		r, size := utf8.DecodeRuneInString(text[at:])
		if isBlank(r) {
			at += size
			continue
		}
		var next token
		next, err = lexToken(text, at)
		tokens = append(tokens, next)
		at = next.end
	}
	return append(tokens, endOf(text)), err
}

func endOf(text string) token { return token{kind: end, start: len(text), end: len(text)} }

func lexToken(text string, start int) (token, *Error) {
	symbol, size := symbolAt(text[start:])
	if size > 0 {
		return token{kind: symbol, text: text[start : start+size], start: start, end: start + size}, nil
	}
	first, _ := utf8.DecodeRuneInString(text[start:])
	if closingQuotes[first] != "" {
		return lexQuoted(text, start)
	}
	return lexWord(text, start), nil
}

func lexWord(text string, start int) token {
	t := token{kind: word, start: start, end: len(text)}
	for i, r := range text[start:] {
		_, symbolSize := symbolAt(text[start+i:])
		beginsQuotation := r == '"' || r == '“'
		if symbolSize > 0 || beginsQuotation || isBlank(r) {
			t.end = start + i
			break
		}
	}
	t.text = text[start:t.end]
	keyword, isKeyword := keywords[strings.ToLower(t.plain())]
	if isKeyword {
		t.kind = keyword
	}
	return t
}

func lexQuoted(text string, start int) (token, *Error) {
	opener, size := utf8.DecodeRuneInString(text[start:])
	var value strings.Builder
	at := start + size
	for at < len(text) {
		r, size := utf8.DecodeRuneInString(text[at:])
		if strings.ContainsRune(closingQuotes[opener], r) {
			return token{kind: quoted, text: value.String(), start: start, end: at + size}, nil
		}
		escaped, escapeSize := escapeAt(text[at:])
		if escapeSize > 0 {
			value.WriteByte(escaped)
			at += escapeSize
			continue
		}
		value.WriteString(text[at : at+size])
		at += size
	}
	unclosed := token{kind: end, start: start, end: len(text)}
	return unclosed, &Error{Message: prose.Textf("this quotation is not closed"), Text: text, Start: start, End: len(text)}
}

// escapeAt reads \", \', \\ or \xNN at the start of text, or returns the size 0. Any other
// backslash stands for itself, so that a regular expression needs no doubling.
func escapeAt(text string) (value byte, size int) {
	if len(text) < len(`\"`) || text[0] != '\\' {
		return 0, 0
	}
	if strings.IndexByte(`"'\`, text[1]) >= 0 {
		return text[1], len(`\"`)
	}
	const hexSize = len(`\xNN`)
	if len(text) < hexSize || text[1] != 'x' {
		return 0, 0
	}
	n, err := strconv.ParseUint(text[2:hexSize], 16, 8)
	if err != nil {
		return 0, 0
	}
	return byte(n), hexSize
}
