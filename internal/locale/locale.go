// Package locale reads from the environment which language the user reads, and which character set the terminal takes.
package locale

import (
	"cmp"
	"io"
	"strings"

	"golang.org/x/text/encoding/simplifiedchinese"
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

// Writer returns out as text in UTF-8 is to be written to it. GB18030 is GBK with codes for all other characters, so nothing is lost.
func (c Charset) Writer(out io.Writer) io.Writer {
	if c != GBK {
		return out
	}
	return simplifiedchinese.GB18030.NewEncoder().Writer(out)
}
