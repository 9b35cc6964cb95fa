package recent

import (
	"iter"
	"time"
	"unsafe"

	"rmqsniff/capture"
	"rmqsniff/internal/budget"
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
	// Expired counts the entries that outlived the table's life.
	Expired int64
	// Needed, if set, keeps an entry however old it is.
	Needed func(*V) bool
	// Cheap, if set, says which entries may be dropped to make room for something urgent in the same pool.
	Cheap func(*V) bool
	// Forgetting, if set, is told of each entry that leaves the table.
	Forgetting func(*V)

	pool      *Pool
	what      string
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
	Urgent  Urgency = true  // so do the cheap entries of any table in the pool
)

// TableIn returns a table whose entries are kept for life after their last touch.
// What is a plural noun for them, such as "queues".
func TableIn[K comparable, V any](pool *Pool, what string, life time.Duration) *Table[K, V] {
	t := &Table[K, V]{pool: pool, what: what, life: life, entries: map[K]*entry[K, V]{}}
	t.ring.prev = &t.ring
	t.ring.next = &t.ring
	// A map is half empty at worst. What a value points to is guessed at half of its size; Charge adds more.
	mapSlot := 2 * (unsafe.Sizeof(t.ring.key) + unsafe.Sizeof(t.ring.next))
	t.entryCost = int(unsafe.Sizeof(t.ring) + mapSlot + unsafe.Sizeof(t.ring.value)/2)
	pool.add(t)
	return t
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
	e.touched = t.pool.clock.Now
	return &e.value
}

// Charge takes room for something that a value points to, and reports whether there was any.
// An entry that was touched at the present time is never dropped to make that room.
func (t *Table[K, V]) Charge(bytes int, urgency Urgency) bool {
	for !t.pool.fits(t.held, bytes) {
		madeRoom := t.dropStale() || urgency == Urgent && t.pool.shed()
		if !madeRoom {
			t.givenUp++
			return false
		}
	}
	t.held += bytes
	t.pool.used += bytes
	return true
}

// Refund gives back what Charge took.
func (t *Table[K, V]) Refund(bytes int) {
	t.held -= bytes
	t.pool.used -= bytes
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

func (t *Table[K, V]) age(e *entry[K, V]) time.Duration { return t.pool.clock.Now.Sub(e.touched) }

func (t *Table[K, V]) isNeeded(e *entry[K, V]) bool { return t.Needed != nil && t.Needed(&e.value) }

func (t *Table[K, V]) expire() {
	for t.Len() > 0 && t.age(t.ring.next) > t.life {
		oldest := t.ring.next
		if t.isNeeded(oldest) {
			oldest.touched = t.pool.clock.Now
			t.moveToBack(oldest)
			continue
		}
		t.Expired++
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
		t.moveToBack(oldest)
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
		t.moveToBack(oldest)
	}
	return false
}

func (t *Table[K, V]) shortage() budget.Shortage {
	return budget.Shortage{What: t.what, Count: t.givenUp, Effect: t.pool.effect}
}
