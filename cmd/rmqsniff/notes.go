package main

import (
	"os"

	"rmqsniff/internal/budget"
	"rmqsniff/internal/record"
)

// sayWarnings says on standard error what the result lacks.
func (s *session) sayWarnings(succeeded bool) {
	read := &s.report.Capture
	packets := record.Count(read.Packets, "packet")
	if s.flags.iface != "" {
		say("%s captured, %d dropped; %s", packets, read.Dropped, record.Count(s.report.Frames, "frame"))
	}
	if s.interrupted {
		say("interrupted: the result covers only the first %s", packets)
	}
	for _, warning := range s.report.Warnings() {
		say("%s", warning)
	}
	hint := s.report.NoTrafficHint()
	if hint != "" && succeeded {
		say("%s", hint)
	}
}

// explainEmpty says why a filter may have matched nothing.
func (s *session) explainEmpty(matched int64) {
	if matched > 0 || s.filter == nil || s.report.Records == 0 {
		return
	}
	hints := s.filter.Hints()
	if len(hints) == 0 && !isTerminal(os.Stderr) {
		return
	}
	say("the filter matched none of %s", record.Count(s.report.Records, "record"))
	for _, hint := range hints {
		say("%s", hint)
	}
}

// sayShortages says what was given up for lack of memory.
func sayShortages(shortages []budget.Shortage) {
	for _, shortage := range shortages {
		say("%s", shortage)
	}
}
