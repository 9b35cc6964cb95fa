// Package bytestream reads Remoting frames that come without packets, as a debugger or a test writes them.
// It puts them into the packets of one made-up connection, so that they take the same way as any capture.
package bytestream

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"net"

	"github.com/google/gopacket"
	"github.com/google/gopacket/layers"

	"rmqsniff/capture"
	"rmqsniff/codec"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/protocol/remoting"
	"rmqsniff/internal/record"
)

const (
	// segmentSize leaves room for the headers in an IP packet.
	segmentSize = 60_000
	// lookahead is above the largest header that is taken for one.
	lookahead = 512 << 10
	// maxAwaited bounds the table of the server's own requests.
	maxAwaited = 1 << 16
)

var errNoFrame = prose.Errorf("it does not begin with a Remoting frame; give a capture without --bytes, and turn hex into bytes with xxd -r -p")

// end is one end of the connection. Its address is from a range that is kept for examples.
type end struct {
	ip   net.IP
	port layers.TCPPort
	seq  uint32
}

// converter is an io.Reader of a pcap file.
type converter struct {
	in     *bufio.Reader
	out    bytes.Buffer
	writer *capture.Writer

	client, server end
	// sender is the end that has sent the latest frame, or nil. left is what is still to come of that frame.
	sender *end
	left   int
	// awaited has the opaques of the server's own requests, whose responses come from the client.
	awaited map[int32]bool
	command codec.Command
	err     error
}

// AsCapture returns a capture of the frames. Its packets have the time 0, which stands for none.
func AsCapture(frames io.Reader) io.Reader {
	c := &converter{
		in:      bufio.NewReaderSize(frames, lookahead),
		client:  end{ip: net.IPv4(192, 0, 2, 1), port: 49152},
		server:  end{ip: net.IPv4(192, 0, 2, 2), port: 10911},
		awaited: map[int32]bool{},
	}
	c.writer = capture.NewWriter(&c.out, capture.Pcap)
	return c
}

func (c *converter) Read(b []byte) (int, error) {
	for c.out.Len() == 0 && c.err == nil {
		c.err = cmp.Or(c.step(), c.writer.Flush())
	}
	switch {
	case c.out.Len() > 0:
		return c.out.Read(b)
	case errors.Is(c.err, io.EOF):
		return 0, io.EOF
	}
	return 0, c.err
}

// step writes one more packet of the input.
func (c *converter) step() error {
	if c.left == 0 {
		err := c.beginFrame()
		if err != nil {
			return err
		}
	}
	payload, readErr := c.in.Peek(min(c.left, segmentSize))
	if len(payload) == 0 {
		return readErr
	}
	c.left -= len(payload)
	err := c.send(c.sender, layers.TCP{ACK: true, PSH: true}, payload)
	_, _ = c.in.Discard(len(payload)) // they are buffered
	return err
}

// beginFrame finds out who sends what comes next, and how much that is. Bytes that are
// no frame go on in the same direction, where they are reported as any damage is.
func (c *converter) beginFrame() error {
	isFrame, err := c.probe()
	isFirst := c.sender == nil
	switch {
	case c.in.Buffered() == 0:
		return err
	case !isFrame && isFirst:
		return errNoFrame
	case !isFrame:
		c.left = c.damageSize()
		return nil
	}
	c.left = c.command.Length
	c.sender = c.senderOf(&c.command)
	if !isFirst {
		return nil
	}
	return errors.Join(
		c.send(&c.client, layers.TCP{SYN: true}, nil),
		c.send(&c.server, layers.TCP{SYN: true, ACK: true}, nil),
		c.send(&c.client, layers.TCP{ACK: true}, nil))
}

// probe reads as much as it takes to tell whether a frame comes next.
func (c *converter) probe() (isFrame bool, err error) {
	for {
		verdict := c.command.Probe(c.buffered())
		if verdict != codec.Maybe || err != nil {
			return verdict == codec.Yes, err
		}
		_, err = c.in.Peek(c.in.Buffered() + 1)
	}
}

func (c *converter) buffered() []byte {
	b, _ := c.in.Peek(c.in.Buffered()) // this cannot fail
	return b
}

// damageSize returns how many bytes come before the next that may begin a frame.
func (c *converter) damageSize() int {
	b := c.buffered()
	size := 1
	for size < len(b) && c.command.Probe(b[size:]) == codec.No {
		size++
	}
	return size
}

func (c *converter) senderOf(frame *codec.Command) *end {
	if frame.IsResponse() && c.awaited[frame.Opaque] {
		delete(c.awaited, frame.Opaque)
		return &c.client
	}
	if frame.IsResponse() {
		return &c.server
	}
	if remoting.LookupOp(frame.Code).Sender != record.ServerEnd {
		delete(c.awaited, frame.Opaque)
		return &c.client
	}
	if frame.Flag&codec.FlagOneway == 0 && len(c.awaited) < maxAwaited {
		c.awaited[frame.Opaque] = true
	}
	return &c.server
}

// send writes a packet. tcp has only its flags.
func (c *converter) send(from *end, tcp layers.TCP, payload []byte) error {
	const window, hops = 0xffff, 64
	to := &c.server
	if from == to {
		to = &c.client
	}
	ip := layers.IPv4{Version: 4, TTL: hops, Protocol: layers.IPProtocolTCP, SrcIP: from.ip, DstIP: to.ip}
	tcp.SrcPort, tcp.DstPort = from.port, to.port
	tcp.Seq, tcp.Ack = from.seq, to.seq
	tcp.Window = window
	from.seq += uint32(len(payload))
	if tcp.SYN {
		from.seq++
	}

	packet := gopacket.NewSerializeBuffer()
	err := gopacket.SerializeLayers(packet, gopacket.SerializeOptions{FixLengths: true}, &ip, &tcp, gopacket.Payload(payload))
	if err != nil {
		return err
	}
	return c.writer.Write(&capture.Packet{Data: packet.Bytes(), Length: int32(len(packet.Bytes())), Link: uint16(layers.LinkTypeRaw)})
}
