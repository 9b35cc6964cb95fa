package run

import (
	"fmt"
	"os"
	"slices"

	"rmqsniff/internal/bounded"
	"rmqsniff/internal/record"
	"rmqsniff/internal/textfmt"
)

// sayWarnings says on standard error what the result lacks.
func (s *Run) sayWarnings(succeeded bool) {
	read := &s.Report.Capture
	packets := record.Count(read.Packets, "packet")
	if s.Interface != "" {
		Say("%s captured, %d dropped; %s", packets, read.Dropped, record.Count(s.Report.Frames, "frame"))
	}
	if s.Interrupted {
		Say("interrupted: the result covers only the first %s", packets)
	}
	for _, warning := range s.Report.Warnings() {
		if !slices.Contains(s.hostAlarm.told, warning) {
			Say("%s", warning)
		}
	}
	hint := s.Report.NoTrafficHint()
	if hint != "" && succeeded {
		Say("%s", hint)
	}
}

// ExplainEmpty says why a filter may have matched nothing.
func (s *Run) ExplainEmpty(matched int64) {
	if matched > 0 || s.Filter == nil || s.Report.Records == 0 {
		return
	}
	hints := s.Filter.Hints()
	if len(hints) == 0 && !IsTerminal(os.Stderr) {
		return
	}
	Say("the filter matched none of %s", record.Count(s.Report.Records, "record"))
	for _, hint := range hints {
		Say("%s", hint)
	}
}

// SayShortages says what was given up for lack of memory.
func SayShortages(shortages []bounded.Shortage) {
	for _, shortage := range shortages {
		Say("%s", shortage)
	}
}

// Say writes a message on standard error. It may quote the wire.
func Say(format string, args ...any) {
	fmt.Fprintln(os.Stderr, "rmqsniff:", textfmt.EscapeLines(fmt.Sprintf(format, args...)))
}
