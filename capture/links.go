package capture

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/google/gopacket"
	"github.com/google/gopacket/layers"

	"rmqsniff/internal/prose"
)

// The LINKTYPE numbers that are understood.
const (
	linkNull       = 0
	linkEthernet   = 1
	linkRawOld     = 12 // what some systems write for linkRaw
	linkRaw        = 101
	linkLoop       = 108
	linkSLL        = 113
	linkPKTAPApple = 149 // what macOS writes for linkPKTAP
	linkIPv4       = 228
	linkIPv6       = 229
	linkNFLOG      = 239
	linkPKTAP      = 258
	linkSLL2       = 276
)

func knownLink(link uint16) bool {
	switch link {
	case linkNull, linkEthernet, linkRawOld, linkRaw, linkLoop, linkSLL, linkPKTAPApple, linkIPv4, linkIPv6, linkNFLOG, linkPKTAP, linkSLL2:
		return true
	}
	return false
}

func unknownLinkError(link uint16) error {
	return prose.Errorf("link type %s is not supported; capture on an Ethernet, loopback or tunnel interface, or on \"any\"", link)
}

// content is what a packet turned out to hold.
type content uint8

const (
	isTCP content = iota
	isUDP
	isOther
	isBroken
)

// decoder strips a packet's headers. Its layers are reused from packet to packet.
type decoder struct {
	ethernet  layers.Ethernet
	vlan      layers.Dot1Q
	ip4       layers.IPv4
	ip6       layers.IPv6
	tcp       layers.TCP
	fragments defragmenter

	// These belong to the packet that is being decoded.
	segment *Segment
	stats   *Stats
	depth   int // how many IP headers and MPLS stacks have been entered
	// tcpHeader is that of the latest segment.
	tcpHeader []byte
}

// decode fills in s from s.Packet, and counts what it was.
func (d *decoder) decode(s *Segment, stats *Stats) {
	d.segment = s
	d.stats = stats
	d.depth = 0
	stats.Packets++
	if !knownLink(s.Link) {
		stats.UnknownLink++
		stats.UnknownLinkType = s.Link
		return
	}
	s.Missing = max(0, s.Length-int32(len(s.Data)))
	isCutHere := s.Missing > 0
	if isCutHere {
		stats.Snaplen = max(stats.Snaplen, len(s.Data))
	}

	unusedBefore := d.fragments.unused
	switch d.link(s.Link, s.Data) {
	case isTCP:
		stats.TCP++
		if s.Missing > 0 && !isCutHere && len(s.Fragments) == 0 {
			stats.CutEarlier++
		}
	case isUDP:
		stats.UDP++
	case isBroken:
		stats.Undecodable++
	}
	// Each input has its own decoder, so only the change is added.
	stats.Fragments += d.fragments.unused - unusedBefore
}

func (d *decoder) link(link uint16, b []byte) content {
	const (
		sllSize, sllTypeAt    = 16, 14
		sll2Size, sll2IndexAt = 20, 4
		familySize            = 4
	)
	switch link {
	case linkEthernet:
		return d.ethernetFrame(b)
	case linkSLL:
		if len(b) < sllSize {
			return isBroken
		}
		return d.cooked(etherType(b[sllTypeAt:]), b[sllSize:])
	case linkSLL2:
		if len(b) < sll2Size {
			return isBroken
		}
		d.segment.Interface = int32(binary.BigEndian.Uint32(b[sll2IndexAt:]))
		return d.cooked(etherType(b), b[sll2Size:])
	case linkNull, linkLoop:
		// The address family's number differs by system, but the IP version does not.
		return d.ip(skip(b, familySize))
	case linkNFLOG:
		return d.nflog(b)
	case linkPKTAP, linkPKTAPApple:
		return d.pktap(b)
	}
	return d.ip(b)
}

func etherType(b []byte) layers.EthernetType { return layers.EthernetType(binary.BigEndian.Uint16(b)) }

// skip returns b without its first n bytes, or nothing if it is shorter.
func skip(b []byte, n int) []byte { return b[min(n, len(b)):] }

// nflog finds the packet among the attributes of a netfilter log message.
func (d *decoder) nflog(b []byte) content {
	const messageHeader, attributeHeader, payloadAttribute = 4, 4, 9
	const flagBits = 0xc0 // in the high byte of a type
	b = skip(b, messageHeader)
	for len(b) >= attributeHeader {
		// Attributes have the byte order of the capturing host. Their types are below 256.
		size, kind := int(binary.LittleEndian.Uint16(b)), b[2]
		isBigEndian := b[2]&^flagBits == 0
		if isBigEndian {
			size, kind = int(binary.BigEndian.Uint16(b)), b[3]
		}
		if size < attributeHeader {
			return isBroken
		}
		if kind == payloadAttribute {
			return d.ip(b[attributeHeader:min(size, len(b))])
		}
		b = skip(b, padded(size))
	}
	return isBroken
}

