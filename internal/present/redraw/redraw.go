// Package redraw shows a table on a terminal while it grows, in place of its last version.
package redraw

import (
	"bufio"
	"bytes"
	"fmt"
	"strings"
	"time"

	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
	"rmqsniff/internal/textfmt"
)

const (
	usualPause = time.Second
	// pauseFactor keeps drawing to a small part of the time, however large the table is.
	pauseFactor = 10
)

// The terminal's escape sequences.
const (
	eraseLineRight = "\x1b[K"
	eraseBelow     = "\x1b[J"
	cursorUp       = "\x1b[%dA"
)

// Table is a record.Sink that draws from time to time, and erases its drawing when the source ends.
// Between drawings the cursor rests on an empty line above, where a warning can be written.
type Table struct {
	record.Ignore
	Out *bufio.Writer
	// Size returns the terminal's width and height.
	Size func() (width, height int)
	// Draw writes the table as it stands. Lines past the given number are not shown.
	Draw func(out *bufio.Writer, report *record.Report, lines int)

	next  time.Time
	drawn bool
}

// Record implements record.Sink.
func (t *Table) Record(*record.Record) {}

// Progress implements record.Sink.
func (t *Table) Progress(report *record.Report) error {
	began := time.Now()
	switch {
	case report.Final && t.drawn:
		t.Out.WriteString("\r" + eraseBelow)
	case report.Final || began.Before(t.next):
		return nil
	default:
		t.draw(report)
		t.next = time.Now().Add(max(usualPause, pauseFactor*time.Since(began)))
	}
	return t.Out.Flush()
}

func (t *Table) draw(report *record.Report) {
	width, height := t.Size()
	room := max(1, height-2) // less the cursor's line, and one for the count of the rest

	var text bytes.Buffer
	out := bufio.NewWriter(&text)
	t.Draw(out, report, room)
	out.Flush()
	lines := strings.Split(strings.TrimSuffix(text.String(), "\n"), "\n")
	if len(lines) > room {
		rest := prose.Sprintf("and %d more {line|lines}, which Ctrl-C prints", len(lines)-room)
		lines = append(lines[:room], rest)
	}

	t.Out.WriteString("\r" + eraseLineRight)
	for _, line := range lines {
		// A line that wrapped would make the way back up too short.
		t.Out.WriteString("\n" + shortened(line, width-1) + eraseLineRight)
	}
	t.Out.WriteString(eraseBelow + "\r" + fmt.Sprintf(cursorUp, len(lines)))
	t.drawn = true
}

// shortened cuts a line to a width. The line may be painted in one tone as a whole.
func shortened(line string, width int) string {
	text, painted := strings.CutSuffix(line, textfmt.ResetCode)
	var start, end string
	if painted {
		codeEnd := strings.IndexByte(text, 'm') + 1
		start = text[:codeEnd]
		text = text[codeEnd:]
		end = textfmt.ResetCode
	}
	if textfmt.Width(text) <= width {
		return line
	}
	return start + textfmt.Clip(text, width) + end
}
