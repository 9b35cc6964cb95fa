package model

import "rmqsniff/internal/record"

// Offset is a figure that may not be visible from where the capture was made.
type Offset struct {
	Value int64
	Known bool
}

func offsetOf(value int64) Offset {
	if value == record.NoOffset {
		return Offset{}
	}
	return Known(value)
}

// Known returns a figure that is.
func Known(value int64) Offset { return Offset{Value: value, Known: true} }

// Add sums the figures that are known.
func (o *Offset) Add(other Offset) {
	o.Value += other.Value
	o.Known = o.Known || other.Known
}
