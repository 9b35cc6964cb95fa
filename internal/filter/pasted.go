package filter

import (
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// closingMarks end the sentence or the statement from which a filter was copied.
const closingMarks = "。｡．;；"

// Unwrap returns a filter without what came along when it was pasted: a -Y in front,
// quotes round all of it, and the mark that ended its sentence.
func Unwrap(text string) string {
	text = withoutClosingMark(text)
	wrapped, hadFlag := strings.CutPrefix(strings.TrimLeftFunc(text, isBlank), "-Y ")
	wrapped = strings.TrimLeftFunc(wrapped, isBlank)
	for _, inner := range insidesOfQuotes(wrapped) {
		inner = withoutClosingMark(inner)
		if (hadFlag || hasOperator(inner)) && isFilter(inner) {
			return inner
		}
	}
	if hadFlag && isFilter(wrapped) {
		return wrapped
	}
	return text
}

func withoutClosingMark(text string) string {
	trimmed := strings.TrimRightFunc(text, func(r rune) bool { return isBlank(r) || strings.ContainsRune(closingMarks, r) })
	// A full stop may belong to a word, but not to a quotation or a group before it.
	beforeStop, hasStop := strings.CutSuffix(trimmed, ".")
	if hasStop && strings.TrimRight(beforeStop, "\"'`”’」)}") != beforeStop {
		trimmed = beforeStop
	}
	if trimmed == "" || strings.HasSuffix(trimmed, `\`) { // the mark is itself what is looked for
		return strings.TrimRightFunc(text, isBlank)
	}
	return trimmed
}

// insidesOfQuotes returns the readings of what stands between the quotes round all of text, if there are such.
func insidesOfQuotes(text string) []string {
	opener, openerSize := utf8.DecodeRuneInString(text)
	closer, closerSize := utf8.DecodeLastRuneInString(text[openerSize:])
	if closerSize == 0 || !strings.ContainsRune(closingQuotes[opener], closer) {
		return nil
	}
	tokens, _ := lex(text)
	isOneQuotation := tokens[0].end == len(text)
	if !isOneQuotation && isFilter(text) { // as in "a" || "b"
		return nil
	}
	inside := text[openerSize : len(text)-closerSize]
	asAShellReadsIt := strings.ReplaceAll(inside, `'\''`, `'`)
	if opener == '"' {
		asAShellReadsIt = strings.ReplaceAll(inside, `\"`, `"`)
	}
	return []string{asAShellReadsIt, inside}
}

// hasOperator reports whether text has an operator that is unlikely in a text to search for, as those of "topic=a" and "topic in use" are not.
func hasOperator(text string) bool {
	tokens, _ := lex(text)
	for i, t := range tokens {
		switch {
		case t.kind == in:
			if tokens[i+1].is(openSet, openGroup) {
				return true
			}
		case t.kind == equal && t.plain() == "=":
			if i > 0 && tokens[i-1].end < t.start {
				return true
			}
		case t.kind.compares(), t.is(and, or) && slices.Contains([]string{"&&", "||"}, t.plain()):
			return true
		}
	}
	return false
}

func isFilter(text string) bool {
	compiled, err := parse(text, time.UTC)
	return err == nil && compiled != nil
}
