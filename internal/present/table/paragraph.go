package table

import (
	"bufio"
	"fmt"
	"strings"

	"rmqsniff/internal/textfmt"
)

// lineWidth suits a terminal and a ticket alike.
const lineWidth = 100

// WriteParagraph escapes text, and writes it after a label. It breaks lines only at spaces, so that a name can still be searched for.
func WriteParagraph(out *bufio.Writer, label, text string) {
	line := label
	for i, word := range strings.Fields(textfmt.Escape(text)) {
		switch {
		case i == 0:
			line += word
		case textfmt.Width(line)+1+textfmt.Width(word) <= lineWidth:
			line += " " + word
		default:
			fmt.Fprintln(out, line)
			line = strings.Repeat(" ", textfmt.Width(label)) + word
		}
	}
	fmt.Fprintln(out, line)
}
