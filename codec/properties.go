package codec

import (
	"bytes"
	"iter"
)

// Properties is a message's properties as on the wire: key 0x01 value 0x02, repeated.
type Properties []byte

// The bytes that end a key and an entry in Properties.
const (
	EndOfKey   = 0x01
	EndOfEntry = 0x02
)

// cutEntry splits b after its first entry. The last entry may lack its EndOfEntry.
func cutEntry(b []byte) (entry, rest []byte) {
	end := bytes.IndexByte(b, EndOfEntry)
	if end < 0 {
		return b, nil
	}
	return b[:end], b[end+1:]
}

// All yields every entry in wire order, repeated keys too. Like RocketMQ, it
// passes over an entry with an empty key or value.
func (p Properties) All() iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		rest := []byte(p)
		for len(rest) > 0 {
			var entry []byte
			entry, rest = cutEntry(rest)
			keySize := bytes.IndexByte(entry, EndOfKey)
			if keySize <= 0 || keySize+1 == len(entry) {
				continue
			}
			if !yield(entry[:keySize], entry[keySize+1:]) {
				return
			}
		}
	}
}

// Get returns a property's last value, which is the one that RocketMQ uses, or nil.
func (p Properties) Get(name string) (last []byte) {
	if name == "" {
		return nil
	}
	// Searching for the name is faster than walking the entries.
	rest := []byte(p)
	for {
		skipped := bytes.Index(rest, []byte(name))
		if skipped < 0 {
			return last
		}
		start := len(p) - len(rest) + skipped
		var entry []byte
		entry, rest = cutEntry(p[start:])

		beginsEntry := start == 0 || p[start-1] == EndOfEntry
		hasValue := len(entry) > len(name)+1
		if beginsEntry && hasValue && bytes.IndexByte(entry, EndOfKey) == len(name) {
			last = entry[len(name)+1:]
		}
	}
}
