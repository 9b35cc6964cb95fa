package prose

import (
	"bytes"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"rmqsniff/internal/textfmt"
)

// notation has the characters that begin a verb and a choice.
const notation = "%{"

// Verb is the place of an argument in a Format or in its translation.
type Verb struct {
	Argument int // counted from 0
	Letter   byte
}

// Verbs returns those of a Format or of a translation, in the order in which they stand.
func Verbs(format string) []Verb {
	w := writer{language: English}
	w.write(format)
	return w.missing
}

// writer fills in one Format.
type writer struct {
	language *Language
	out      []byte
	args     []any
	// next is the argument that a verb without a number takes.
	next int
	// count is the latest argument of %d or %n.
	count int64
	// missing has the verbs that had no argument.
	missing []Verb
}

func (w *writer) write(format string) {
	for {
		i := strings.IndexAny(format, notation)
		if i < 0 || i == len(format)-1 {
			w.add(format)
			return
		}
		w.add(format[:i])
		if format[i] == '%' {
			format = w.verb(format[i+1:])
		} else {
			format = w.choose(format[i+1:])
		}
	}
}

// add appends a piece. A translation has spaces around its arguments, which are dropped where an argument is Chinese too.
func (w *writer) add(piece string) {
	written := bytes.TrimSuffix(w.out, []byte(" "))
	trimmed := strings.TrimPrefix(piece, " ")
	before, _ := utf8.DecodeLastRune(written)
	after, _ := utf8.DecodeRuneInString(trimmed)
	needsNoSpace := w.language != English && textfmt.IsChinese(before) && textfmt.IsChinese(after)
	if needsNoSpace {
		w.out = append(written, trimmed...)
	} else {
		w.out = append(w.out, piece...)
	}
}

// verb writes the argument of the verb at the start of text, and returns what follows it.
func (w *writer) verb(text string) string {
	isNumbered := len(text) > len("[1]") && text[0] == '[' && text[1] >= '1' && text[1] <= '9' && text[2] == ']'
	if isNumbered {
		w.next = int(text[1] - '1')
		text = text[len("[1]"):]
	}
	letter := text[0]
	switch {
	case strings.IndexByte(notation, letter) >= 0:
		w.out = append(w.out, letter)
		return text[1:]
	case w.next >= len(w.args):
		w.missing = append(w.missing, Verb{Argument: w.next, Letter: letter})
		w.add("%!(missing)")
	case letter == 'd':
		w.count = countOf(w.args[w.next])
		w.add(textfmt.Commas(w.count))
	case letter == 'n':
		w.count = countOf(w.args[w.next])
		w.add(strconv.FormatInt(w.count, 10))
	case letter == 'q':
		w.add(strconv.Quote(w.spell(w.args[w.next])))
	default:
		w.add(w.spell(w.args[w.next]))
	}
	w.next++
	return text[1:]
}

func (w *writer) spell(arg any) string {
	switch arg := arg.(type) {
	case string:
		return arg
	case []byte:
		return string(arg)
	case time.Duration:
		return textfmt.Duration(arg)
	case Size:
		return textfmt.Size(int64(arg))
	case Format:
		return w.language.Word(arg)
	case Text:
		return arg.In(w.language)
	case List:
		return arg.text().In(w.language)
	case error:
		return w.language.explain(arg)
	case Phrase:
		beginsSentence := len(w.out) == 0 || bytes.HasSuffix(w.out, []byte(". "))
		if beginsSentence && arg != "" {
			first, size := utf8.DecodeRuneInString(string(arg))
			return string(unicode.ToUpper(first)) + string(arg[size:])
		}
	}
	return fmt.Sprint(arg)
}

// choose writes one of the two forms at the start of text, and returns what follows them.
func (w *writer) choose(text string) string {
	forms, rest, _ := strings.Cut(text, "}")
	if strings.HasPrefix(forms, "#") {
		return rest
	}
	forms, looksAhead := strings.CutPrefix(forms, ">")
	one, many, _ := strings.Cut(forms, "|")
	count := w.count
	if looksAhead && w.next < len(w.args) {
		count = countOf(w.args[w.next])
	}
	if count == 1 {
		w.add(one)
	} else {
		w.add(many)
	}
	return rest
}

func countOf(arg any) int64 {
	list, isList := arg.(List)
	number := reflect.ValueOf(arg)
	switch {
	case isList:
		return int64(list.Len())
	case number.CanInt():
		return number.Int()
	case number.CanUint():
		return int64(number.Uint())
	}
	return 0
}
