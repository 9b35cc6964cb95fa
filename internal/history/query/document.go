package query

import (
	"bufio"
	"cmp"
	"io"

	"rmqsniff/internal/bounded"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/record"
)

// Replayer hands all of the history to a sink, much as the pipeline did.
type Replayer func(record.Sink)

// Memory returns the session's pool.
func (s *Session) Memory() *bounded.Pool { return s.memory }

// Rules returns the options of the session's doctor.
func (s *Session) Rules() doctor.Options { return s.rules }

// SaveDocument is SavePackets for a file that the caller makes from the whole history. what names it for the user.
func (s *Session) SaveDocument(path, what string, write func(io.Writer, Replayer) error) *Job[Saved] {
	return s.startSaving(path, func(j *Job[Saved], file io.Writer) Saved {
		first, last := s.Bounds()
		replay := func(sink record.Sink) {
			p := s.newReplay(sink)
			saveEach(j, first, last, p.visit)
			p.advance(p.report.Now, true)
		}
		out := bufio.NewWriter(file)
		err := write(out, replay)
		return Saved{What: what, Lost: first - 1, Err: cmp.Or(err, out.Flush())}
	})
}
