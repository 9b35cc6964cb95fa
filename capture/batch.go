package capture

import (
	"bytes"
	"net/netip"
)

// Batch is some consecutive packets. It is reused when the function that received it returns.
type Batch struct {
	Segments []Segment
	// Now, unless it is 0, is a time that a silent link has reached.
	Now Time
	// Idle says that the source may now have to wait, so that output should be flushed.
	Idle  bool
	Stats Stats

	// Names and Secrets are what pcapng files have declared since the last batch. They apply
	// to this batch's segments too, and may be kept. Each secret is text in the format of
	// a TLS key log.
	Names   []Name
	Secrets [][]byte
	// Sightings are packets as a second file saw them, at the server's end of their
	// connection. They come no later than the segments that answer them.
	Sightings []Sighting
	// Lost are the connections that cannot be seen after this batch, because the host that captured them has gone.
	Lost []Flow

	// Slot tells apart the batches that are under way at one time. It is below Slots.
	// A batch without segments has no slot of its own.
	Slot int

	arena []byte // holds the segments' bytes
}

// Sighting says when some bytes of a TCP stream passed another place of capture.
type Sighting struct {
	Time     Time
	Src, Dst netip.AddrPort // as the segments of that connection have them
	Seq, Ack uint32
	Length   uint32
}

// A batch is small enough to still be in the processor's cache when it is analysed.
const (
	batchBytes    = 256 << 10
	batchSegments = 1024
	// arenaSize leaves room for the packet that takes a batch past batchBytes.
	arenaSize = batchBytes + 64<<10
)

func (b *Batch) isFull() bool {
	return len(b.arena) >= batchBytes || max(len(b.Segments), len(b.Sightings)) >= batchSegments
}

// reset empties the batch and keeps its memory.
func (b *Batch) reset() {
	*b = Batch{
		Segments:  b.Segments[:0],
		Sightings: b.Sightings[:0],
		Slot:      b.Slot,
		arena:     b.arena[:0],
	}
}

// takeLast takes the newest segment out of the batch again, with bytes of its own.
func (b *Batch) takeLast() Segment {
	s := b.Segments[len(b.Segments)-1]
	b.Segments = b.Segments[:len(b.Segments)-1]
	b.arena = b.arena[:len(b.arena)-len(s.Data)]
	s.moveTo(bytes.Clone(s.Data))
	return s
}

// moveTo makes the segment refer to a copy of its Data, and to none of its old bytes.
func (s *Segment) moveTo(data []byte) {
	start, within := PlaceWithin(s.Data, s.Payload)
	s.Data = data
	if within {
		s.Payload = data[start : start+len(s.Payload)]
	} else {
		s.Payload = bytes.Clone(s.Payload)
	}
}

// PlaceWithin returns where part begins in whole, if it is a slice of it. A slice ends its
// capacity where its source does, so the two capacities differ by the distance of their starts.
func PlaceWithin(whole, part []byte) (start int, within bool) {
	start = cap(whole) - cap(part)
	fits := len(part) > 0 && start >= 0 && start+len(part) <= len(whole)
	return start, fits && &whole[start] == &part[0]
}

// keep copies bytes into the batch.
func (b *Batch) keep(data []byte) []byte {
	if b.arena == nil {
		b.arena = make([]byte, 0, arenaSize)
	}
	start := len(b.arena)
	b.arena = append(b.arena, data...)
	end := len(b.arena)
	return b.arena[start:end:end]
}
