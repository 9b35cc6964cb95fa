package wiretest

import (
	"math"
	"net/netip"
	"slices"

	"rmqsniff/capture"
	"rmqsniff/codec"
)

// Conn is a TCP connection in a Capture.
type Conn struct{ Client, Server *End }

// End is one end of a Conn.
type End struct {
	Addr netip.AddrPort
	// Seq is the sequence number of the next new byte. Set it before the first packet, if at all.
	Seq uint32
	// Window is advertised in each packet.
	Window uint16
	// Silent stops this end from acknowledging what Send and Write deliver, until Ack.
	Silent bool

	capture *Capture
	peer    *End
	acked   uint32
}

// Join returns a connection and adds no packet, as if the handshake came before the capture.
// Addresses are as for netip.ParseAddrPort.
func (c *Capture) Join(client, server string) *Conn {
	conn := &Conn{Client: c.newEnd(client), Server: c.newEnd(server)}
	conn.Client.peer = conn.Server
	conn.Client.acked = conn.Server.Seq
	conn.Server.peer = conn.Client
	conn.Server.acked = conn.Client.Seq
	return conn
}

func (c *Capture) newEnd(addr string) *End {
	const scatter = 0x9e3779b1 // sets the first sequence numbers of all ends far apart
	c.sent++
	return &End{
		Addr:    netip.MustParseAddrPort(addr),
		Seq:     c.sent * scatter,
		Window:  math.MaxUint16,
		capture: c,
	}
}

// Dial returns a connection after its handshake.
func (c *Capture) Dial(client, server string) *Conn {
	conn := c.Join(client, server)
	conn.Syn()
	conn.Accept()
	return conn
}

// Syn adds the client's SYN, or a repetition of it. Accept, Server.Reset or Unreachable may answer it.
func (c *Conn) Syn() { c.syn().Send() }

func (c *Conn) syn() Segment {
	return Segment{from: c.Client, Seq: c.Client.Seq - 1, Flags: capture.SYN}
}

// Accept adds the rest of the handshake.
func (c *Conn) Accept() {
	c.Server.acked = c.Client.Seq
	Segment{from: c.Server, Seq: c.Server.Seq - 1, Flags: capture.SYN | capture.ACK}.Send()
	c.Client.Ack()
}

// Unreachable adds an ICMP "host unreachable" that quotes the SYN of an IPv4 connection.
func (c *Conn) Unreachable() {
	const destinationUnreachable, hostUnreachable = 3, 1
	const quotedSize = ipv4HeaderSize + 8
	header := []byte{destinationUnreachable, hostUnreachable, 0, 0, 0, 0, 0, 0}
	quoted := c.syn().packet()[ethernetHeaderSize:][:quotedSize]
	packet := IP(c.Server.Addr.Addr(), c.Client.Addr.Addr(), protoICMP, 0, slices.Concat(header, quoted))
	c.Client.capture.Add(packet)
}

// Close adds a FIN from the client, then one from the server.
func (c *Conn) Close() {
	c.Client.Fin()
	c.Server.Fin()
}

// Send is Write of the frames, back to back.
func (e *End) Send(frames ...codec.Draft) { e.Write(Encode(frames...)) }

// Write adds the segments that carry b, then the peer's acknowledgement.
func (e *End) Write(b []byte) {
	for chunk := range slices.Chunk(b, e.capture.MSS) {
		e.Hold(chunk).Send()
	}
	e.delivered()
}

// Lose is Write, except that the capture misses all but the acknowledgement.
func (e *End) Lose(b []byte) {
	e.Hold(b)
	e.delivered()
}

func (e *End) delivered() {
	if !e.peer.Silent {
		e.peer.Ack()
	}
}

// Hold gives b its place in the stream and adds no packet. The segment can then be
// sent late, more than once, in parts or never.
func (e *End) Hold(b []byte) Segment {
	s := Segment{from: e, Seq: e.Seq, Flags: capture.ACK, Payload: b}
	e.Seq += uint32(len(b))
	return s
}

// Ack acknowledges all that the peer has sent or holds.
func (e *End) Ack() { e.ackTo(e.peer.Seq) }

// ackTo acknowledges the peer's bytes before seq, as later packets of this end will.
func (e *End) ackTo(seq uint32) {
	e.acked = seq
	e.Hold(nil).Send()
}

// Advertise changes the window and says so. 0 closes it.
func (e *End) Advertise(window uint16) {
	e.Window = window
	e.ackTo(e.acked)
}

// Fin adds a FIN and the peer's acknowledgement.
func (e *End) Fin() {
	Segment{from: e, Seq: e.Seq, Flags: capture.FIN | capture.ACK}.Send()
	e.Seq++
	e.delivered()
}

// Reset adds a reset.
func (e *End) Reset() { Segment{from: e, Seq: e.Seq, Flags: capture.RST | capture.ACK}.Send() }

// Segment is some bytes of a stream, ready to be sent.
type Segment struct {
	Seq     uint32
	Flags   capture.Flags
	Payload []byte

	from *End
}

// Slice returns the part of s between two offsets in its payload.
func (s Segment) Slice(from, to int) Segment {
	s.Seq += uint32(from)
	s.Payload = s.Payload[from:to]
	return s
}

// Split divides s into segments of that size.
func (s Segment) Split(size int) (parts []Segment) {
	for at := 0; at < len(s.Payload); at += size {
		parts = append(parts, s.Slice(at, min(at+size, len(s.Payload))))
	}
	return parts
}

// Send adds s as one packet, which nothing acknowledges. A second call is a retransmission.
func (s Segment) Send() { s.from.capture.Add(s.packet()) }

// SendCut is Send, with only the first n bytes of the payload captured.
func (s Segment) SendCut(n int) {
	s.Send()
	packets := s.from.capture.Packets
	p := &packets[len(packets)-1]
	p.Data = p.Data[:len(p.Data)-len(s.Payload)+n]
}
