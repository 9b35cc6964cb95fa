package bounded

import (
	"iter"
	"time"
	"unsafe"

	"rmqsniff/capture"
	"rmqsniff/internal/prose"
)

const (
	// staleAfter is how long an entry must have gone untouched before a full table lets any newcomer
	// replace it. Clients repeat most things within 30 s, so a shorter time would make the table churn.
	staleAfter = time.Minute
	// shedAttempts is how many of its oldest entries a table looks at to find one of little value.
	shedAttempts = 8
)

// Table is a map whose entries are forgotten some time after their last touch.
// A pointer to a value stays valid after that, but no longer leads into the table.
type Table[K comparable, V any] struct {
	// Needed, if set, keeps an entry however old it is.
	Needed func(*V) bool
	// Cheap, if set, says which entries may be dropped to make room for something urgent on the same shelf.
	Cheap func(*V) bool
	// Forgetting, if set, is told of each entry that leaves the table.
	Forgetting func(*V)

	shelf     *Shelf
	what      prose.Format
	life      time.Duration
	entryCost int
	held      int // bytes
	givenUp   int64
	entries   map[K]*entry[K, V]
	ring      entry[K, V] // next is the oldest, prev the newest
}

type entry[K comparable, V any] struct {
	prev, next *entry[K, V]
	touched    capture.Time
	key        K
	value      V
}

// Urgency says how hard a table tries to find room.
type Urgency bool

// The urgencies.
const (
	Routine Urgency = false // only a stale entry of the same table makes room
	Urgent  Urgency = true  // so do the cheap entries of any table on the shelf
)

// NewTable returns a table whose entries are kept for life after their last touch.
// What is a plural noun for them, such as "queues".
func NewTable[K comparable, V any](shelf *Shelf, what prose.Format, life time.Duration) *Table[K, V] {
	t := &Table[K, V]{shelf: shelf, what: what, life: life, entries: map[K]*entry[K, V]{}}
	t.ring.prev = &t.ring
	t.ring.next = &t.ring
	// A map is half empty at worst. What a value points to is guessed at half of its size; Charge adds more.
	mapSlot := 2 * (unsafe.Sizeof(t.ring.key) + unsafe.Sizeof(t.ring.next))
	t.entryCost = int(unsafe.Sizeof(t.ring) + mapSlot + unsafe.Sizeof(t.ring.value)/2)
	shelf.add(t)
	return t
}

// Values yields the values, as All does.
func (t *Table[K, V]) Values() iter.Seq[*V] {
	return func(yield func(*V) bool) {
		for _, value := range t.All() {
			if !yield(value) {
				return
			}
		}
	}
}

// TouchedSince yields the entries that were touched then or later, newest first. The loop must not change the table.
func (t *Table[K, V]) TouchedSince(since capture.Time) iter.Seq2[K, *V] {
	return func(yield func(K, *V) bool) {
		for e := t.ring.prev; e != &t.ring && e.touched >= since; e = e.prev {
			if !yield(e.key, &e.value) {
				return
			}
		}
	}
}

// Len returns the number of entries.
func (t *Table[K, V]) Len() int { return len(t.entries) }

// find tries the newest entry first. Frames come in runs, and comparing a key is cheaper than hashing it.
func (t *Table[K, V]) find(key K) *entry[K, V] {
	newest := t.ring.prev
	if newest != &t.ring && newest.key == key {
		return newest
	}
	return t.entries[key]
}

// Get returns a key's value, or nil. It does not prolong its life.
func (t *Table[K, V]) Get(key K) *V {
	e := t.find(key)
	if e == nil {
		return nil
	}
	return &e.value
}

// Touch returns a key's value, which is zero if it is new, and starts its life afresh.
// If there is no room for a new key, the value is not kept.
func (t *Table[K, V]) Touch(key K) *V {
	value := t.Admit(key, Routine)
	if value == nil {
		return new(V)
	}
	return value
}

