// Package locale reads from the environment which language the user reads, and which character set the terminal takes.
package locale

import (
	"cmp"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

// Charset is the character set that a terminal takes.
type Charset uint8

// The character sets.
const (
	UTF8  Charset = iota
	GBK           // also GB2312 and GB18030
	ASCII         // any other
)

// CharsetOf returns the one that the environment names. Without any, as in a bare container, it is UTF-8.
func CharsetOf(getenv func(string) string) Charset {
	locale := cmp.Or(getenv("LC_ALL"), getenv("LC_CTYPE"), getenv("LANG"))
	_, name, _ := strings.Cut(strings.ToUpper(locale), ".")
	switch {
	case name == "" || strings.HasPrefix(name, "UTF"):
		return UTF8
	case strings.HasPrefix(name, "GB"):
		return GBK
	}
	return ASCII
}

// WantsChinese reports whether the environment asks for messages in Chinese, on a terminal that can show them.
func WantsChinese(getenv func(string) string) bool {
	locale := cmp.Or(getenv("LC_ALL"), getenv("LC_MESSAGES"), getenv("LANG"))
	return strings.HasPrefix(locale, "zh") && CharsetOf(getenv) != ASCII
}

// Writer returns out as text in UTF-8 is to be written to it. GB18030 is GBK with codes for all other characters.
func (c Charset) Writer(out io.Writer) io.Writer {
	if c != GBK {
		return out
	}
	return transform.NewWriter(out, transform.Chain(runes.Map(plainBar), simplifiedchinese.GB18030.NewEncoder()))
}

// Typed returns an argument of the command line in UTF-8. One that is so already, as from a script, stays.
func (c Charset) Typed(argument string) string {
	if c != GBK || utf8.ValidString(argument) {
		return argument
	}
	decoded, _ := simplifiedchinese.GB18030.NewDecoder().String(argument) // it replaces what it cannot read
	return decoded
}
