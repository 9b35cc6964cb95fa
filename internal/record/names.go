package record

import "strings"

// Names gives each name one string, so that a frame's labels cost no allocation.
type Names map[string]string

const (
	// At maxNames the table starts afresh, which costs only allocations.
	maxNames = 1 << 17
	// RocketMQ allows names of 255 bytes. One longer than maxNameSize is cut.
	maxNameSize = 1 << 10
)

// Get returns the string with those bytes.
func (names Names) Get(text []byte) string {
	if len(text) == 0 {
		return ""
	}
	text = text[:min(len(text), maxNameSize)]
	name, known := names[string(text)]
	if known {
		return name
	}
	if len(names) == maxNames {
		clear(names)
	}
	name = string(text)
	names[name] = name
	return name
}

// KeepName returns a copy of a name from a body, cut to a length that no real one has.
// A fact's strings may share the memory of the whole body, so copy those that you keep.
func KeepName(name string) string {
	const longest = 512
	return strings.Clone(name[:min(len(name), longest)])
}