// Admit is Touch, but returns nil if there is no room.
func (t *Table[K, V]) Admit(key K, urgency Urgency) *V {
	e := t.find(key)
	if e == nil {
		if !t.Charge(t.entryCost, urgency) {
			return nil
		}
		e = &entry[K, V]{key: key}
		t.entries[key] = e
		t.link(e)
	} else if e != t.ring.prev {
		t.moveToBack(e)
	}
	e.touched = t.shelf.clock.Now
	return &e.value
}

// Charge takes room for something that a value points to, and reports whether there was any.
// An entry that was touched at the present time is never dropped to make that room.
func (t *Table[K, V]) Charge(bytes int, urgency Urgency) bool {
	for !t.shelf.fits(t.held, bytes) {
		madeRoom := t.dropStale() || urgency == Urgent && t.shelf.shed()
		if !madeRoom {
			t.givenUp++
			return false
		}
	}
	t.held += bytes
	t.shelf.share.Add(bytes)
	return true
}

// Refund gives back what Charge took.
func (t *Table[K, V]) Refund(bytes int) {
	t.held -= bytes
	t.shelf.share.Add(-bytes)
}

// Delete forgets a key.
func (t *Table[K, V]) Delete(key K) {
	e := t.entries[key]
	if e == nil {
		return
	}
	e.unlink()
	e.prev = nil // or whoever keeps the value would keep its neighbours
	e.next = nil
	delete(t.entries, key)
	t.Refund(t.entryCost)
	if t.Forgetting != nil {
		t.Forgetting(&e.value)
	}
}

// All yields the entries, oldest first. The loop may delete the one it is given, and change the table in no other way.
func (t *Table[K, V]) All() iter.Seq2[K, *V] {
	return func(yield func(K, *V) bool) {
		for e := t.ring.next; e != &t.ring; {
			next := e.next
			if !yield(e.key, &e.value) {
				return
			}
			e = next
		}
	}
}

func (e *entry[K, V]) unlink() {
	e.prev.next = e.next
	e.next.prev = e.prev
}

// link makes an entry the newest.
func (t *Table[K, V]) link(e *entry[K, V]) {
	e.prev = t.ring.prev
	e.next = &t.ring
	e.prev.next = e
	t.ring.prev = e
}

func (t *Table[K, V]) moveToBack(e *entry[K, V]) {
	e.unlink()
	t.link(e)
}

func (t *Table[K, V]) renew(e *entry[K, V]) {
	e.touched = t.shelf.clock.Now
	t.moveToBack(e)
}

func (t *Table[K, V]) age(e *entry[K, V]) time.Duration { return t.shelf.clock.Now.Sub(e.touched) }

func (t *Table[K, V]) isNeeded(e *entry[K, V]) bool { return t.Needed != nil && t.Needed(&e.value) }

func (t *Table[K, V]) expire() {
	for t.Len() > 0 && t.age(t.ring.next) > t.life {
		oldest := t.ring.next
		if t.isNeeded(oldest) {
			t.renew(oldest)
			continue
		}
		t.Delete(oldest.key)
	}
}

// dropStale forgets the oldest entry if nothing has touched it for a while.
func (t *Table[K, V]) dropStale() bool {
	oldest := t.ring.next
	if t.Len() == 0 || t.age(oldest) <= staleAfter {
		return false
	}
	valuable := t.Cheap != nil && !t.Cheap(&oldest.value)
	if valuable || t.isNeeded(oldest) {
		t.renew(oldest)
		return false
	}
	t.givenUp++
	t.Delete(oldest.key)
	return true
}

func (t *Table[K, V]) shed() bool {
	if t.Cheap == nil {
		return false
	}
	for range min(shedAttempts, t.Len()) {
		oldest := t.ring.next
		if t.age(oldest) != 0 && t.Cheap(&oldest.value) && !t.isNeeded(oldest) {
			t.givenUp++
			t.Delete(oldest.key)
			return true
		}
		t.renew(oldest)
	}
	return false
}

func (t *Table[K, V]) shortage() Shortage {
	return Shortage{What: t.what, Count: t.givenUp, Effect: t.shelf.effect}
}