// padded rounds a size up to a multiple of 4.
func padded(size int) int { return (size + 3) &^ 3 }

// pktap strips the header that macOS puts before the packets of "-i any".
func (d *decoder) pktap(b []byte) content {
	const linkAt, fixedSize = 8, 12
	if len(b) < fixedSize {
		return isBroken
	}
	size := binary.LittleEndian.Uint32(b)
	inner := binary.LittleEndian.Uint16(b[linkAt:])
	if size < fixedSize || size > uint32(len(b)) || inner == linkPKTAP || inner == linkPKTAPApple {
		return isBroken
	}
	if !knownLink(inner) {
		d.stats.UnknownLink++
		d.stats.UnknownLinkType = inner
		return isOther
	}
	return d.link(inner, b[size:])
}

// cooked decodes what follows the header of "-i any". On some kernels that header
// names the protocol inside a VLAN tag, although the tag is still there.
func (d *decoder) cooked(kind layers.EthernetType, b []byte) content {
	if len(b) > tagSize && isIP(kind) && !d.isWholeDatagram(b) {
		inner := etherType(b[2:])
		if isVLAN(inner) || inner == kind && hasIPVersion(kind, b[tagSize:]) {
			return d.network(layers.EthernetTypeDot1Q, b)
		}
	}
	return d.network(kind, b)
}

func (d *decoder) ethernetFrame(b []byte) content {
	err := d.ethernet.DecodeFromBytes(b, gopacket.NilDecodeFeedback)
	if err != nil {
		return isBroken
	}
	return d.network(d.ethernet.EthernetType, d.ethernet.Payload)
}

const (
	etherTypeOldQinQ layers.EthernetType = 0x9100
	etherTypeVNTag   layers.EthernetType = 0x8926

	// A tag's size is counted from after its own EtherType, and includes the next one.
	tagSize   = 4
	vnTagSize = 6
)

func isVLAN(kind layers.EthernetType) bool {
	return kind == layers.EthernetTypeDot1Q || kind == layers.EthernetTypeQinQ || kind == etherTypeOldQinQ
}

func isIP(kind layers.EthernetType) bool {
	return kind == layers.EthernetTypeIPv4 || kind == layers.EthernetTypeIPv6
}

// network decodes the bytes that an EtherType announces.
func (d *decoder) network(kind layers.EthernetType, b []byte) content {
	for !isIP(kind) {
		switch {
		case isVLAN(kind):
			if len(b) < tagSize || d.vlan.DecodeFromBytes(b, gopacket.NilDecodeFeedback) != nil {
				return isBroken
			}
			kind = d.vlan.Type
			b = d.vlan.Payload
		case kind == etherTypeVNTag:
			if len(b) < vnTagSize {
				return isBroken
			}
			kind = etherType(b[vnTagSize-2:])
			b = b[vnTagSize:]
		case kind == layers.EthernetTypeMPLSUnicast || kind == layers.EthernetTypeMPLSMulticast:
			return d.mpls(b)
		default:
			d.reportUnread(kind)
			return isOther
		}
	}
	return d.ip(b)
}

// housekeepingEtherTypes are common on any network, and never carry TCP.
var housekeepingEtherTypes = []layers.EthernetType{
	layers.EthernetTypeARP,
	layers.EthernetTypeCiscoDiscovery,
	layers.EthernetTypeEthernetCTP,
	layers.EthernetTypeLinkLayerDiscovery,
	layers.EthernetTypeEAPOL,
	0x0842, // wake-on-LAN
	0x8035, // reverse ARP
	0x8808, // flow control
	0x8809, // link aggregation
	0x8863, // PPPoE discovery
	0x8899, // Realtek loop detection
	0x88e1, // HomePlug
	0x88f7, // precision time
	0x8902, // connectivity checks
	0x893a, // IEEE 1905
}

// reportUnread warns, once for each kind, of packets that may hide the traffic that is sought.
func (d *decoder) reportUnread(kind layers.EthernetType) {
	const firstEtherType, mostWarnings = 0x0600, 4 // smaller numbers are lengths
	reported := d.stats.unreadEtherTypes
	if kind < firstEtherType || slices.Contains(housekeepingEtherTypes, kind) {
		return
	}
	if len(reported) == mostWarnings || slices.Contains(reported, uint16(kind)) {
		return
	}
	d.stats.unreadEtherTypes = append(reported, uint16(kind))
	d.stats.warn("packets of EtherType %s are not decoded; if they carry RocketMQ's traffic, capture on the client's or the broker's host", fmt.Sprintf("0x%04x", uint16(kind)))
}
