// Package capture reads packets from files, pipes and network interfaces, strips
// them down to TCP segments, and writes packets back as pcap or pcapng.
package capture

import (
	"net/netip"
	"sync"
	"time"
)

// Time is a capture timestamp, in nanoseconds since the Unix epoch.
type Time int64

// Sub returns t-u.
func (t Time) Sub(u Time) time.Duration { return time.Duration(t - u) }

// Add returns t+d.
func (t Time) Add(d time.Duration) Time { return t + Time(d) }

// Std returns t in the local zone.
func (t Time) Std() time.Time { return time.Unix(0, int64(t)) }

// maxPacket is the largest captured packet that is believed. Offload makes up to 512 KiB.
const maxPacket = 2 << 20

// Packet is a packet as it was captured.
type Packet struct {
	Time      Time
	Data      []byte
	Length    int32  // on the wire; more than len(Data) if the capture cut it
	Interface int32  // tells apart the interfaces of one capture
	Link      uint16 // the LINKTYPE number
	// Moved is set if Time may differ from the time at which the packet was captured.
	Moved bool
	// Repair is what was added to the captured time because that was wrong, or its clock had stepped.
	// It is 0 if the packet was moved for another reason: onto another file's clock, or before its file was saved.
	Repair time.Duration
}

// repairedFrom notes that the packet's time was that one when it was captured.
func (p *Packet) repairedFrom(captured Time) {
	if p.Time != captured && !p.Moved {
		p.Moved = true
		p.Repair = p.Time.Sub(captured)
	}
}

// Flags are a segment's TCP flags.
type Flags uint8

// The TCP flags that matter here, and one of our own.
const (
	FIN Flags = 0x01
	SYN Flags = 0x02
	RST Flags = 0x04
	ACK Flags = 0x10
	// Unreachable marks an ICMP error. The segment is the one that the error quotes.
	Unreachable Flags = 0x80
)

// Segment is a packet with the TCP segment inside it, if there is one.
type Segment struct {
	Packet
	Src, Dst netip.AddrPort // not valid if the packet is not TCP
	Payload  []byte
	// Fragments are the earlier packets of a fragmented datagram, which Packet completed.
	Fragments []Packet
	Missing   int32 // payload bytes after Payload that the capture cut off
	Seq, Ack  uint32
	Stamp     uint32 // the TCP timestamp option's value, or 0
	ID        uint16 // the IPv4 identification
	Window    uint16
	Flags     Flags
	// Copy is set when another file times this connection, and this one only fills holes.
	Copy bool
	// Origin is the index in Stats.Hosts of the host that captured it, if there are any.
	Origin uint16
}

// IsTCP reports whether the packet held a TCP segment.
func (s *Segment) IsTCP() bool { return s.Src.IsValid() }

// TCPHeader returns the segment's TCP header with its options, as far as it was captured.
// It is nil unless the packet holds one. It decodes the packet again, and so is slow.
func (s *Segment) TCPHeader() []byte {
	spare := spareDecoders.Get().(*spareDecoder)
	defer spareDecoders.Put(spare)
	spare.decoder = decoder{}
	for _, fragment := range s.Fragments {
		spare.read(fragment)
	}
	spare.read(s.Packet)
	return spare.decoder.tcpHeader
}

// spareDecoder is what TCPHeader would otherwise allocate for each packet.
type spareDecoder struct {
	decoder decoder
	segment Segment
	stats   Stats
}

var spareDecoders = sync.Pool{New: func() any { return &spareDecoder{} }}

func (d *spareDecoder) read(p Packet) {
	d.segment = Segment{Packet: p}
	d.decoder.decode(&d.segment, &d.stats)
}

// Fingerprint is the same for every sighting of one transmission, whatever NAT did
// to its addresses, and differs for a retransmission.
func (s *Segment) Fingerprint() uint64 {
	numbers := uint64(s.Seq)<<32 | uint64(s.Ack)
	marks := uint64(s.Stamp)<<32 | uint64(s.ID)<<8 | uint64(s.Flags)
	hash := mix(0, numbers)
	hash = mix(hash, marks)
	hash = mix(hash, uint64(s.length()))
	return hash ^ hash>>32
}

// mix adds a word to a multiplicative hash.
func mix(hash, word uint64) uint64 {
	const goldenRatio = 0x9e3779b97f4a7c15
	return (hash ^ hash>>29 ^ word) * goldenRatio
}

// length is the size of the payload on the wire.
func (s *Segment) length() uint32 { return uint32(len(s.Payload)) + uint32(s.Missing) }

// end is the sequence number after the segment. SYN and FIN each take one.
func (s *Segment) end() uint32 {
	if s.Flags&(SYN|FIN) != 0 {
		return s.Seq + s.length() + 1
	}
	return s.Seq + s.length()
}

// seqAfter compares sequence numbers, which wrap.
func seqAfter(a, b uint32) bool { return int32(a-b) > 0 }

// Flow names a connection by its two ends, in an order that is the same for both directions.
type Flow [2]netip.AddrPort

// Flow returns the segment's connection, and the index in it of the sender.
func (s *Segment) Flow() (Flow, int) {
	srcIsFirst := s.Src.Port() < s.Dst.Port()
	if s.Src.Port() == s.Dst.Port() {
		srcIsFirst = s.Src.Addr().Less(s.Dst.Addr())
	}
	if srcIsFirst {
		return Flow{s.Src, s.Dst}, 0
	}
	return Flow{s.Dst, s.Src}, 1
}

// Name is a name for an address, as a pcapng file records it.
type Name struct {
	Addr netip.Addr
	Name string
	// Port is 0 for the name of a host. Otherwise Addr and Port are a client's socket, and
	// Name is the local process that owned its connection.
	Port uint16
}
