// Package prose writes sentences for people. A sentence is one Format with its arguments,
// and is never put together from pieces, so that it can be translated whole.
//
// A Format is English, and stands where it is used. In it,
//
//	%d           is a count, with its thousands apart
//	%s           is any other argument: a name, a number such as an offset, a length of time, a Size, a List or a Phrase
//	{one|many}   agrees with the nearest %d before it
//	{>one|many}  agrees with the next argument, which is a count or a List
//	%%           is a percent sign
//
// as in "%d {send|sends} to {>topic|topics} %s {was|were} refused."
package prose

import (
	"fmt"
	"strings"
	"time"

	"rmqsniff/internal/textfmt"
)

// Format is a sentence, or a few. A string that was built while the program runs is not one.
type Format string

// String returns a Format that takes no arguments.
func (f Format) String() string { return Sprintf(f) }

// Size is a number of bytes.
type Size int64

// Phrase names something with words of ours first, as in "name server 10.0.0.1:9876".
// Unlike a name from the wire, it gets a capital at the start of a sentence.
type Phrase string

// Sprintf fills a Format in. The result is not escaped.
func Sprintf(format Format, args ...any) string {
	w := writer{args: args}
	rest := string(format)
	for {
		i := strings.IndexAny(rest, "%{")
		if i < 0 || i == len(rest)-1 {
			return w.out.String() + rest
		}
		w.out.WriteString(rest[:i])
		if rest[i] == '%' {
			w.verb(rest[i+1])
			rest = rest[i+2:]
		} else {
			rest = w.choose(rest[i+1:])
		}
	}
}

// Arguments returns how many a Format takes.
func (f Format) Arguments() int {
	return strings.Count(strings.ReplaceAll(string(f), "%%", ""), "%")
}

type writer struct {
	out  strings.Builder
	args []any // those that are left
	// count is the latest argument of %d.
	count int64
}

func (w *writer) verb(letter byte) {
	switch {
	case letter == '%':
		w.out.WriteByte('%')
		return
	case len(w.args) == 0:
		w.out.WriteString("%!(missing)")
		return
	case letter == 'd':
		w.count = countOf(w.args[0])
		w.out.WriteString(textfmt.Commas(w.count))
	default:
		w.out.WriteString(w.spell(w.args[0]))
	}
	w.args = w.args[1:]
}

func (w *writer) spell(arg any) string {
	switch arg := arg.(type) {
	case time.Duration:
		return textfmt.Duration(arg)
	case Size:
		return textfmt.Size(int64(arg))
	case Phrase:
		written := w.out.String()
		beginsSentence := written == "" || strings.HasSuffix(written, ". ")
		if beginsSentence && arg != "" {
			return strings.ToUpper(string(arg[:1])) + string(arg[1:])
		}
	}
	return fmt.Sprint(arg)
}

// choose writes one of the two forms at the start of text, and returns what follows them.
func (w *writer) choose(text string) string {
	forms, rest, _ := strings.Cut(text, "}")
	forms, looksAhead := strings.CutPrefix(forms, ">")
	one, many, _ := strings.Cut(forms, "|")
	count := w.count
	if looksAhead && len(w.args) > 0 {
		count = countOf(w.args[0])
	}
	if count == 1 {
		w.out.WriteString(one)
	} else {
		w.out.WriteString(many)
	}
	return rest
}

func countOf(arg any) int64 {
	switch arg := arg.(type) {
	case int:
		return int64(arg)
	case int32:
		return int64(arg)
	case int64:
		return arg
	case List:
		return int64(arg.Len())
	}
	return 0
}

// Paragraph is sentences that follow each other. The zero value is empty.
type Paragraph string

// Add appends a sentence.
func (p *Paragraph) Add(format Format, args ...any) {
	if *p != "" {
		*p += " "
	}
	*p += Paragraph(Sprintf(format, args...))
}

func (p Phrase) String() string { return string(p) }

// Sentences is those that each stand by themselves, as notes do.
type Sentences []string

// Add appends a sentence.
func (s *Sentences) Add(format Format, args ...any) { *s = append(*s, Sprintf(format, args...)) }
