package query

import (
	"io"

	"rmqsniff/internal/prose"
)

// SaveBytes is SavePackets for a body, which is written as it is.
func (s *Session) SaveBytes(path string, body []byte) *Job[Saved] {
	return s.startSaving(path, func(_ *Job[Saved], file io.Writer) Saved {
		_, err := file.Write(body)
		return Saved{What: prose.Sprintf("a body of %s", prose.Size(len(body))), Err: err}
	})
}
