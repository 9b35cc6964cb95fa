package payload

import (
	"rmqsniff/codec"
	"rmqsniff/internal/prose"
)

// A tree has at most codec.MaxDepth levels. JSON may have codec.MaxValues values, as a path needs no tree of it.
// The other formats have fewer, since a value may take one byte there and 300 in memory. Their weight,
// which is about its size as JSON, is also held in proportion to the body. Java writes a name or
// an object once and then refers to it, so a small body can stand for a huge tree.
const (
	maxValues     = 500_000
	leastWeight   = 64 << 10
	weightPerByte = 200
	mostWeight    = 128 << 20
	// valueWeight is that of a value without its text.
	valueWeight = 4
)

// MaxEmbedded is how often JSON in a string may have JSON in a string again. Deeper ones are only text.
const MaxEmbedded = 4

var (
	errTooDeep       = prose.Errorf("%w: the body is nested deeper than %s levels", codec.ErrLimit, codec.MaxDepth)
	errTooMany       = prose.Errorf("%w: the body has more than %s values", codec.ErrLimit, maxValues)
	errTooManyInJSON = prose.Errorf("%w: the body has more than %s values", codec.ErrLimit, codec.MaxValues)
	errTooHeavy      = prose.Errorf("%w: the body stands for far more data than it holds", codec.ErrLimit)
)

// cost is how much of a tree has been built.
type cost struct{ values, weight int }

// meter holds a tree to its limits.
type meter struct {
	cost
	mostWeight int
}

func meterFor(body []byte) meter {
	return meter{mostWeight: min(leastWeight+weightPerByte*len(body), mostWeight)}
}

// add counts a value at that depth with so many bytes of text. It returns an error past a limit.
func (m *meter) add(depth, textSize int) error {
	m.values++
	m.weight += valueWeight + textSize
	switch {
	case depth > codec.MaxDepth:
		return errTooDeep
	case m.values > maxValues:
		return errTooMany
	case m.weight > m.mostWeight:
		return errTooHeavy
	}
	return nil
}

// repeat counts a part of the tree once more, if that leaves half of the limits to the rest.
func (m *meter) repeat(part cost) bool {
	fits := m.values+part.values <= maxValues/2 && m.weight+part.weight <= m.mostWeight/2
	if fits {
		m.values += part.values
		m.weight += part.weight
	}
	return fits
}

// since returns what has been built after an earlier moment.
func (m *meter) since(earlier cost) cost {
	return cost{values: m.values - earlier.values, weight: m.weight - earlier.weight}
}
