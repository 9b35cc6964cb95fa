package wiretest

import (
	"encoding/binary"
	"net/netip"
	"slices"
)

const (
	linkEthernet = 1

	etherIPv4 = 0x0800
	etherARP  = 0x0806
	etherIPv6 = 0x86dd

	protoICMP = 1
	protoTCP  = 6
)

const (
	ethernetHeaderSize = 14
	ipv4HeaderSize     = 20
	tcpHeaderSize      = 20
	hopLimit           = 64
)

var be = binary.BigEndian

func ethernet(etherType uint16, payload []byte) []byte {
	header := []byte{
		2, 0, 0, 0, 0, 2, // destination
		2, 0, 0, 0, 0, 1, // source
	}
	header = be.AppendUint16(header, etherType)
	return slices.Concat(header, payload)
}

// IP returns an Ethernet packet that holds an IPv4 or IPv6 datagram, with no checksum.
// id is the IPv4 identification.
func IP(src, dst netip.Addr, protocol byte, id uint16, payload []byte) []byte {
	if src.Is6() {
		header := []byte{0x60, 0, 0, 0} // version, traffic class and flow label
		header = be.AppendUint16(header, uint16(len(payload)))
		header = append(header, protocol, hopLimit)
		return ethernet(etherIPv6, slices.Concat(header, src.AsSlice(), dst.AsSlice(), payload))
	}
	header := []byte{0x45, 0} // version, header size and type of service
	header = be.AppendUint16(header, uint16(ipv4HeaderSize+len(payload)))
	header = be.AppendUint16(header, id)
	header = be.AppendUint16(header, 0) // not a fragment
	header = append(header, hopLimit, protocol)
	header = be.AppendUint16(header, 0) // checksum
	return ethernet(etherIPv4, slices.Concat(header, src.AsSlice(), dst.AsSlice(), payload))
}

// packet returns a new transmission of the segment.
func (s Segment) packet() []byte {
	from, to := s.from, s.from.peer
	from.capture.sent++
	serial := from.capture.sent

	var options []byte
	if from.Addr.Addr().Is6() { // with no identification, only a timestamp tells a retransmission from a copy
		options = timestampOption(serial)
	}
	headerWords := byte(tcpHeaderSize+len(options)) / 4

	header := be.AppendUint16(nil, from.Addr.Port())
	header = be.AppendUint16(header, to.Addr.Port())
	header = be.AppendUint32(header, s.Seq)
	header = be.AppendUint32(header, from.acked)
	header = append(header, headerWords<<4, byte(s.Flags))
	header = be.AppendUint16(header, from.Window)
	header = be.AppendUint32(header, 0) // checksum and urgent pointer
	return IP(from.Addr.Addr(), to.Addr.Addr(), protoTCP, uint16(serial), slices.Concat(header, options, s.Payload))
}

func timestampOption(stamp uint32) []byte {
	const padding, kind, size = 1, 8, 10
	option := []byte{padding, padding, kind, size}
	option = be.AppendUint32(option, stamp)
	return be.AppendUint32(option, 0) // the echo of the peer's
}
