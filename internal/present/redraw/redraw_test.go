package redraw

import (
	"bufio"
	"strings"
	"testing"
	"testing/synctest"

	"rmqsniff/internal/record"
)

func TestDrawingFitsTheScreenAndIsErasedAtTheEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // its clock stands still
		var screen strings.Builder
		table := Table{
			Out:  bufio.NewWriter(&screen),
			Size: func() (int, int) { return 12, 4 },
			Draw: func(out *bufio.Writer, _ *record.Report, _ int) {
				out.WriteString("a very long heading\none\ntwo\nthree\n")
			},
		}
		for _, final := range []bool{false, false, true} { // the second comes too soon to be drawn
			err := table.Progress(&record.Report{Final: final})
			if err != nil {
				t.Fatal(err)
			}
		}
		const want = "\r\x1b[K\na very lon…\x1b[K\none\x1b[K\nand 2 more…\x1b[K\x1b[J\r\x1b[3A" + "\r\x1b[J"
		if screen.String() != want {
			t.Errorf("got %q, want %q", &screen, want)
		}
	})
}
