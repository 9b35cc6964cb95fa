package query

import (
	"bufio"
	"cmp"
	"io"

	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/record"
)

// Replayer hands all of the history to a sink, much as the pipeline did.
type Replayer func(record.Sink)

// DoctorOptions returns those of the session's doctor.
func (s *Session) DoctorOptions() doctor.Options { return s.doctorOptions }

// SaveDocument is SavePackets for a file that the caller makes from the whole history. what names it for the user.
func (s *Session) SaveDocument(path, what string, write func(io.Writer, Replayer) error) *Job[Saved] {
	return s.startSaving(path, func(j *Job[Saved], file io.Writer) Saved {
		report := s.Status().Report
		first, last := s.Bounds()
		replay := func(sink record.Sink) {
			saveEach(j, first, last, s.replayWithProgress(sink, report))
			final := report
			final.Final = true
			_ = sink.Progress(&final) // a sink that only gathers does not fail
		}
		out := bufio.NewWriter(file)
		err := write(out, replay)
		return Saved{What: what, Lost: first - 1, Err: cmp.Or(err, out.Flush())}
	})
}

// replayWithProgress is replayTo for a sink that also needs to be told how time passes.
func (s *Session) replayWithProgress(sink record.Sink, report record.Report) func(number int64) {
	const recordsPerProgress = 16
	replay := s.replayTo(sink)
	report.Final = false
	isFirst := true
	return func(number int64) {
		head, held := s.Head(number)
		isDue := isFirst || number%recordsPerProgress == 0
		if held && isDue {
			isFirst = false
			report.Now = head.Time
			_ = sink.Progress(&report) // a sink that only gathers does not fail
		}
		replay(number)
	}
}
