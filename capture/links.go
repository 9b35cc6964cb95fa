package capture

import (
	"encoding/binary"
	"fmt"

	"github.com/google/gopacket"
	"github.com/google/gopacket/layers"
)

// The LINKTYPE numbers that are understood.
const (
	linkNull     = 0
	linkEthernet = 1
	linkRawOld   = 12 // what some systems write for 101
	linkRaw      = 101
	linkLoop     = 108
	linkSLL      = 113
	linkIPv4     = 228
	linkIPv6     = 229
	linkSLL2     = 276
)

func knownLink(link uint16) bool {
	switch link {
	case linkNull, linkEthernet, linkRawOld, linkRaw, linkLoop, linkSLL, linkIPv4, linkIPv6, linkSLL2:
		return true
	}
	return false
}

func unknownLinkError(link uint16) error {
	return fmt.Errorf("link type %d is not supported; capture on an Ethernet, loopback or tunnel interface, or on \"any\"", link)
}

// fate is what became of a packet.
type fate uint8

const (
	isTCP fate = iota
	isUDP
	isOther
	isBroken
)

// maxTunnels is how many IP headers deep a segment may lie.
const maxTunnels = 8

// decoder strips a packet's headers. Its layers are reused from packet to packet.
type decoder struct {
	ethernet  layers.Ethernet
	vlan      layers.Dot1Q
	ip4       layers.IPv4
	ip6       layers.IPv6
	tcp       layers.TCP
	fragments defragmenter
	segment   *Segment
	depth     int
}

// decode fills in s from s.Packet, and counts what it was.
func (d *decoder) decode(s *Segment, stats *Stats) {
	d.segment, d.depth = s, 0
	stats.Packets++
	if !knownLink(s.Link) {
		stats.UnknownLink++
		return
	}
	if s.Missing = max(0, s.Length-int32(len(s.Data))); s.Missing > 0 {
		stats.Snaplen = max(stats.Snaplen, len(s.Data))
	}
	unused := d.fragments.unused
	switch d.link(s.Data) {
	case isTCP:
		stats.TCP++
	case isUDP:
		stats.UDP++
	case isBroken:
		stats.Undecodable++
	}
	stats.Fragments += d.fragments.unused - unused // each input has its own decoder
}

func (d *decoder) link(b []byte) fate {
	switch d.segment.Link {
	case linkEthernet:
		return d.ethernetFrame(b)
	case linkSLL:
		if len(b) < 16 {
			return isBroken
		}
		return d.network(etherType(b[14:]), b[16:])
	case linkSLL2:
		if len(b) < 20 {
			return isBroken
		}
		d.segment.Interface = int32(binary.BigEndian.Uint32(b[4:]))
		return d.network(etherType(b), b[20:])
	case linkNull, linkLoop: // the address family differs by system; the IP version does not
		return d.ip(skip(b, 4))
	}
	return d.ip(b)
}

func etherType(b []byte) layers.EthernetType { return layers.EthernetType(binary.BigEndian.Uint16(b)) }

func skip(b []byte, n int) []byte { return b[min(n, len(b)):] }

func (d *decoder) ethernetFrame(b []byte) fate {
	if d.ethernet.DecodeFromBytes(b, gopacket.NilDecodeFeedback) != nil {
		return isBroken
	}
	return d.network(d.ethernet.EthernetType, d.ethernet.Payload)
}

func (d *decoder) network(kind layers.EthernetType, b []byte) fate {
	const oldQinQ = 0x9100
	for kind == layers.EthernetTypeDot1Q || kind == layers.EthernetTypeQinQ || kind == oldQinQ {
		if len(b) < 4 || d.vlan.DecodeFromBytes(b, gopacket.NilDecodeFeedback) != nil {
			return isBroken
		}
		kind, b = d.vlan.Type, d.vlan.Payload
	}
	if kind != layers.EthernetTypeIPv4 && kind != layers.EthernetTypeIPv6 {
		return isOther
	}
	return d.ip(b)
}

// carried decodes what a GRE or Geneve tunnel says it carries.
func (d *decoder) carried(kind layers.EthernetType, b []byte) fate {
	if kind == layers.EthernetTypeTransparentEthernetBridging {
		return d.ethernetFrame(b)
	}
	return d.network(kind, b)
}

// udp looks inside VXLAN and Geneve.
func (d *decoder) udp(b []byte) fate {
	const vxlan, flannel, geneve = 4789, 8472, 6081
	if len(b) < 16 {
		return isUDP
	}
	switch port, tunnel := binary.BigEndian.Uint16(b[2:]), b[8:]; port {
	case vxlan, flannel:
		return d.ethernetFrame(tunnel[8:])
	case geneve:
		return d.carried(etherType(tunnel[2:]), skip(tunnel, 8+4*int(tunnel[0]&63)))
	}
	return isUDP
}

// gre looks inside GRE, and the three types of ERSPAN that travel in it.
func (d *decoder) gre(b []byte) fate {
	const hasChecksum, hasKey, hasSequence = 0x80, 0x20, 0x10
	const erspan2, erspan3 = 0x88be, 0x22eb
	if len(b) < 4 {
		return isBroken
	}
	inner := b[4:]
	for _, optional := range [...]byte{hasChecksum, hasKey, hasSequence} {
		if b[0]&optional != 0 {
			inner = skip(inner, 4)
		}
	}
	switch kind := etherType(b[2:]); {
	case kind == erspan2 && b[0]&hasSequence == 0: // type I has no header of its own
		return d.ethernetFrame(inner)
	case kind == erspan2:
		return d.ethernetFrame(skip(inner, 8))
	case kind == erspan3 && len(inner) >= 12:
		return d.ethernetFrame(skip(inner, 12+8*int(inner[11]&1)))
	default:
		return d.carried(kind, inner)
	}
}
