package capture

import (
	"encoding/binary"
	"net/netip"

	"github.com/google/gopacket"
	"github.com/google/gopacket/layers"
)

// datagram is an IP packet's header and what it carries.
type datagram struct {
	src, dst netip.Addr
	protocol layers.IPProtocol
	payload  []byte
	id       uint32
	offset   int  // of a fragment
	more     bool // fragments follow
}

func (d *decoder) ip(b []byte) fate {
	g, ok := d.datagram(b)
	if d.depth++; !ok || d.depth > maxTunnels {
		return isBroken
	}
	if g.more || g.offset > 0 {
		if g.payload = d.fragments.add(&g, d.segment); g.payload == nil {
			return isOther
		}
	}
	switch g.protocol {
	case layers.IPProtocolTCP:
		return d.tcpSegment(&g)
	case layers.IPProtocolUDP:
		return d.udp(g.payload)
	case layers.IPProtocolGRE:
		return d.gre(g.payload)
	case layers.IPProtocolIPv4, layers.IPProtocolIPv6:
		return d.ip(g.payload)
	case layers.IPProtocolICMPv4, layers.IPProtocolICMPv6:
		d.icmp(&g)
	}
	return isOther
}

func (d *decoder) datagram(b []byte) (g datagram, ok bool) {
	switch {
	case len(b) >= 20 && b[0]>>4 == 4:
		header, length := int(b[0]&15)*4, int(binary.BigEndian.Uint16(b[2:]))
		// Only the header is handed over: gopacket cuts an offloaded packet's payload at 64 KiB.
		if len(b) < header || d.ip4.DecodeFromBytes(b[:header], gopacket.NilDecodeFeedback) != nil {
			return g, false
		}
		return datagram{
			src: netip.AddrFrom4([4]byte(d.ip4.SrcIP)), dst: netip.AddrFrom4([4]byte(d.ip4.DstIP)),
			protocol: d.ip4.Protocol, payload: d.trim(b, length)[header:],
			id: uint32(d.ip4.Id), offset: int(d.ip4.FragOffset) * 8, more: d.ip4.Flags&layers.IPv4MoreFragments != 0,
		}, true
	case len(b) >= 40 && b[0]>>4 == 6:
		// This fails on a length of 0 and on a hop-by-hop header, with the fields set all the same.
		_ = d.ip6.DecodeFromBytes(b[:40], gopacket.NilDecodeFeedback)
		g = datagram{src: netip.AddrFrom16([16]byte(d.ip6.SrcIP)), dst: netip.AddrFrom16([16]byte(d.ip6.DstIP)),
			protocol: d.ip6.NextHeader, payload: d.trim(b[40:], int(d.ip6.Length))}
		ok = g.skipExtensions()
	}
	return g, ok
}

// trim removes link padding after length bytes, or notes how many are missing.
// Offload writes a length of 0, and then the capture's own lengths hold.
func (d *decoder) trim(b []byte, length int) []byte {
	if length == 0 {
		return b
	}
	d.segment.Missing = int32(max(0, length-len(b)))
	return b[:min(length, len(b))]
}

func (g *datagram) skipExtensions() bool {
	for {
		b, size := g.payload, 8
		switch g.protocol {
		case layers.IPProtocolIPv6HopByHop, layers.IPProtocolIPv6Routing, layers.IPProtocolIPv6Destination:
			if len(b) >= size {
				size += 8 * int(b[1])
			}
		case layers.IPProtocolIPv6Fragment:
			if len(b) >= size {
				g.offset, g.more, g.id = int(binary.BigEndian.Uint16(b[2:])&^7), b[3]&1 != 0, binary.BigEndian.Uint32(b[4:])
			}
		default:
			return true
		}
		if len(b) < size {
			return false
		}
		if g.protocol, g.payload = layers.IPProtocol(b[0]), b[size:]; g.offset > 0 {
			return true
		}
	}
}

func (d *decoder) tcpSegment(g *datagram) fate {
	s, t := d.segment, &d.tcp
	// An option that is cut or wrong leaves the fixed fields good.
	if t.DecodeFromBytes(g.payload, gopacket.NilDecodeFeedback) != nil && (len(g.payload) < 20 || t.DataOffset < 5) {
		return isBroken
	}
	if s.Missing -= int32(max(0, int(t.DataOffset)*4-len(g.payload))); s.Missing < 0 {
		return isBroken
	}
	s.Src, s.Dst = netip.AddrPortFrom(g.src, uint16(t.SrcPort)), netip.AddrPortFrom(g.dst, uint16(t.DstPort))
	s.Payload, s.Seq, s.Ack, s.Window, s.ID = t.Payload, t.Seq, t.Ack, t.Window, uint16(g.id)
	s.Flags = Flags(g.payload[13]) & (FIN | SYN | RST | ACK)
	for i := range t.Options {
		if o := &t.Options[i]; o.OptionType == layers.TCPOptionKindTimestamps && len(o.OptionData) == 8 {
			s.Stamp = binary.BigEndian.Uint32(o.OptionData)
		}
	}
	return isTCP
}

// icmp turns "destination unreachable" into the segment that could not be delivered.
func (d *decoder) icmp(g *datagram) {
	b := g.payload
	if len(b) < 8 {
		return
	}
	unreachable := b[0] == layers.ICMPv4TypeDestinationUnreachable && b[1] != layers.ICMPv4CodeFragmentationNeeded
	if g.protocol == layers.IPProtocolICMPv6 {
		unreachable = b[0] == layers.ICMPv6TypeDestinationUnreachable
	}
	if quoted, ok := d.datagram(b[8:]); unreachable && ok && quoted.protocol == layers.IPProtocolTCP && len(quoted.payload) >= 8 {
		s, tcp := d.segment, quoted.payload
		s.Src, s.Dst = netip.AddrPortFrom(quoted.src, binary.BigEndian.Uint16(tcp)), netip.AddrPortFrom(quoted.dst, binary.BigEndian.Uint16(tcp[2:]))
		s.Seq, s.Flags, s.Missing = binary.BigEndian.Uint32(tcp[4:]), Unreachable, 0
	}
}
