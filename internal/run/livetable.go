package run

import (
	"bufio"
	"os"

	"rmqsniff/internal/present/redraw"
	"rmqsniff/internal/present/table"
	"rmqsniff/internal/record"
)

// LiveTable returns the sink that shows a command's table while it grows, if the source is
// live and the output is text on a terminal. It must stand before the sink that prints the result.
func (s *Run) LiveTable(draw func(out *bufio.Writer, report *record.Report, lines int)) record.Sinks {
	if !s.Source.Streaming() || s.Format != table.Text || !IsCapableTerminal(os.Stdout) {
		return nil
	}
	return record.Sinks{&redraw.Table{Out: s.Out, Size: terminalSize, Draw: draw}}
}
