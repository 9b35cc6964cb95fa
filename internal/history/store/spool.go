// Package store keeps what has gone by: packets in a spool file, and a small row
// for each record in memory. From the two, any record is rebuilt on demand, and
// the packets of chosen exchanges are saved as an excerpt.
package store

import (
	"rmqsniff/capture"
	"rmqsniff/reassembly"
)

// spool writes entries into a ring. It belongs to the pipeline's goroutine.
type spool struct {
	ring *ring
	end  int64 // the position of the next entry
	// latest is the time of the newest packet, and latestConn its connection.
	latest     capture.Time
	latestConn uint64
	header     [entryHeaderSize]byte
}

func newSpool(size int64) *spool { return &spool{ring: newRing(size)} }

// carried returns the size of a segment's payload on the wire.
func carried(segment *capture.Segment) int64 {
	return int64(len(segment.Payload)) + int64(segment.Missing)
}

// keepPacket stores a segment's packets, and returns the position of the one that has its payload.
// It leaves out the data of connections that carry no frames, which could push out all else.
func (s *spool) keepPacket(segment *capture.Segment, place reassembly.Place) (position int64, kept bool) {
	if place.Opaque && carried(segment) > 0 {
		return 0, false
	}
	e := entry{
		kind:    fragmentEntry,
		conn:    place.Conn,
		side:    place.Side,
		offset:  place.Offset,
		carried: uint32(carried(segment)),
		seq:     segment.Seq,
		ack:     segment.Ack,
		flags:   segment.Flags,
	}
	for _, fragment := range segment.Fragments {
		e.Packet = fragment
		s.append(&e)
	}
	s.latest = segment.Time
	s.latestConn = place.Conn
	e.kind = packetEntry
	e.Packet = segment.Packet
	e.payload = segment.Payload
	return s.append(&e), true
}

// keepFrame stores a decoded frame.
func (s *spool) keepFrame(raw []byte) (position int64) {
	return s.append(&entry{kind: frameEntry, Packet: capture.Packet{Data: raw}})
}

// keepList returns one position that stands for those of several packets.
func (s *spool) keepList(positions []int64) (position int64) {
	if len(positions) == 1 {
		return positions[0]
	}
	data := make([]byte, 0, len(positions)*positionSize)
	for _, each := range positions {
		data = order.AppendUint64(data, uint64(each))
	}
	return s.append(&entry{kind: listEntry, Packet: capture.Packet{Data: data}})
}

func (s *spool) append(e *entry) (position int64) {
	trailer := e.encode(&s.header)
	position = s.ring.append(s.header[:], e.Data, trailer)
	s.end = position + int64(entryHeaderSize+len(e.Data)+len(trailer))
	return position
}
