package terminal

import (
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/term"
	"golang.org/x/text/encoding/simplifiedchinese"

	"rmqsniff/internal/locale"
	"rmqsniff/internal/textfmt"
)

// adapt leaves only the characters that the set has. Any other becomes a question mark in each of its cells.
func adapt(screen string, c locale.Charset) string {
	if c == locale.UTF8 {
		return screen
	}
	encoder := simplifiedchinese.GBK.NewEncoder()
	var adapted strings.Builder
	for _, r := range strings.Map(locale.PlainSign, screen) {
		if r < utf8.RuneSelf {
			adapted.WriteRune(r)
			continue
		}
		width := textfmt.Width(string(r))
		_, err := encoder.String(string(r))
		if c == locale.GBK && width == 2 && err == nil {
			adapted.WriteRune(r)
		} else {
			adapted.WriteString(strings.Repeat("?", width))
		}
	}
	return adapted.String()
}

// Output returns the file as Bubble Tea is to write to it. Bubble Tea must measure the screen while that is still UTF-8.
func Output(file *os.File, charset locale.Charset) term.File {
	return encodedFile{File: file, encoded: charset.Writer(file)}
}

type encodedFile struct {
	term.File
	encoded io.Writer
}

func (f encodedFile) Write(screen []byte) (int, error) { return f.encoded.Write(screen) }
