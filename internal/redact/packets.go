package redact

import (
	"encoding/binary"
	"math"
	"net/netip"

	"github.com/google/gopacket"
	"github.com/google/gopacket/layers"

	"rmqsniff/capture"
)

const (
	linkRawIP = 101
	hopLimit  = 64
	// protocolForTests is an IP protocol number that RFC 3692 sets aside.
	protocolForTests = 253
	// The places of the length in the two IP headers.
	ipv4LengthAt, ipv6LengthAt = 2, 4
)

// build returns the packet. payload has the size that it had on the wire. The packet's data is in the buffer.
func (o *outline) build(buffer gopacket.SerializeBuffer, payload []byte) (capture.Packet, error) {
	var data []byte
	var err error
	switch {
	case !o.Src.IsValid():
		data, err = serialize(buffer, ipLayer(netip.IPv4Unspecified(), netip.IPv4Unspecified(), protocolForTests, 0), gopacket.Payload(payload))
	case o.Flags&capture.Unreachable != 0:
		data, err = o.unreachable(buffer)
	default:
		data, err = o.segment(buffer, payload)
	}
	if err != nil {
		return capture.Packet{}, err
	}
	return capture.Packet{Time: o.Time, Moved: o.Moved, Repair: o.Repair, Data: data[:len(data)-o.Missing], Length: int32(len(data)), Link: linkRawIP}, nil
}

func (o *outline) segment(buffer gopacket.SerializeBuffer, payload []byte) ([]byte, error) {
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
		return serialize(buffer, ip, tcp, gopacket.Payload(payload))
	}
	return oversized(buffer, ip, tcp, payload)
}

// oversized builds a segment that offload has made too long for IP's length field, which is then 0.
func oversized(buffer gopacket.SerializeBuffer, ip ipHeader, tcp *layers.TCP, payload []byte) ([]byte, error) {
	headers, err := serialize(buffer, ip, tcp)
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
func (o *outline) unreachable(buffer gopacket.SerializeBuffer) ([]byte, error) {
	quoted, err := o.segment(gopacket.NewSerializeBuffer(), nil)
	if err != nil {
		return nil, err
	}
	from, to := o.Dst.Addr(), o.Src.Addr()
	if from.Is4() {
		icmp := &layers.ICMPv4{TypeCode: layers.CreateICMPv4TypeCode(layers.ICMPv4TypeDestinationUnreachable, layers.ICMPv4CodeHost)}
		return serialize(buffer, ipLayer(from, to, layers.IPProtocolICMPv4, 0), icmp, gopacket.Payload(quoted))
	}
	ip := ipLayer(from, to, layers.IPProtocolICMPv6, 0)
	icmp := &layers.ICMPv6{TypeCode: layers.CreateICMPv6TypeCode(layers.ICMPv6TypeDestinationUnreachable, layers.ICMPv6CodeAddressUnreachable)}
	err = icmp.SetNetworkLayerForChecksum(ip)
	if err != nil {
		return nil, err
	}
	unused := make(gopacket.Payload, int32Size)
	return serialize(buffer, ip, icmp, unused, gopacket.Payload(quoted))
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

func serialize(buffer gopacket.SerializeBuffer, parts ...gopacket.SerializableLayer) ([]byte, error) {
	err := gopacket.SerializeLayers(buffer, gopacket.SerializeOptions{FixLengths: true, ComputeChecksums: true}, parts...)
	return buffer.Bytes(), err
}
