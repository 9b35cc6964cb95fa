package recorder

import (
	"maps"
	"math"
	"net/netip"

	"rmqsniff/capture"
	"rmqsniff/internal/record"
	"rmqsniff/reassembly"
)

// stillOpen is the last position of a connection that has not ended.
const stillOpen = math.MaxInt64

// sieve tells RocketMQ's packets from the host's other traffic, which is not saved. A connection is
// RocketMQ's if it carries its protocols, or if its server is at one of RocketMQ's addresses. Either may be learnt
// only after its first packets. It belongs to the pipeline's goroutine.
type sieve struct {
	isRocketMQs func(netip.AddrPort) bool
	// dialled has the server of each open connection whose start was seen, by its serial.
	dialled map[uint64]netip.AddrPort
	// carriers has the admitted connections, by their serial, each with the ring's position at its end.
	carriers map[uint64]int64
	// sweepAt is the number of carriers at which those that have left the ring are forgotten.
	sweepAt int
}

// origin is what the sieve needs to know of a packet.
type origin struct {
	conn uint64 // its serial
	// servers are the ends that may be the server's.
	servers [2]netip.AddrPort
}

func newSieve() *sieve {
	return &sieve{dialled: map[uint64]netip.AddrPort{}, carriers: map[uint64]int64{}}
}

// doubt returns a packet's origin, unless it is already known to be RocketMQ's.
func (s *sieve) doubt(segment *capture.Segment, conn uint64) (from origin, isDoubtful bool) {
	_, carries := s.carriers[conn]
	if carries {
		return origin{}, false
	}
	from = origin{conn: conn, servers: [2]netip.AddrPort{segment.Src, segment.Dst}}
	server, isDialled := s.dialled[conn]
	if isDialled {
		from.servers = [2]netip.AddrPort{server, server}
	} else if segment.Flags&(capture.SYN|capture.ACK) == capture.SYN {
		s.dialled[conn] = segment.Dst
		from.servers[0] = segment.Dst
	}
	return from, !s.keeps(from)
}

func (s *sieve) keeps(from origin) bool {
	_, carries := s.carriers[from.conn]
	return carries || s.isRocketMQs(from.servers[0]) || s.isRocketMQs(from.servers[1])
}

// concerns reports whether a connection that has a record is RocketMQ's.
func (s *sieve) concerns(conn *record.Conn) bool {
	return conn.Frames > 0 || conn.Protocol == reassembly.Remoting || s.isRocketMQs(conn.Server)
}

// admit keeps a connection's packets, the earlier ones too.
func (s *sieve) admit(conn *record.Conn) {
	_, carries := s.carriers[conn.Serial]
	if !carries {
		s.carriers[conn.Serial] = stillOpen
	}
}

func (s *sieve) ended(conn *record.Conn, packets *ring) {
	delete(s.dialled, conn.Serial)
	_, carries := s.carriers[conn.Serial]
	if carries {
		s.carriers[conn.Serial] = packets.end
	}
	if len(s.carriers) > s.sweepAt {
		maps.DeleteFunc(s.carriers, func(_ uint64, last int64) bool { return last < packets.oldest() })
		s.sweepAt = 2 * len(s.carriers)
	}
}

// sift returns the packets in bytes of a ring that are to be saved.
func (s *sieve) sift(bytes []byte) []capture.Packet {
	var kept []capture.Packet
	for _, stored := range packetsIn(bytes) {
		if len(stored.origin) == 0 || s.keeps(decodeOrigin(stored.origin)) {
			kept = append(kept, stored.Packet)
		}
	}
	return kept
}

// The layout of an origin in the ring: the serial, and for each end an address of 16 bytes and a port.
const (
	serialSize  = 8
	addressSize = 16
	endSize     = addressSize + 2
	originSize  = serialSize + 2*endSize
)

func (o origin) appendTo(dst []byte) []byte {
	dst = order.AppendUint64(dst, o.conn)
	for _, end := range o.servers {
		address := end.Addr().As16()
		dst = append(dst, address[:]...)
		dst = order.AppendUint16(dst, end.Port())
	}
	return dst
}

func decodeOrigin(stored []byte) origin {
	o := origin{conn: order.Uint64(stored)}
	for i := range o.servers {
		end := stored[serialSize+i*endSize:]
		address := netip.AddrFrom16([addressSize]byte(end)).Unmap()
		o.servers[i] = netip.AddrPortFrom(address, order.Uint16(end[addressSize:]))
	}
	return o
}
