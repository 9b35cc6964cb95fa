package redact

import (
	"encoding/binary"
	"math"
	"net/netip"
	"time"

	"github.com/google/gopacket"
	"github.com/google/gopacket/layers"

	"rmqsniff/capture"
	"rmqsniff/reassembly"
)

// outline is what is noted of a packet until its payload is known. A packet is built afresh from it,
// so nothing else of the original can stay: no link layer, tunnel, IP option or checksum.
// Its fields are exported for gob.
type outline struct {
	Time     capture.Time
	Moved    bool
	Repair   time.Duration
	Src, Dst netip.AddrPort // pseudonyms; not valid in a packet that only tells the time or carries the note
	Seq, Ack uint32
	ID       uint16
	Window   uint16
	Flags    capture.Flags
	Pushed   bool
	Options  []layers.TCPOption

	// Conn is 0 if the packet has no place in a stream.
	Conn     uint64
	Side     reassembly.Side
	Offset   int64
	Captured int // bytes of the payload
	Missing  int
	// Original is the payload, if the connection was not known to be RocketMQ's.
	Original []byte
}

func (p *pseudonyms) outline(segment *capture.Segment) outline {
	o := outline{
		Time:     segment.Time,
		Moved:    segment.Moved,
		Repair:   segment.Repair,
		Src:      p.addressPort(segment.Src),
		Dst:      p.addressPort(segment.Dst),
		Seq:      segment.Seq,
		Ack:      segment.Ack,
		ID:       segment.ID,
		Window:   segment.Window,
		Flags:    segment.Flags,
		Captured: len(segment.Payload),
		Missing:  int(segment.Missing),
	}
	var tcp layers.TCP
	err := tcp.DecodeFromBytes(segment.TCPHeader(), gopacket.NilDecodeFeedback)
	if err != nil {
		return o
	}
	o.Pushed = tcp.PSH
	for _, option := range tcp.Options {
		switch option.OptionType {
		case layers.TCPOptionKindNop, layers.TCPOptionKindMSS, layers.TCPOptionKindWindowScale,
			layers.TCPOptionKindSACKPermitted, layers.TCPOptionKindSACK, layers.TCPOptionKindTimestamps:
			o.Options = append(o.Options, option)
		}
	}
	return o
}

const (
	linkRawIP = 101
	hopLimit  = 64
	// protocolForTests is an IP protocol number that RFC 3692 sets aside.
	protocolForTests = 253
	// The places of the length in the two IP headers.
	ipv4LengthAt, ipv6LengthAt = 2, 4
)

// build returns the packet. payload has the size that it had on the wire.
func (o *outline) build(payload []byte) (capture.Packet, error) {
	var data []byte
	var err error
	switch {
	case !o.Src.IsValid():
		data, err = serialize(ipLayer(netip.IPv4Unspecified(), netip.IPv4Unspecified(), protocolForTests, 0), gopacket.Payload(payload))
	case o.Flags&capture.Unreachable != 0:
		data, err = o.unreachable()
	default:
		data, err = o.segment(payload)
	}
	if err != nil {
		return capture.Packet{}, err
	}
	return capture.Packet{Time: o.Time, Moved: o.Moved, Repair: o.Repair, Data: data[:len(data)-o.Missing], Length: int32(len(data)), Link: linkRawIP}, nil
}

func (o *outline) segment(payload []byte) ([]byte, error) {
	ip := ipLayer(o.Src.Addr(), o.Dst.Addr(), layers.IPProtocolTCP, o.ID)
	tcp := &layers.TCP{
		SrcPort: layers.TCPPort(o.Src.Port()),
		DstPort: layers.TCPPort(o.Dst.Port()),
		Seq:     o.Seq,
		Ack:     o.Ack,
		Window:  o.Window,
		FIN:     o.Flags&capture.FIN != 0,
		SYN:     o.Flags&capture.SYN != 0,
		RST:     o.Flags&capture.RST != 0,
		ACK:     o.Flags&capture.ACK != 0,
		PSH:     o.Pushed,
		Options: o.Options,
	}
	err := tcp.SetNetworkLayerForChecksum(ip)
	if err != nil {
		return nil, err
	}
	const longestHeaders = 20 + 60
	if len(payload) <= math.MaxUint16-longestHeaders {
		return serialize(ip, tcp, gopacket.Payload(payload))
	}
	return oversized(ip, tcp, payload)
}

// oversized builds a segment that offload has made too long for IP's length field, which is then 0.
func oversized(ip ipHeader, tcp *layers.TCP, payload []byte) ([]byte, error) {
	headers, err := serialize(ip, tcp)
	if err != nil {
		return nil, err
	}
	lengthAt := ipv6LengthAt
	if ip.LayerType() == layers.LayerTypeIPv4 {
		lengthAt = ipv4LengthAt
	}
	binary.BigEndian.PutUint16(headers[lengthAt:], 0)
	return append(headers, payload...), nil
}

// unreachable builds the ICMP error that quotes the segment.
func (o *outline) unreachable() ([]byte, error) {
	quoted, err := o.segment(nil)
	if err != nil {
		return nil, err
	}
	from, to := o.Dst.Addr(), o.Src.Addr()
	if from.Is4() {
		icmp := &layers.ICMPv4{TypeCode: layers.CreateICMPv4TypeCode(layers.ICMPv4TypeDestinationUnreachable, layers.ICMPv4CodeHost)}
		return serialize(ipLayer(from, to, layers.IPProtocolICMPv4, 0), icmp, gopacket.Payload(quoted))
	}
	ip := ipLayer(from, to, layers.IPProtocolICMPv6, 0)
	icmp := &layers.ICMPv6{TypeCode: layers.CreateICMPv6TypeCode(layers.ICMPv6TypeDestinationUnreachable, layers.ICMPv6CodeAddressUnreachable)}
	err = icmp.SetNetworkLayerForChecksum(ip)
	if err != nil {
		return nil, err
	}
	unused := make(gopacket.Payload, int32Size)
	return serialize(ip, icmp, unused, gopacket.Payload(quoted))
}

type ipHeader interface {
	gopacket.NetworkLayer
	gopacket.SerializableLayer
}

func ipLayer(from, to netip.Addr, protocol layers.IPProtocol, id uint16) ipHeader {
	if from.Is4() && to.Is4() {
		return &layers.IPv4{Version: 4, Id: id, TTL: hopLimit, Protocol: protocol, SrcIP: from.AsSlice(), DstIP: to.AsSlice()}
	}
	src, dst := from.As16(), to.As16()
	return &layers.IPv6{Version: 6, HopLimit: hopLimit, NextHeader: protocol, SrcIP: src[:], DstIP: dst[:]}
}

func serialize(parts ...gopacket.SerializableLayer) ([]byte, error) {
	buffer := gopacket.NewSerializeBuffer()
	err := gopacket.SerializeLayers(buffer, gopacket.SerializeOptions{FixLengths: true, ComputeChecksums: true}, parts...)
	return buffer.Bytes(), err
}
