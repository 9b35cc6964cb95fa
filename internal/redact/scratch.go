package redact

import (
	"bufio"
	"os"

	"rmqsniff/internal/prose"
)

// scratch is a private temporary file that is first written and then read.
type scratch struct {
	*bufio.Writer // remembers its first error until finish
	file          *os.File
	size          int64 // of what has been stored
}

func newScratch() (*scratch, error) {
	file, err := os.CreateTemp("", "rmqsniff-redact-")
	if err != nil {
		return nil, scratchError(err)
	}
	_ = os.Remove(file.Name()) // Windows refuses; close tries again
	return &scratch{Writer: bufio.NewWriterSize(file, 256<<10), file: file}, nil
}

// store adds bytes, and returns their position. Flush gets any error.
func (s *scratch) store(b []byte) (position int64) {
	position = s.size
	_, _ = s.Write(b)
	s.size += int64(len(b))
	return position
}

func (s *scratch) close() {
	s.file.Close()
	_ = os.Remove(s.file.Name())
}

func scratchError(err error) error {
	if err == nil {
		return nil
	}
	return prose.Errorf("%w; redact needs about the capture's size in the temporary folder, which TMPDIR names", err)
}
