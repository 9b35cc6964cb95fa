package capture_test

import (
	"bytes"
	"encoding/hex"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"rmqsniff/capture"
	"rmqsniff/internal/testkit/wiretest"
)

var families = map[string][2]string{"IPv4": {wiretest.Client, wiretest.Broker}, "IPv6": {"[fd00::1]:40000", "[fd00::21]:10911"}}

// datagram returns an IP packet with one TCP segment.
func datagram(src, dst string, payload []byte) []byte {
	c := wiretest.New()
	c.Join(src, dst).Client.Hold(payload).Send()
	return c.Packets[0].Data[14:]
}

func unhex(s string) []byte {
	b, err := hex.DecodeString(strings.ReplaceAll(s, " ", ""))
	if err != nil {
		panic(err)
	}
	return b
}

func isIPv6(ip []byte) bool { return ip[0]>>4 == 6 }

// header returns a wrapper that puts hex before a datagram, with its EtherType in place of TTTT.
func header(hex string) func([]byte) []byte {
	return func(ip []byte) []byte {
		etherType := "0800"
		if isIPv6(ip) {
			etherType = "86dd"
		}
		return append(unhex(strings.ReplaceAll(hex, "TTTT", etherType)), ip...)
	}
}

func tunnel(protocol byte, hex string) func([]byte) []byte {
	return func(ip []byte) []byte {
		return wiretest.IP(netip.MustParseAddr("192.0.2.1"), netip.MustParseAddr("192.0.2.2"), protocol, 0, header(hex)(ip))
	}
}

type encapsulation struct {
	link uint16
	wrap func(ip []byte) []byte
}

func (e encapsulation) packet(ip []byte) capture.Packet {
	data := e.wrap(ip)
	return capture.Packet{Data: data, Length: int32(len(data)), Link: e.link}
}

const (
	macs  = " 020000000002 020000000001 "
	inner = macs + "TTTT"
)

var rawIP = encapsulation{101, header("")}

var encapsulations = map[string]encapsulation{
	"Ethernet":           {1, header(inner)},
	"Ethernet padding":   {1, func(ip []byte) []byte { return append(header(inner)(ip), 0, 0, 0, 0) }},
	"three VLAN tags":    {1, header(macs + "9100 0001 88a8 0002 8100 0003 TTTT")},
	"Linux cooked":       {113, header("0000 0001 0006 0200000000010000 TTTT")},
	"Linux cooked v2":    {276, header("TTTT 0000 00000002 0001 00 06 0200000000010000")},
	"BSD null":           {0, header("02000000")},
	"BSD loop":           {108, header("00000002")},
	"raw IP":             rawIP,
	"VXLAN":              {1, tunnel(17, "c350 12b5 0000 0000 08000000 00000100"+inner)},
	"VXLAN on 8472":      {1, tunnel(17, "c350 2118 0000 0000 08000000 00000100"+inner)},
	"Geneve":             {1, tunnel(17, "c350 17c1 0000 0000 0100 6558 00000100 01028000"+inner)},
	"GRE":                {1, tunnel(47, "0000 TTTT")},
	"GRE with options":   {1, tunnel(47, "b000 6558 00000000 00000007 00000001"+inner)},
	"ERSPAN I":           {1, tunnel(47, "0000 88be"+inner)},
	"ERSPAN II":          {1, tunnel(47, "1000 88be 00000001 10000001 00000000"+inner)},
	"ERSPAN III":         {1, tunnel(47, "1000 22eb 00000001 20000001 00000000 00000001 0000000000000000"+inner)},
	"VXLAN on any port":  {1, tunnel(17, "c350 1a80 0000 0000 08000000 00000100"+inner)},
	"VXLAN with a VLAN":  {1, tunnel(17, "c350 1a80 0000 0000 88000001 00000100"+macs+"8100 0002 TTTT")},
	"MPLS":               {1, header(macs + "8847 00010040 00020140")},
	"MPLS pseudowire":    {1, header(macs + "8847 00020140 00000001" + inner)},
	"MPLS with Ethernet": {1, header(macs + "8847 00020140 4e0000000002 020000000001 TTTT")},
	"MPLS in UDP":        {1, tunnel(17, "c350 19eb 0000 0000 00020140")},
	"VN-Tag":             {1, header(macs + "8926 80010002 8100 0003 TTTT")},
	"VLAN left by any":   {276, header("TTTT 0000 00000002 0001 00 06 0200000000010000 0018 TTTT")},
	"VLAN like IPv4":     {113, header("0000 0001 0006 0200000000010000 TTTT 4501 TTTT")},
	"two VLANs left":     {113, header("0000 0001 0006 0200000000010000 TTTT 0018 8100 0019 TTTT")},
	"NFLOG":              {239, header("0200002a 0800 0100 08000300 0500 0a00 00000000 ffff 0900")},
	"big-endian NFLOG":   {239, header("0200002a 0008 0001 08000300 ffff 0009")},
	"PKTAP":              {258, header("10000000 01000000 01000000 656e3000" + inner)},
	"PKTAP of loopback":  {149, header("10000000 01000000 00000000 6c6f3000 02000000")},
	"IP in IP":           {1, tunnel(4, "")},
}

