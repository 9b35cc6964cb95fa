// Package prose writes text for people, in their language. A sentence is one Format with its arguments,
// and is never put together from pieces, so that it can be translated whole.
//
// A Format is English, and stands where it is used. In it,
//
//	%d           is a count, with its thousands apart
//	%n           is a count without commas, in the notes that scripts read
//	%s           is any other argument: a name, a number such as an offset, a length of time, a Size, a List, a Phrase,
//	             a Format, a Text or an error
//	%q           is %s in quotes
//	%w           is %s for the error that one made by Errorf wraps
//	%[2]s        is the second argument, for a translation that needs another order
//	{one|many}   agrees with the nearest count before it
//	{>one|many}  agrees with the next argument, which is a count or a List
//	{#meaning}   prints nothing, and tells apart two texts that are the same only in English
//	%% and %{    are a percent sign and a brace
//
// as in "%d {send|sends} to {>topic|topics} %s {was|were} refused."
package prose

import (
	"strings"
	"unicode/utf8"

	"rmqsniff/internal/textfmt"
)

// Format is a word, a sentence, or a few. A string that was built while the program runs is not one.
type Format string

// String returns a Format that takes no arguments, in the language of results.
func (f Format) String() string { return results.Word(f) }

// Sprintf fills a Format in, in the language of results. What it returns is not escaped.
func Sprintf(format Format, args ...any) string { return results.Sprintf(format, args...) }

// Size is a number of bytes.
type Size int64

// Phrase names something with words of ours first, as in "name server 10.0.0.1:9876".
// Unlike a name from the wire, it gets a capital at the start of a sentence.
type Phrase string

func (p Phrase) String() string { return string(p) }

// Paragraph is sentences that follow each other. The zero value is empty.
type Paragraph string

// Add appends a sentence.
func (p *Paragraph) Add(format Format, args ...any) {
	*p = Paragraph(Join(string(*p), Sprintf(format, args...)))
}

// Join puts sentences after each other, with a space where their language has one.
func Join(sentences ...string) string {
	var joined strings.Builder
	for _, sentence := range sentences {
		last, _ := utf8.DecodeLastRuneInString(joined.String())
		if joined.Len() > 0 && sentence != "" && !textfmt.IsChinese(last) {
			joined.WriteByte(' ')
		}
		joined.WriteString(sentence)
	}
	return joined.String()
}
