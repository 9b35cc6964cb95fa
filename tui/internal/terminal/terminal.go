// Package terminal is the browser's output. It adapts the screen to what the terminal can show, and reaches its clipboard.
package terminal

import (
	"io"
	"strings"

	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"

	"rmqsniff/internal/locale"
	"rmqsniff/internal/textfmt"
	"rmqsniff/tui/internal/text"
	"rmqsniff/tui/internal/view"
)

// Terminal says where the output goes and what it can show.
type Terminal struct {
	Out io.Writer
	// NoColour leaves only attributes such as bold and reverse.
	NoColour bool
	Charset  locale.Charset
}

// Adapt returns a screen as the terminal can show it.
func (t Terminal) Adapt(screen string) string {
	screen = adapt(screen, t.Charset)
	if !t.NoColour {
		return screen
	}
	var adapted strings.Builder
	writer := colorprofile.Writer{Forward: &adapted, Profile: colorprofile.ASCII}
	_, _ = writer.WriteString(screen) // a Builder never fails
	return adapted.String()
}

// maxCopied stays within what terminals accept in one OSC 52 sequence.
const maxCopied = 64 << 10

// Copy asks the terminal to put text on the clipboard, which works over ssh too. Control
// characters are written out, because they would act wherever the text is pasted.
func (t Terminal) Copy(words string) view.Notice {
	safe := textfmt.EscapeLines(strings.ReplaceAll(textfmt.Head(words, maxCopied+1), "\r\n", "\n"))
	copied := textfmt.Head(safe, maxCopied)
	_, _ = io.WriteString(t.Out, ansi.SetSystemClipboard(copied)) // a terminal that is gone ends the program anyway

	size := textfmt.Size(len(copied))
	if len(copied) < len(safe) || len(words) > maxCopied {
		return view.Say(text.Warn, "copied only the first %s; w saves it all", size)
	}
	return view.Say(text.Plain, "copied %s (in tmux this needs: set -g set-clipboard on)", size)
}
