package bounded

import (
	"time"
	"unsafe"

	"rmqsniff/capture"
	"rmqsniff/internal/prose"
)

// batchKeys is the most keys that a Window forgets in one step.
const batchKeys = 256

// Window remembers a few bytes about each of the latest messages, without an allocation for each.
type Window[V any] struct {
	shelf        *Shelf
	what         prose.Format
	needed, life time.Duration
	entryCost    int
	givenUp      int64

	entries map[Key]V
	batches []batch // oldest first
}

// batch is keys that came within a second.
type batch struct {
	began capture.Time
	keys  []Key
}

// NewWindow returns a window that keeps an entry for life after it was first put. When memory is short
// the oldest go sooner, which is a Shortage only if they were younger than needed.
func NewWindow[V any](shelf *Shelf, what prose.Format, needed, life time.Duration) *Window[V] {
	var value V
	w := &Window[V]{
		shelf:   shelf,
		what:    what,
		needed:  needed,
		life:    life,
		entries: map[Key]V{},
		// A map is half empty at worst, and each key is also in a batch.
		entryCost: int(3*unsafe.Sizeof(Key(0)) + 2*unsafe.Sizeof(value)),
	}
	shelf.add(w)
	return w
}

// Get returns a key's value.
func (w *Window[V]) Get(key Key) (V, bool) {
	value, found := w.entries[key]
	return value, found
}

// Put sets a key's value.
func (w *Window[V]) Put(key Key, value V) {
	before := len(w.entries)
	w.entries[key] = value
	if len(w.entries) > before {
		newest := w.openBatch()
		newest.keys = append(newest.keys, key)
	}
}

// openBatch returns a batch with room for a key. A new one is charged as if it were as full as the one before it.
func (w *Window[V]) openBatch() *batch {
	now := w.shelf.clock.Now
	size := 1
	if len(w.batches) > 0 {
		newest := &w.batches[len(w.batches)-1]
		isFull := len(newest.keys) == cap(newest.keys)
		if !isFull && w.age(newest) < time.Second {
			return newest
		}
		size = min(2*len(newest.keys), batchKeys)
	}
	for len(w.batches) > 0 && !w.shelf.share.Fits(size*w.entryCost) {
		if w.age(&w.batches[0]) < w.needed {
			w.givenUp += int64(len(w.batches[0].keys))
		}
		w.dropOldest()
	}
	w.shelf.share.Add(size * w.entryCost)
	w.batches = append(w.batches, batch{began: now, keys: make([]Key, 0, size)})
	return &w.batches[len(w.batches)-1]
}

func (w *Window[V]) age(b *batch) time.Duration { return w.shelf.clock.Now.Sub(b.began).Abs() }

func (w *Window[V]) dropOldest() {
	oldest := &w.batches[0]
	for _, key := range oldest.keys {
		delete(w.entries, key)
	}
	w.shelf.share.Add(-cap(oldest.keys) * w.entryCost)
	oldest.keys = nil
	w.batches = w.batches[1:]
}

func (w *Window[V]) expire() {
	for len(w.batches) > 0 && w.age(&w.batches[0]) > w.life {
		w.dropOldest()
	}
}

func (w *Window[V]) shed() bool { return false }

func (w *Window[V]) shortage() Shortage {
	return Shortage{What: w.what, Count: w.givenUp, Effect: w.shelf.effect}
}
