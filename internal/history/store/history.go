package store

import (
	"sync/atomic"
	"unsafe"

	"rmqsniff/capture"
	"rmqsniff/internal/bounded"
	"rmqsniff/internal/record"
)

const (
	// rowShare is the most that rows may take. They give way when the other tables need the room.
	rowShare bounded.Percent = 50
	// rowSize is what a record takes in memory.
	rowSize = int(unsafe.Sizeof(chunk{})) / chunkRows
)

// History is a record.Sink that keeps a row for each record, and drops the oldest as their
// packets leave the spool. Give its Place to the pipeline as Options.Placed.
//
// Only the pipeline may call Place and the methods of a Sink, which are in sink.go.
// The other methods may be called on any goroutine, and never make the pipeline wait.
type History struct {
	// Names, if it is set before the run, lets saved files keep the names of hosts and processes.
	Names *Names

	// report is the latest state of the run.
	report atomic.Pointer[record.Report]
	// table has the rows of the records from first to last.
	table       atomic.Pointer[table]
	first, last atomic.Int64

	// The rest belongs to the pipeline's goroutine, except that any may read the spool's ring.
	share *bounded.Share
	spool *spool
	conns connections
	// shared holds the one copy of each set of common facts.
	shared bounded.Cache[common, *common]
	// positions is a buffer for keepBytes.
	positions []int64
}

// NewHistory returns an empty History with a spool of at most that many bytes. Close it when done.
func NewHistory(spoolSize int64, memory *bounded.Pool) *History {
	h := &History{
		share:  memory.Share(rowShare),
		spool:  newSpool(spoolSize),
		conns:  connections{bySerial: map[uint64]*connection{}},
		shared: bounded.Cache[common, *common]{Size: maxShared / 2},
	}
	h.table.Store(&table{})
	h.first.Store(1)
	return h
}

// Close deletes the spool.
func (h *History) Close() { h.spool.ring.close() }

// Bounds returns the numbers of the oldest and the newest record. If there is none, last is first-1.
func (h *History) Bounds() (first, last int64) { return h.first.Load(), h.last.Load() }

func (h *History) holds(number int64) bool {
	first, last := h.Bounds()
	return number >= first && number <= last
}

// find returns a record's row and its common facts, or nil if the record is not held.
func (h *History) find(number int64) (*row, *common) {
	if !h.holds(number) {
		return nil, nil
	}
	return h.table.Load().at(number)
}

// Head is the facts of a record that can be had without rebuilding it.
type Head struct {
	Type     record.Type
	Time     capture.Time
	Outcome  record.Outcome
	Partner  int64 // the other half of its exchange, or 0
	Messages int
	Captured int // bytes
	Hidden   bool
}

// Head describes a record, if that is held.
func (h *History) Head(number int64) (Head, bool) {
	r, _ := h.find(number)
	if r == nil {
		return Head{}, false
	}
	outcome, distance := r.outcome()
	return Head{
		Type:     r.kind,
		Time:     r.time,
		Outcome:  outcome,
		Partner:  h.partner(number, r.kind, distance),
		Messages: int(r.messages),
		Captured: int(r.captured),
		Hidden:   r.hidden,
	}, true
}

// partner returns the number of the other half of an exchange, or 0 if that is not held.
func (h *History) partner(number int64, kind record.Type, distance int64) int64 {
	other := number + distance
	if kind == record.Response {
		other = number - distance
	}
	if distance == 0 || !h.holds(other) {
		return 0
	}
	return other
}
