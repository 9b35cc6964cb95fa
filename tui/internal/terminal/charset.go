package terminal

import (
	"cmp"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/term"
	"golang.org/x/text/encoding/simplifiedchinese"

	"rmqsniff/internal/textfmt"
)

// Charset is the character set that a terminal takes.
type Charset uint8

// The character sets.
const (
	UTF8    Charset = iota
	Chinese         // GB2312, GBK or GB18030
	ASCII           // any other
)

// CharsetOfLocale returns the one that the environment names. Without any, as in a bare container, it is UTF-8.
func CharsetOfLocale(getenv func(string) string) Charset {
	locale := cmp.Or(getenv("LC_ALL"), getenv("LC_CTYPE"), getenv("LANG"))
	_, name, _ := strings.Cut(strings.ToUpper(locale), ".")
	switch {
	case name == "" || strings.HasPrefix(name, "UTF"):
		return UTF8
	case strings.HasPrefix(name, "GB"):
		return Chinese
	}
	return ASCII
}

// asciiSigns replaces the browser's own signs. GBK has some of them, but two cells wide, which would break every line.
var asciiSigns = strings.NewReplacer(
	"─", "-", "━", "=", "┄", ".", "│", "|", "┬", "+", "├", "+", "┤", "+",
	"▸", ">", "▾", "v", "▴", "^", "▲", "^", "◆", "#", "●", "*", "✗", "x", "·", ".", "…", "~",
	"↑", "^", "↓", "v", "←", "<", "→", ">",
	"▁", "_", "▂", ".", "▃", ":", "▄", "-", "▅", "=", "▆", "+", "▇", "*", "█", "#", "▒", "+", "░", ".",
	"▏", "|", "▎", "|", "▍", "|", "▌", "|", "▋", "#", "▊", "#", "▉", "#",
)

// adapt leaves only the characters that the set has. Any other becomes a question mark in each of its cells.
func (c Charset) adapt(screen string) string {
	if c == UTF8 {
		return screen
	}
	encoder := simplifiedchinese.GBK.NewEncoder()
	var adapted strings.Builder
	for _, r := range asciiSigns.Replace(screen) {
		if r < utf8.RuneSelf {
			adapted.WriteRune(r)
			continue
		}
		width := textfmt.Width(string(r))
		_, err := encoder.String(string(r))
		if c == Chinese && width == 2 && err == nil {
			adapted.WriteRune(r)
		} else {
			adapted.WriteString(strings.Repeat("?", width))
		}
	}
	return adapted.String()
}

// Output returns the file as Bubble Tea is to write to it.
func (c Charset) Output(file *os.File) term.File {
	if c == Chinese {
		return gbkOutput{File: file}
	}
	return file
}

// gbkOutput encodes what is written. Bubble Tea must measure the screen while that is still UTF-8.
type gbkOutput struct{ term.File }

func (o gbkOutput) Write(screen []byte) (int, error) {
	encoded, err := simplifiedchinese.GBK.NewEncoder().Bytes(screen)
	if err == nil {
		_, err = o.File.Write(encoded)
	}
	return len(screen), err
}
