package run

import (
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"rmqsniff/internal/present/table"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
	"rmqsniff/internal/textfmt"
)

const (
	progressDelay  = 700 * time.Millisecond // shorter work needs no bar
	progressPeriod = 100 * time.Millisecond
	progressWidth  = 30
	clearLine      = "\r\x1b[K"
)

// progressBar draws on standard error. It is also the writer of standard output,
// so that it can make way when the two are one terminal.
type progressBar struct {
	discard bool // standard output is taken by -w -
	due     time.Time
	drawn   bool
	shared  bool
	failed  atomic.Pointer[error] // a file or a pipe may be written from another goroutine
}

func (b *progressBar) begin(streaming bool) {
	b.shared = IsTerminal(os.Stdout)
	if !streaming && IsCapableTerminal(os.Stderr) {
		b.due = time.Now().Add(progressDelay)
	}
}

func (b *progressBar) Write(p []byte) (int, error) {
	if b.discard {
		return len(p), nil
	}
	if b.shared && !b.due.IsZero() {
		b.erase()
		b.due = time.Time{} // the output itself now shows the progress
	}
	n, err := Stdout().Write(p)
	if err != nil {
		b.failed.Store(&err)
	}
	return n, err
}

// failure returns the error of a write, once one has failed.
func (b *progressBar) failure() error {
	err := b.failed.Load()
	if err == nil {
		return nil
	}
	return *err
}

func (b *progressBar) show(report *record.Report) {
	read := &report.Capture
	if b.due.IsZero() || read.Size == 0 || time.Now().Before(b.due) {
		return
	}
	b.due = time.Now().Add(progressPeriod)
	b.drawn = true
	bar := table.Bar(read.Read, read.Size, progressWidth)
	bar += strings.Repeat(" ", progressWidth-textfmt.Width(bar))
	percent := min(100, 100*read.Read/read.Size)
	frames := prose.Notes().Sprintf("%d {frame|frames}", report.Frames)
	fmt.Fprintf(Stderr(), "%s%s▏ %3d%%  %s", clearLine, bar, percent, frames)
}

func (b *progressBar) erase() {
	if b.drawn {
		fmt.Fprint(os.Stderr, clearLine)
		b.drawn = false
	}
}
