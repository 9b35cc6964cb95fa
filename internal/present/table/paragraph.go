package table

import (
	"bufio"
	"cmp"
	"fmt"
	"strings"

	"rmqsniff/internal/textfmt"
)

// lineWidth suits a terminal and a ticket alike.
const lineWidth = 100

// WriteParagraph escapes text, and writes it after a label. It breaks lines only at spaces, so that a name can still be searched for.
func WriteParagraph(out *bufio.Writer, label, text string) {
	width := min(lineWidth, cmp.Or(terminalWidth, lineWidth))
	line := label
	for i, word := range strings.Fields(textfmt.Escape(text)) {
		switch {
		case i == 0:
			line += word
		case textfmt.Width(line)+1+textfmt.Width(word) <= width:
			line += " " + word
		default:
			fmt.Fprintln(out, line)
			line = strings.Repeat(" ", textfmt.Width(label)) + word
		}
	}
	fmt.Fprintln(out, line)
}

// Wrap escapes text, and puts it after a label. It stays one line, unless that is wider than the terminal.
func Wrap(label, text string) string {
	text = textfmt.Escape(text)
	if terminalWidth == 0 {
		return label + text
	}
	return string(appendWrapped([]byte(label), text, textfmt.Width(label), terminalWidth))
}

// WriteLine writes what Wrap returns, and ends the line.
func WriteLine(out *bufio.Writer, label, text string) { out.WriteString(Wrap(label, text) + "\n") }
