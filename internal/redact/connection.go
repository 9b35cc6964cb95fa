package redact

import (
	"bytes"

	"rmqsniff/capture"
	"rmqsniff/codec"
	"rmqsniff/reassembly"
)

// connection is a reassembly.Stream that notes what will stand in the place of a connection's bytes.
type connection struct {
	reader *reader
	tcp    *reassembly.Conn // nil before the first frame or event, and after the last

	// frames are RocketMQ's, in the stream inside TLS if there is one. outside is what else stays of the TCP stream.
	frames  [2]draft
	outside [2]patches
	// calls become the frames if the connection turns out to be RocketMQ's gRPC.
	calls        [2]draft
	skippedCalls int64
	// tls is nil unless a record has been decrypted.
	tls *[2]decrypted

	// starts are the first bytes of each side, if they may have been said to a proxy.
	starts   [2][]byte
	requests [2]openRequests
	// nextFrame is where the latest Remoting frame of each side ends.
	nextFrame [2]int64
	// hasFrames is set once Remoting or RocketMQ's gRPC has been found.
	hasFrames bool
}

// packet sees a payload before any frame that it completes.
func (c *connection) packet(side reassembly.Side, offset int64, payload []byte) {
	start := c.starts[side]
	continuesStart := offset == int64(len(start)) && offset < maxPreamble
	if continuesStart && (len(start) > 0 || mayBeginPreamble(payload[0])) {
		c.starts[side] = append(start, payload...)
	}
	c.keepUnfinishedHeader(side, offset, payload)
}

// keepUnfinishedHeader lets the length words stay of a frame whose header goes on after b. If the rest
// is not in the capture, a reader must still see a frame that was cut, and not bytes that are no frame.
// Almost any few bytes could begin a frame, so one must be due here, or b must show a header's start,
// or the frame must end within what the snap length took from this packet.
func (c *connection) keepUnfinishedHeader(side reassembly.Side, offset int64, b []byte) {
	known := c.frames[side].end
	isNew := known <= offset
	isTLS := c.tls != nil || c.tcp != nil && c.tcp.Protocol == reassembly.TLS
	if !isNew || len(b) == 0 || isTLS || c.reader.probe.Probe(b) != codec.Maybe {
		return
	}
	header := b[min(codec.PrefixSize, len(b)):]
	isDue := known > 0 && c.nextFrame[side] == offset
	isJSON := bytes.HasPrefix(header, []byte("{"))
	showsHeader := bytes.HasPrefix(header, []byte(`{"`)) || !isJSON && len(header) >= codec.BinaryFixedSize
	length, _ := codec.Sizes(b)
	endsInCutPart := len(header) > 0 && length <= len(b)+c.reader.current.Missing
	if !isDue && !showsHeader && !endsInCutPart {
		return
	}
	shown := codec.PrefixSize
	if isJSON {
		shown++
	}
	c.reader.drafts.put(&c.frames[side], offset, b[:min(shown, len(b))])
	c.nextFrame[side] = offset + int64(length)
}

// Frame implements reassembly.Stream.
func (c *connection) Frame(frame *reassembly.Frame) {
	r, side := c.reader, frame.Side
	c.hasFrames = true
	redacted, understood := r.frames.rewrite(frame.Data, &c.requests[side], &c.requests[side.Peer()])
	r.drafts.put(&c.frames[side], frame.Offset, redacted)
	if understood {
		r.result.Frames++
	}
	if !understood || r.frames.lostBody {
		r.result.Blanked.Frames++
	}
	length, _ := codec.Sizes(frame.Data)
	end := frame.Offset + int64(length)
	c.nextFrame[side] = end
	c.keepUnfinishedHeader(side, end, r.currentFrom(c, side, end))
}

// Acked implements reassembly.Stream.
func (*connection) Acked(reassembly.Side, int64, capture.Time) {}

// Event implements reassembly.Stream.
func (c *connection) Event(e reassembly.Event) {
	if e.Kind != reassembly.Ended {
		return
	}
	for side := range c.frames {
		c.frames[side].store(c.reader.redacted)
		c.calls[side].store(c.reader.redacted)
	}
	if c.hasFrames && c.tcp.Protocol == reassembly.HTTP2 {
		c.frames = c.calls
		c.reader.result.Blanked.Frames += c.skippedCalls
	}
	if !c.hasFrames {
		c.tls = nil // whatever it carried is written as blank TLS
		c.countBlanked()
	}
	for side := range reassembly.Side(2) {
		preambleSize := c.keepPreamble(side)
		if c.tls != nil {
			c.tls[side].preamble = preambleSize
			c.tls[side].finish(c.tcp, side, c.frames[side].patches)
		}
	}
	*c = connection{reader: c.reader, frames: c.frames, outside: c.outside, tls: c.tls, hasFrames: c.hasFrames}
}

func (c *connection) keepPreamble(side reassembly.Side) (size int64) {
	if len(c.starts[side]) == 0 || !c.tcp.Dialled {
		return 0
	}
	preamble := c.reader.frames.preamble(c.starts[side], side == c.tcp.Dialer, c.tcp.Target != "")
	c.outside[side].put(0, preamble, c.reader.redacted)
	return int64(len(preamble))
}

func (c *connection) countBlanked() {
	blanked := &c.reader.result.Blanked
	carriedData := c.tcp.Health(0).Bytes+c.tcp.Health(1).Bytes > 0
	switch {
	case c.tcp.Protocol == reassembly.TLS:
		blanked.TLSConnections++
	case carriedData && c.tcp.Protocol != reassembly.Replication:
		blanked.OtherConnections++
	}
}
