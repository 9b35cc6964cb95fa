package bounded

import "hash/maphash"

// Key stands for the values hashed into it. With 64 bits and a seed that the
// traffic cannot know, two things in a table do not share one in practice.
type Key uint64

var seed = maphash.MakeSeed()

// Int returns k extended by a number.
func (k Key) Int(n int64) Key {
	return Key(maphash.Comparable(seed, [2]uint64{uint64(k), uint64(n)}))
}

// Text returns k extended by a string.
func (k Key) Text(s string) Key { return k.Int(int64(maphash.String(seed, s))) }

// Bytes is Text for bytes.
func (k Key) Bytes(b []byte) Key { return k.Int(int64(maphash.Bytes(seed, b))) }
