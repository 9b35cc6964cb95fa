package recorder

import (
	"cmp"
	"encoding/binary"
	"iter"
	"slices"

	"rmqsniff/capture"
)

// The layout of a packet in the ring.
const (
	timeAt     = 0
	dataSizeAt = timeAt + 8
	wireSizeAt = dataSizeAt + 4
	movedAt    = wireSizeAt + 4
	linkAt     = movedAt + 1
	// The origin follows the header, and is empty for a packet that is known to be RocketMQ's.
	originSizeAt = linkAt + 2
	headerSize   = originSizeAt + 1
)

const (
	// maxPacket is the most of a packet that a capture file can hold.
	maxPacket   = 256 << 10
	chunkSize   = 1 << 20
	leastChunks = 4
)

var order = binary.LittleEndian

// ring keeps the newest packets in memory, so that a slow disk cannot hold up the capture. It belongs
// to the pipeline's goroutine. A position counts the bytes of all packets that were ever added.
type ring struct {
	chunks    []*chunk
	maxChunks int
	end       int64
}

// chunk holds whole packets. Bytes are only ever added to it.
type chunk struct {
	start  int64 // the position of its first byte
	bytes  []byte
	latest capture.Time
	// lent is set once another goroutine may be reading it. Its memory is then not used again.
	lent bool
}

func newRing(size int) *ring { return &ring{maxChunks: max(size/chunkSize, leastChunks)} }

func (r *ring) size() int64 { return int64(r.maxChunks) * chunkSize }

// oldest returns the position of the oldest packet.
func (r *ring) oldest() int64 {
	if len(r.chunks) == 0 {
		return r.end
	}
	return r.chunks[0].start
}

// spare returns how many chunks can still be filled before the packet at a position is dropped.
func (r *ring) spare(position int64) int {
	return r.maxChunks - len(r.chunks) + r.chunkAt(position)
}

func (r *ring) add(packet *capture.Packet, origin []byte) {
	data := packet.Data[:min(len(packet.Data), maxPacket)]
	size := headerSize + len(origin) + len(data)
	if len(r.chunks) == 0 || len(r.chunks[len(r.chunks)-1].bytes)+size > chunkSize {
		r.addChunk()
	}
	var header [headerSize]byte
	order.PutUint64(header[timeAt:], uint64(packet.Time))
	order.PutUint32(header[dataSizeAt:], uint32(len(data)))
	order.PutUint32(header[wireSizeAt:], uint32(packet.Length))
	order.PutUint16(header[linkAt:], packet.Link)
	if packet.Moved {
		header[movedAt] = 1
	}
	header[originSizeAt] = byte(len(origin))

	last := r.chunks[len(r.chunks)-1]
	last.bytes = append(last.bytes, header[:]...)
	last.bytes = append(last.bytes, origin...)
	last.bytes = append(last.bytes, data...)
	last.latest = max(last.latest, packet.Time)
	r.end += int64(size)
}

func (r *ring) addChunk() {
	var memory []byte
	if len(r.chunks) == r.maxChunks {
		if !r.chunks[0].lent {
			memory = r.chunks[0].bytes[:0]
		}
		r.chunks = slices.Delete(r.chunks, 0, 1)
	}
	if memory == nil {
		memory = make([]byte, 0, chunkSize)
	}
	r.chunks = append(r.chunks, &chunk{start: r.end, bytes: memory})
}

// chunkAt returns the index of the chunk that has a position, or 0 if it has been dropped.
func (r *ring) chunkAt(position int64) int {
	after, _ := slices.BinarySearchFunc(r.chunks, position+1, func(c *chunk, start int64) int { return cmp.Compare(c.start, start) })
	return max(after-1, 0)
}

// find returns the position of the first packet that is neither before a position nor before a time, or the end.
func (r *ring) find(least int64, since capture.Time) int64 {
	for _, c := range r.chunks[r.chunkAt(least):] {
		if c.latest < since {
			continue
		}
		for offset, packet := range packetsIn(c.bytes) {
			position := c.start + int64(offset)
			if position >= least && packet.Time >= since {
				return position
			}
		}
	}
	return r.end
}

// lend returns packets from a position on, up to the first that is later than until, and no more
// than one chunk has. Another goroutine may read them. The position must be held.
func (r *ring) lend(position int64, until capture.Time) []byte {
	if position == r.end {
		return nil
	}
	c := r.chunks[r.chunkAt(position)]
	c.lent = true
	packets := c.bytes[position-c.start:]
	if c.latest <= until {
		return packets
	}
	for offset, packet := range packetsIn(packets) {
		if packet.Time > until {
			return packets[:offset]
		}
	}
	return packets
}

// storedPacket is a packet in the ring, with its encoded origin.
type storedPacket struct {
	capture.Packet
	origin []byte
}

// packetsIn yields the packets in bytes of a ring, each with its offset in them.
func packetsIn(bytes []byte) iter.Seq2[int, storedPacket] {
	return func(yield func(int, storedPacket) bool) {
		offset := 0
		for offset < len(bytes) {
			stored := bytes[offset:]
			dataAt := headerSize + int(stored[originSizeAt])
			packet := capture.Packet{
				Time:   capture.Time(order.Uint64(stored[timeAt:])),
				Data:   stored[dataAt:][:order.Uint32(stored[dataSizeAt:])],
				Length: int32(order.Uint32(stored[wireSizeAt:])),
				Link:   order.Uint16(stored[linkAt:]),
				Moved:  stored[movedAt] != 0,
			}
			if !yield(offset, storedPacket{Packet: packet, origin: stored[headerSize:dataAt]}) {
				return
			}
			offset += dataAt + len(packet.Data)
		}
	}
}
