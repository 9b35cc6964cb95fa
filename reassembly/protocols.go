package reassembly

import (
	"bytes"
	"encoding/binary"
	"net/netip"
	"strings"

	"rmqsniff/capture"
	"rmqsniff/codec"
)

const (
	proxyV1    = "PROXY "
	proxyV2    = "\r\n\r\n\x00\r\nQUIT\n"
	maxProxyV1 = 107
)

// openings are how other protocols begin.
var openings = []struct {
	prefix   string
	protocol Protocol
}{
	{"\x16\x03", TLS}, {"\x15\x03\x03", TLS}, {"PRI * HT", HTTP2}, {"HTTP/1.", HTTP}, {"GET /", HTTP}, {"POST /", HTTP}, {"HEAD /", HTTP},
	{"PUT /", HTTP}, {"DELETE /", HTTP}, {"OPTIONS ", HTTP}, {"PATCH /", HTTP}, {"CONNECT ", HTTP},
}

// open decides what a stream is from its first bytes.
func (d *direction) open(data []byte) []byte {
	c := d.conn
	d.buf = c.assembler.buffers.extend(d.buf, data, 0)
	b := d.buf
	if size, whole := c.proxyHeader(b); size > 0 {
		if whole {
			d.refeed(size)
		}
		return nil
	}
	protocol, possible := opens(b)
	switch {
	case protocol != Undecided:
	case len(b) < codec.PrefixSize && (possible || codec.Plausible(b)):
		return nil
	case c.Dialer == d.side && (isReplicaOffset(b) || bytes.HasPrefix(b, []byte{0, 0, 0, 1})): // the second is controller mode's
		protocol = Replication
	default:
		d.mode = aligned
		d.refeed(0)
		return nil
	}
	d.dropBuffer()
	if d.mode = opaque; c.Protocol != Remoting {
		d.peer().dropBuffer()
		d.peer().mode = opaque
		c.identify(protocol, d, d.clock)
	}
	return nil
}

// opens names the protocol that b begins. possible says that more bytes might.
func opens(b []byte) (protocol Protocol, possible bool) {
	for _, o := range openings {
		if matched, partial := begins(b, o.prefix); matched {
			return o.protocol, true
		} else if partial {
			possible = true
		}
	}
	return Undecided, possible
}

func begins(b []byte, prefix string) (matched, partial bool) {
	n := min(len(b), len(prefix))
	same := string(b[:n]) == prefix[:n]
	return same && n == len(prefix), same && n < len(prefix)
}

// guess names the protocol of a stream joined late, from a segment's first bytes.
// Unlike a connection's opening these could be a message's, so a frame still overrules it.
func (d *direction) guess(segment []byte) {
	protocol, _ := opens(segment)
	switch {
	case len(segment) < codec.PrefixSize:
		return
	case protocol == TLS && segment[2] > 3:
		return
	case bytes.HasPrefix(segment, []byte("\x17\x03\x03")) && segment[3] <= 0x41: // a record holds at most 16 KiB and its tag
		protocol = TLS
	case len(d.buf) == 0 && !codec.Plausible(segment) && (isReplicaOffset(segment) && d.next == 16 || isReplicaTransfer(segment)):
		protocol = Replication
	case protocol == Undecided:
		return
	}
	d.strict, d.peer().strict = true, true
	d.conn.identify(protocol, d, d.clock)
}

// isReplicaOffset recognises what a slave sends: its commit log's length, and nothing else.
func isReplicaOffset(b []byte) bool {
	return len(b) == 8 && b[0] == 0 && b[1] == 0 && !codec.Plausible(b)
}

// isReplicaTransfer recognises what a master sends: an offset, a size, and that much of its log.
func isReplicaTransfer(b []byte) bool {
	return len(b) >= 12 && b[0] == 0 && b[1] == 0 && int64(binary.BigEndian.Uint32(b[8:])) == int64(len(b)-12)
}

func (c *Conn) identify(protocol Protocol, d *direction, at capture.Time) {
	if c.Protocol == Undecided {
		c.Protocol = protocol
		c.emit(Event{Kind: Foreign, Side: d.side, Time: at, Size: d.high})
	}
}

// proxyHeader reads the header that a load balancer puts before a client's bytes.
// size is 0 if b does not begin with one.
func (c *Conn) proxyHeader(b []byte) (size int, whole bool) {
	v1, partial1 := begins(b, proxyV1)
	v2, partial2 := begins(b, proxyV2)
	switch {
	case partial1 || partial2 || v2 && len(b) < 16:
		return 1, false
	case v1:
		line, _, ended := bytes.Cut(b[:min(len(b), maxProxyV1)], []byte("\r\n"))
		if !ended && len(b) >= maxProxyV1 {
			return 0, false
		}
		if words := strings.Fields(string(line)); ended && len(words) == 6 {
			if client, ok := codec.ParseAddress(words[2] + ":" + words[4]); ok {
				c.ProxyClient = client
			}
		}
		return len(line) + 2, ended
	case v2:
		size = 16 + int(binary.BigEndian.Uint16(b[14:]))
		width := map[byte]int{1: 4, 2: 16}[b[13]>>4]
		if len(b) >= size && width > 0 && size >= 16+2*width+4 {
			addr, _ := netip.AddrFromSlice(b[16 : 16+width])
			c.ProxyClient = netip.AddrPortFrom(addr, binary.BigEndian.Uint16(b[16+2*width:]))
		}
		return size, len(b) >= size
	}
	return 0, false
}
