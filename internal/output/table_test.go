package output

import (
	"bufio"
	"strings"
	"testing"
	"time"
)

func TestTableIsWrittenInEachFormat(t *testing.T) {
	columns := []Column{{Name: "topic", Heading: "Topic"}, {Name: "n", Heading: "N", Right: true}, {Name: "ms"}, {Heading: "Bar"}}
	for _, c := range []struct {
		format Format
		colour bool
		want   string
	}{
		{Text, false, "Topic       N  Bar\n龙井    1,200  #\n=a\\x1b\n"},
		{Text, true, "\x1b[1mTopic       N  Bar\x1b[0m\n龙井    1,200  #\n\x1b[31m=a\\x1b\x1b[0m\n"},
		{JSON, true, `{"topic":"龙井","n":1200,"ms":1500.000}` + "\n" + `{"topic":"=a\u001b"}` + "\n"},
		{CSV, true, "topic,n,ms\n龙井,1200,1500.000\n\"'=a\\x1b\",,\n"},
		{Fields, true, "龙井\t1200\t1500.000\n=a\\x1b\t\t\n"},
	} {
		var got strings.Builder
		out := bufio.NewWriter(&got)
		table := NewTable(out, c.format, c.colour, columns)
		table.Write(Plain, String("龙井"), Int(1200), Millis(1500*time.Millisecond), String("#"))
		table.Write(Bad, String("=a\x1b"), Cell{}, Cell{}, Cell{})
		table.Flush()
		if out.Flush(); got.String() != c.want {
			t.Errorf("%s: got %q, want %q", FormatNames[c.format], &got, c.want)
		}
	}
}

func TestColumnsHoldBackOnlySoManyRowsAndThenWiden(t *testing.T) {
	var got strings.Builder
	out := bufio.NewWriter(&got)
	columns := NewColumns(out, "ll", false)
	write := func(first string) {
		var row Row
		row.Add(first, "|")
		columns.Write(&row)
	}
	for range sizingRows {
		write("a")
	}
	long := strings.Repeat("x", 2*maxColumn)
	for _, first := range []string{"bbb", "c", long, "d"} {
		write(first)
	}
	want := strings.Repeat("a  |\n", sizingRows) + "bbb  |\nc    |\n" + long + "  |\nd" + strings.Repeat(" ", maxColumn+1) + "|\n"
	if out.Flush(); got.String() != want {
		t.Errorf("it ends in %q", got.String()[max(0, got.Len()-300):])
	}
}
