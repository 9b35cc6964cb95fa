package query

import (
	"io"

	"rmqsniff/internal/textfmt"
)

// SaveBytes is SavePackets for a body, which is written as it is.
func (s *Session) SaveBytes(path string, body []byte) *Job[Saved] {
	return s.startSaving(path, func(_ *Job[Saved], file io.Writer) Saved {
		_, err := file.Write(body)
		return Saved{What: "a body of " + textfmt.Size(len(body)), Err: err}
	})
}