func readPackets(t *testing.T, packets ...capture.Packet) result {
	t.Helper()
	return read(t, input(pcapFile(le, true, 0, packets...)))
}

func expectSegment(t *testing.T, s capture.Segment, ends [2]string, payload []byte, missing int32) {
	t.Helper()
	if s.Src.String() != ends[0] || s.Dst.String() != ends[1] || !bytes.Equal(s.Payload, payload) || s.Missing != missing {
		t.Errorf("got %v > %v with %d bytes and %d missing; want %v with %d and %d", s.Src, s.Dst, len(s.Payload), s.Missing, ends, len(payload), missing)
	}
}

func TestSegmentIsFoundUnderEveryLinkAndTunnel(t *testing.T) {
	payload := []byte("the payload")
	for name, e := range encapsulations {
		for family, ends := range families {
			t.Run(name+" "+family, func(t *testing.T) {
				whole := e.packet(datagram(ends[0], ends[1], payload))
				start := bytes.Index(whole.Data, payload)
				var packets []capture.Packet
				for size := range len(whole.Data) + 1 {
					p := whole
					p.Data = p.Data[:size]
					packets = append(packets, p)
				}
				// Whatever the snap length, a segment accounts for all its bytes.
				for size, s := range readPackets(t, packets...).segments {
					if kept := min(max(size-start, 0), len(payload)); s.IsTCP() || size >= start {
						expectSegment(t, s, ends, payload[:kept], int32(len(payload)-kept))
					}
				}
			})
		}
	}
}

func TestPacketThatAMirrorCutIsCounted(t *testing.T) {
	payload := []byte("the payload")
	for name, e := range encapsulations {
		for family, ends := range families {
			if name == "Ethernet padding" || strings.HasPrefix(name, "VLAN l") || name == "two VLANs left" {
				continue // these are told apart from their payload by its length
			}
			t.Run(name+" "+family, func(t *testing.T) {
				ip := datagram(ends[0], ends[1], payload)
				snapped := e.packet(ip)
				snapped.Data = snapped.Data[:len(snapped.Data)-1]
				r := readPackets(t, e.packet(ip[:len(ip)-4]), e.packet(ip), snapped)
				expectSegment(t, r.segments[0], ends, payload[:len(payload)-4], 4)
				if r.stats.CutEarlier != 1 {
					t.Errorf("counted %d", r.stats.CutEarlier)
				}
			})
		}
	}
}

func TestOffloadedPacketTakesItsLengthFromTheCapture(t *testing.T) {
	for family, ends := range families {
		t.Run(family, func(t *testing.T) {
			payload := bytes.Repeat([]byte("big "), 25_000)
			ip, lengthAt := datagram(ends[0], ends[1], payload), 2
			if isIPv6(ip) {
				ip, lengthAt = slices.Insert(ip, 40, unhex("06 00 c2 04 000186c8")...), 4 // a jumbogram's hop-by-hop header
				ip[6] = 0
			}
			be.PutUint16(ip[lengthAt:], 0)
			whole := rawIP.packet(ip)
			cut := whole
			cut.Data = cut.Data[:len(cut.Data)-1000]
			r := readPackets(t, whole, cut)
			expectSegment(t, r.segments[0], ends, payload, 0)
			expectSegment(t, r.segments[1], ends, payload[:len(payload)-1000], 1000)
			if r.stats.Snaplen != len(cut.Data) {
				t.Errorf("got the snap length %d", r.stats.Snaplen)
			}
		})
	}
}

