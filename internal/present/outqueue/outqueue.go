// Package outqueue keeps a live capture going while its terminal or pipe does not take output.
package outqueue

import (
	"bytes"
	"io"
	"sync"
)

// maxWaiting is how many bytes may wait: more than 10 s of JSON at 1,000 frames a second.
const maxWaiting = 32 << 20

// WhenFull says what a Write does while maxWaiting bytes are waiting.
type WhenFull uint8

const (
	// Wait loses no output, and holds up the capture.
	Wait WhenFull = iota
	// SkipLines leaves out whole lines. It is for when the packets are saved, which matters more.
	SkipLines
)

// Writer passes text on from a goroutine of its own.
type Writer struct {
	out      io.Writer
	whenFull WhenFull
	done     chan struct{}

	mu      sync.Mutex
	changed *sync.Cond
	chunks  [][]byte
	waiting int // bytes in chunks, and in the one that is being written
	err     error
	closed  bool

	// midLine is set if the text so far, queued or skipped, does not end with a line.
	midLine  bool
	skipping bool
	skipped  int64
}

// New returns a Writer on out. Close it.
func New(out io.Writer, whenFull WhenFull) *Writer {
	w := &Writer{out: out, whenFull: whenFull, done: make(chan struct{})}
	w.changed = sync.NewCond(&w.mu)
	go w.run()
	return w
}

// Write queues a copy of text. Its error is that of an earlier write.
func (w *Writer) Write(text []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for w.whenFull == Wait && w.waiting >= maxWaiting && w.err == nil {
		w.changed.Wait()
	}
	if w.err != nil {
		return 0, w.err
	}

	// A line that has begun is finished in the way that it was begun.
	rest := text
	if w.midLine {
		end := bytes.IndexByte(rest, '\n') + 1
		if end == 0 {
			end = len(rest)
		}
		w.take(rest[:end])
		rest = rest[end:]
	}
	if len(rest) > 0 {
		w.skipping = w.whenFull == SkipLines && w.waiting >= maxWaiting
		w.take(rest)
	}
	return len(text), nil
}

// take queues or skips some text.
func (w *Writer) take(text []byte) {
	if len(text) == 0 {
		return
	}
	w.midLine = text[len(text)-1] != '\n'
	if w.skipping {
		w.skipped += int64(bytes.Count(text, []byte{'\n'}))
		return
	}
	w.chunks = append(w.chunks, bytes.Clone(text))
	w.waiting += len(text)
	w.changed.Broadcast()
}

// Close waits until all is written, and returns how many lines were skipped.
func (w *Writer) Close() (skippedLines int64, err error) {
	w.mu.Lock()
	w.closed = true
	w.changed.Broadcast()
	w.mu.Unlock()
	<-w.done
	return w.skipped, w.err
}

func (w *Writer) run() {
	defer close(w.done)
	for {
		chunk := w.next()
		if chunk == nil {
			return
		}
		_, err := w.out.Write(chunk)

		w.mu.Lock()
		w.waiting -= len(chunk)
		w.err = err
		w.changed.Broadcast()
		w.mu.Unlock()
		if err != nil {
			return
		}
	}
}

// next waits for a chunk. It returns nil after the last.
func (w *Writer) next() []byte {
	w.mu.Lock()
	defer w.mu.Unlock()
	for len(w.chunks) == 0 && !w.closed {
		w.changed.Wait()
	}
	if len(w.chunks) == 0 {
		return nil
	}
	chunk := w.chunks[0]
	w.chunks[0] = nil
	w.chunks = w.chunks[1:]
	return chunk
}
