package store

import (
	"io"
	"os"
	"sync"

	"rmqsniff/internal/prose"
)

const (
	// minRing holds a few of the largest packets.
	minRing = 8 << 20
	// memoryRing is the size of the ring where no file can be written.
	memoryRing = 64 << 20
	// writeBuffer is how much is collected before it is written to the file.
	writeBuffer = 512 << 10
)

var errGone = prose.Errorf("its packets are no longer held")

// medium is a file, or memory in place of one. It is safe for concurrent use.
type medium interface {
	io.ReaderAt
	io.WriterAt
}

// extent is a medium of which the first size bytes are used round and round.
type extent struct {
	medium medium
	size   int64
}

// ring keeps the newest bytes of an endless stream. Positions count from the stream's start.
//
// One goroutine appends, and any may read. The lock is never held while the medium is read or
// written. Instead, a reader checks afterwards that nothing has overwritten what it read.
type ring struct {
	file *os.File // nil if none could be created

	mu     sync.Mutex
	extent extent
	oldest int64 // the position before which bytes are overwritten, or about to be
	// buffer holds the bytes from the position written on, which are not in the medium yet.
	written int64
	buffer  []byte
	// starts are some positions at which an append began, in order, and none before oldest.
	starts []int64
	err    error
}

// newRing uses a private temporary file that has no name, where the system allows that.
func newRing(size int64) *ring {
	size = max(size, minRing)
	file, err := os.CreateTemp("", "rmqsniff-spool-")
	if err != nil {
		return &ring{extent: extent{medium: &memory{}, size: min(size, memoryRing)}}
	}
	_ = os.Remove(file.Name()) // Windows refuses; close tries again
	return &ring{file: file, extent: extent{medium: file, size: size}}
}

func (r *ring) close() {
	r.mu.Lock()
	r.err = os.ErrClosed
	r.mu.Unlock()
	if r.file != nil {
		r.file.Close()
		_ = os.Remove(r.file.Name())
	}
}

// bounds is a state of a ring.
type bounds struct {
	oldest     int64 // the first byte that is held
	firstEntry int64 // a position soon after that, at which an append began
	end        int64 // the position after the newest byte
	size       int64 // the most that the ring holds
}

func (r *ring) bounds() bounds {
	r.mu.Lock()
	defer r.mu.Unlock()
	b := bounds{
		oldest:     r.oldest,
		firstEntry: r.written,
		end:        r.written + int64(len(r.buffer)),
		size:       r.extent.size,
	}
	if len(r.starts) > 0 {
		b.firstEntry = r.starts[0]
	}
	return b
}

// append adds the parts one after another, and returns the position of the first.
func (r *ring) append(parts ...[]byte) int64 {
	if len(r.buffer) >= writeBuffer { // only this goroutine changes it, so it may look without the lock
		r.flush()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	position := r.written + int64(len(r.buffer))
	for _, part := range parts {
		r.buffer = append(r.buffer, part...)
	}
	return position
}

// flush moves the buffer into the medium.
func (r *ring) flush() {
	err := r.writeTo(r.extent)
	isFirstRound := r.written <= r.extent.size
	if err != nil && isFirstRound {
		err = r.writeTo(r.extentOnFullDisk())
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	if r.err == nil {
		r.err = err
	}
	if r.written >= r.oldest {
		r.starts = append(r.starts, r.written)
	}
	r.written += int64(len(r.buffer))
	r.buffer = r.buffer[:0]
	if cap(r.buffer) > 4*writeBuffer { // a huge frame has passed through
		r.buffer = nil
	}
}

// writeTo gives up the bytes that the buffer will overwrite, and then writes the buffer.
func (r *ring) writeTo(to extent) error {
	r.mu.Lock()
	r.extent = to
	r.oldest = max(r.oldest, r.written+int64(len(r.buffer))-to.size)
	for len(r.starts) > 0 && r.starts[0] < r.oldest {
		r.starts = r.starts[1:]
	}
	r.mu.Unlock()
	return to.transfer(to.medium.WriteAt, r.buffer, r.written)
}

// extentOnFullDisk returns the part of the file that was written so far, or memory if that is too small.
func (r *ring) extentOnFullDisk() extent {
	if r.written >= minRing {
		return extent{medium: r.extent.medium, size: r.written}
	}
	held := &memory{data: make([]byte, r.written)}
	_, _ = r.extent.medium.ReadAt(held.data, 0) // it was written without an error
	return extent{medium: held, size: memoryRing}
}

// transfer reads or writes b at a position, in parts if it goes round the end.
func (e extent) transfer(readOrWrite func([]byte, int64) (int, error), b []byte, position int64) error {
	for len(b) > 0 {
		offset := position % e.size
		part := b[:min(int64(len(b)), e.size-offset)]
		_, err := readOrWrite(part, offset)
		if err != nil {
			return err
		}
		b = b[len(part):]
		position += int64(len(part))
	}
	return nil
}

// read fills b from a position, or as much of b as the stream has so far.
func (r *ring) read(b []byte, position int64) ([]byte, error) {
	r.mu.Lock()
	from := r.extent
	inMedium := max(0, min(int64(len(b)), r.written-position))
	inBuffer := copy(b[inMedium:], r.buffer[max(0, position-r.written):])
	r.mu.Unlock()

	err := from.transfer(from.medium.ReadAt, b[:inMedium], position)

	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.err != nil:
		return nil, r.err
	case position < r.oldest:
		return nil, errGone
	case err != nil:
		return nil, err
	}
	return b[:int(inMedium)+inBuffer], nil
}

// memory stands in for a file.
type memory struct {
	mu   sync.Mutex
	data []byte
}

func (m *memory) ReadAt(b []byte, offset int64) (int, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return copy(b, m.data[offset:]), nil
}

func (m *memory) WriteAt(b []byte, offset int64) (int, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	missing := int(offset) + len(b) - len(m.data)
	if missing > 0 {
		m.data = append(m.data, make([]byte, missing)...)
	}
	return copy(m.data[offset:], b), nil
}
