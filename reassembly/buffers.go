package reassembly

import "math/bits"

const (
	// maxHeld is what one connection may have waiting behind holes. Beyond it the
	// holes become gaps.
	maxHeld = 16 << 20
	// maxBuffered is what all connections may take: for themselves, behind holes and in
	// unfinished frames. Beyond it the least active lose what they have waiting.
	maxBuffered = 96 << 20
	// connOverhead is about what a connection takes, with its Stream.
	connOverhead = 1500

	maxSpare      = 12 << 20
	smallestClass = 6
	largestClass  = 23
)

// buffers lends out byte slices and counts them. Sizes are powers of two, so
// that a slice can be used again.
type buffers struct {
	used, limit int
	spare       [largestClass + 1][][]byte
	spareBytes  int
}

// extend appends data to b, which is nil or was lent here. Room is made only for
// bytes that have arrived, and for no more than expected in all, if that is not 0.
func (p *buffers) extend(b, data []byte, expected int) []byte {
	size := len(b) + len(data)
	if size <= cap(b) {
		return append(b, data...)
	}
	var larger []byte
	switch class := max(bits.Len(uint(size-1)), smallestClass); {
	case class > largestClass && expected >= size:
		larger = make([]byte, 0, min(1<<class, expected))
	case class <= largestClass && len(p.spare[class]) > 0:
		last := len(p.spare[class]) - 1
		larger, p.spare[class][last], p.spare[class] = p.spare[class][last], nil, p.spare[class][:last]
		p.spareBytes -= cap(larger)
	default:
		larger = make([]byte, 0, 1<<class)
	}
	p.used += cap(larger)
	larger = append(append(larger, b...), data...)
	p.release(b)
	return larger
}

func (p *buffers) release(b []byte) {
	p.used -= cap(b)
	if b != nil && cap(b) <= 1<<largestClass && p.spareBytes+cap(b) <= maxSpare {
		class := bits.Len(uint(cap(b) - 1))
		p.spare[class], p.spareBytes = append(p.spare[class], b[:0]), p.spareBytes+cap(b)
	}
}