// fragments divides a datagram's payload into parts of that size.
func fragments(ip []byte, size int, id uint16) (packets []capture.Packet) {
	headerSize := 20
	if isIPv6(ip) {
		headerSize = 40
	}
	for payload, at := ip[headerSize:], 0; at < len(payload); at += size {
		head, part, more := bytes.Clone(ip[:headerSize]), payload[at:min(at+size, len(payload))], 0
		if at+size < len(payload) {
			more = 1
		}
		if isIPv6(ip) {
			be.PutUint16(head[4:], uint16(8+len(part)))
			head[6] = 44
			head = be.AppendUint32(be.AppendUint16(append(head, 6, 0), uint16(at|more)), uint32(id))
		} else {
			copy(head[2:], be.AppendUint16(be.AppendUint16(be.AppendUint16(nil, uint16(20+len(part))), id), uint16(more<<13|at/8)))
		}
		packets = append(packets, rawIP.packet(append(head, part...)))
	}
	return packets
}

func TestFragmentsAreJoinedInAnyOrder(t *testing.T) {
	payload := bytes.Repeat([]byte("0123456789"), 20)
	for family, ends := range families {
		t.Run(family, func(t *testing.T) {
			f := fragments(datagram(ends[0], ends[1], payload), 80, 1)
			lonely := fragments(datagram(ends[0], ends[1], payload), 80, 2)[0]
			r := readPackets(t, f[2], f[0], lonely, f[0], f[1])
			expectSegment(t, r.segments[4], ends, payload, 0)
			if len(r.segments[4].Fragments) != 2 || r.stats.TCP != 1 || r.stats.Fragments != 1 {
				t.Errorf("got %d earlier fragments and %+v", len(r.segments[4].Fragments), r.stats)
			}
		})
	}
}

func TestWaitingFragmentsAreGivenUpAtTheirLimits(t *testing.T) {
	ip := datagram(wiretest.Client, wiretest.Broker, make([]byte, 60_000))
	halves := fragments(ip, 40_000, 0)
	late, crowded := slices.Clone(halves), slices.Clone(halves[:1])
	late[1].Time = 6e9
	for id := range uint16(110) {
		crowded = append(crowded, fragments(ip, 40_000, id+1)[0])
	}
	for name, packets := range map[string][]capture.Packet{"age": late, "bytes": append(crowded, halves[1]), "count": fragments(ip, 200, 0)} {
		if r := readPackets(t, packets...); r.stats.TCP != 0 || r.stats.Fragments != int64(len(packets)) {
			t.Errorf("%s: got %+v", name, r.stats)
		}
	}
}

func TestTunnelsNestOnlySoDeep(t *testing.T) {
	ip := datagram(wiretest.Client, wiretest.Broker, nil)
	var packets []capture.Packet
	for range 9 {
		packets = append(packets, rawIP.packet(ip))
		ip = tunnel(4, "")(ip)[14:]
	}
	if s := readPackets(t, packets...).stats; s.TCP != 8 || s.Undecodable != 1 {
		t.Errorf("got %+v", s)
	}
}

func TestICMPErrorBecomesTheSegmentItQuotes(t *testing.T) {
	c := wiretest.New()
	k := c.Join(wiretest.Client, wiretest.Broker)
	k.Syn()
	k.Unreachable()
	got := read(t, c.Input()).segments
	if expectSegment(t, got[1], families["IPv4"], nil, 0); got[1].Flags != capture.Unreachable || got[1].Seq != got[0].Seq {
		t.Errorf("got %+v", got[1])
	}
}

func TestDatagramThatResemblesALeftoverTagIsReadAsItIs(t *testing.T) {
	payload := make([]byte, 0x0800-40) // the total length reads as the EtherType of IPv4
	ip := datagram(wiretest.Client, wiretest.Broker, payload)
	ip[4] = 0x45 // and the identification as the start of a header
	r := readPackets(t, encapsulations["Linux cooked v2"].packet(ip))
	expectSegment(t, r.segments[0], families["IPv4"], payload, 0)
}

func TestEtherTypeThatIsNotReadIsNamedOnce(t *testing.T) {
	macsec := encapsulation{1, header(macs + "88e5")}.packet(make([]byte, 40))
	arp := encapsulation{1, header(macs + "0806")}.packet(make([]byte, 28))
	readPackets(t, arp, macsec, macsec).expectWarning(t, "EtherType 0x88e5")
}

func TestTCPHeaderIsFoundAlsoInFragments(t *testing.T) {
	ends := families["IPv6"]
	ip := datagram(ends[0], ends[1], make([]byte, 100))
	want := ip[40:72]
	for _, packets := range [][]capture.Packet{{rawIP.packet(ip)}, fragments(ip, 80, 1)} {
		got := readPackets(t, packets...).segments[len(packets)-1].TCPHeader()
		if !bytes.Equal(got, want) {
			t.Errorf("got %x, want %x", got, want)
		}
	}
}
