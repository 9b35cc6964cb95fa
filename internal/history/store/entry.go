package store

import (
	"encoding/binary"
	"time"

	"rmqsniff/capture"
	"rmqsniff/reassembly"
)

type entryKind uint8

const (
	// packetEntry is a packet that holds a TCP segment, or that completes one.
	packetEntry entryKind = iota
	// fragmentEntry is an earlier part of the next packetEntry's datagram, and describes the same segment.
	fragmentEntry
	// listEntry has the positions of a frame's packets as its Data.
	listEntry
	// frameEntry has a decoded frame as its Data: one that cannot be rebuilt from packets.
	frameEntry
	// commentEntry has as its Data a comment on the packet before it.
	commentEntry
)

// entry is one item of the spool. It is stored as a header, the Data, and then
// the payload if that does not lie within the Data.
type entry struct {
	capture.Packet
	kind    entryKind
	size    int    // of all that is stored
	payload []byte // the captured part of the segment's payload

	conn   uint64 // the connection's Serial
	side   reassembly.Side
	offset int64 // of the payload in its stream
	// carried is the size of the payload on the wire.
	carried  uint32
	seq, ack uint32
	flags    capture.Flags
}

func (e *entry) isPacket() bool { return e.kind == packetEntry || e.kind == fragmentEntry }

// The places of the header's fields. The spool never outlives the process, so the layout can change freely.
const (
	sizeAt          = 0
	dataSizeAt      = sizeAt + 4
	wireSizeAt      = dataSizeAt + 4
	payloadStartAt  = wireSizeAt + 4 // it counts from the start of the Data
	payloadSizeAt   = payloadStartAt + 4
	carriedAt       = payloadSizeAt + 4
	seqAt           = carriedAt + 4
	ackAt           = seqAt + 4
	timeAt          = ackAt + 4
	repairAt        = timeAt + 8
	offsetAt        = repairAt + 8
	connAt          = offsetAt + 8
	linkAt          = connAt + 8
	flagsAt         = linkAt + 2
	sideAt          = flagsAt + 1
	kindAt          = sideAt + 1
	movedAt         = kindAt + 1
	entryHeaderSize = movedAt + 1
)

// positionSize is the size of each position in a listEntry.
const positionSize = 8

var order = binary.LittleEndian

// encode fills in the header, and returns what has to be stored after the Data.
func (e *entry) encode(header *[entryHeaderSize]byte) (trailer []byte) {
	payloadStart, within := capture.PlaceWithin(e.Data, e.payload)
	if !within {
		payloadStart = len(e.Data)
		trailer = e.payload
	}
	order.PutUint32(header[sizeAt:], uint32(entryHeaderSize+len(e.Data)+len(trailer)))
	order.PutUint32(header[dataSizeAt:], uint32(len(e.Data)))
	order.PutUint32(header[wireSizeAt:], uint32(e.Length))
	order.PutUint32(header[payloadStartAt:], uint32(payloadStart))
	order.PutUint32(header[payloadSizeAt:], uint32(len(e.payload)))
	order.PutUint32(header[carriedAt:], e.carried)
	order.PutUint32(header[seqAt:], e.seq)
	order.PutUint32(header[ackAt:], e.ack)
	order.PutUint64(header[timeAt:], uint64(e.Time))
	order.PutUint64(header[repairAt:], uint64(e.Repair))
	order.PutUint64(header[offsetAt:], uint64(e.offset))
	order.PutUint64(header[connAt:], e.conn)
	order.PutUint16(header[linkAt:], e.Link)
	header[flagsAt] = byte(e.flags)
	header[sideAt] = byte(e.side)
	header[kindAt] = byte(e.kind)
	header[movedAt] = 0
	if e.Moved {
		header[movedAt] = 1
	}
	return trailer
}

// decode reads a whole stored entry, to which e then refers.
func (e *entry) decode(stored []byte) {
	content := stored[entryHeaderSize:]
	payloadStart := order.Uint32(stored[payloadStartAt:])
	payloadSize := order.Uint32(stored[payloadSizeAt:])
	*e = entry{
		Packet: capture.Packet{
			Time:   capture.Time(order.Uint64(stored[timeAt:])),
			Data:   content[:order.Uint32(stored[dataSizeAt:])],
			Length: int32(order.Uint32(stored[wireSizeAt:])),
			Link:   order.Uint16(stored[linkAt:]),
			Moved:  stored[movedAt] != 0,
			Repair: time.Duration(order.Uint64(stored[repairAt:])),
		},
		kind:    entryKind(stored[kindAt]),
		size:    len(stored),
		payload: content[payloadStart : payloadStart+payloadSize],
		conn:    order.Uint64(stored[connAt:]),
		side:    reassembly.Side(stored[sideAt]),
		offset:  int64(order.Uint64(stored[offsetAt:])),
		carried: order.Uint32(stored[carriedAt:]),
		seq:     order.Uint32(stored[seqAt:]),
		ack:     order.Uint32(stored[ackAt:]),
		flags:   capture.Flags(stored[flagsAt]),
	}
}
