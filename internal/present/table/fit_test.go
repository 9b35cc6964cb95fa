package table

import (
	"bufio"
	"strings"
	"testing"

	"rmqsniff/internal/textfmt"
)

func fitted(width int) string {
	SetTerminalWidth(width)
	defer SetTerminalWidth(0)
	var text strings.Builder
	out := bufio.NewWriter(&text)
	rows := NewTable(out, Text, false, []Column{
		{Heading: "Server"},
		{Heading: "Errors", Right: true, Rare: true},
		{Heading: "Bytes", Right: true, Spare: 1},
		{Heading: "Rate", Right: true, Spare: 2},
		{Heading: "About"},
	})
	rows.Write(textfmt.Plain, Strings("10.20.0.21:10911", "0", "12", "3", "stored in orders q1 after 3.03 ms, 龙井茶")...)
	rows.Flush()
	rows.WriteOmitted()
	out.Flush()
	return text.String()
}

func TestANarrowTerminalLosesTheLeastUsefulColumns(t *testing.T) {
	const want = `Server            Bytes  About
10.20.0.21:10911     12  stored in orders q1
                         after 3.03 ms, 龙井茶
A wider terminal or a pipe also shows: Rate.
`
	if got := fitted(49); got != want {
		t.Errorf("got:\n%s", got)
	}
	if fitted(0) != fitted(200) || !strings.Contains(fitted(0), "Errors") {
		t.Errorf("a pipe gets:\n%s", fitted(0))
	}
}

func TestNoLineIsWiderThanTheTerminal(t *testing.T) {
	for width := 20; width < 90; width++ {
		text := fitted(width)
		for line := range strings.SplitSeq(text, "\n") {
			if textfmt.Width(line) > width {
				t.Errorf("%q is wider than %d", line, width)
			}
		}
		if !strings.Contains(text, "10.20.0.21:10911") || !strings.Contains(text, "茶") {
			t.Errorf("text is lost at %d:\n%s", width, text)
		}
	}
}
