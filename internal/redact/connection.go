package redact

import (
	"bytes"

	"rmqsniff/capture"
	"rmqsniff/codec"
	"rmqsniff/internal/protocol/grpc/http2"
	"rmqsniff/reassembly"
)

// connection is a reassembly.Stream that notes what will stand in the place of a connection's bytes.
type connection struct {
	reader  *reader
	tcp     *reassembly.Conn // nil before the first frame or event, and after the last
	patches [2]patches
	// starts are the first bytes of each side, if they may have been said to a proxy, or may be HTTP/2.
	starts   [2][]byte
	remoting bool
}

// replace notes redacted bytes for a place in a side's stream.
func (c *connection) replace(side reassembly.Side, offset int64, redacted []byte) {
	place := reassembly.Range{Start: offset, End: offset + int64(len(redacted))}
	c.patches[side].add(patch{Range: place, position: c.reader.store(redacted)})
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
func (c *connection) keepUnfinishedHeader(side reassembly.Side, offset int64, b []byte) {
	known := c.patches[side]
	isNew := len(known) == 0 || known[len(known)-1].End <= offset
	if !isNew || len(b) == 0 || c.reader.probe.Probe(b) != codec.Maybe {
		return
	}
	shown := codec.PrefixSize
	if len(b) > shown && b[shown] == '{' {
		shown++
	}
	c.replace(side, offset, b[:min(shown, len(b))])
}

// Frame implements reassembly.Stream.
func (c *connection) Frame(frame *reassembly.Frame) {
	c.remoting = true
	redacted, understood := c.reader.frames.rewrite(frame.Data)
	c.replace(frame.Side, frame.Offset, redacted)
	if understood {
		c.reader.result.Frames++
	} else {
		c.reader.result.Damaged++
	}
	end := frame.Offset + int64(len(frame.Data))
	c.keepUnfinishedHeader(frame.Side, end, c.reader.currentFrom(c, frame.Side, end))
}

// Acked implements reassembly.Stream.
func (*connection) Acked(reassembly.Side, int64, capture.Time) {}

// Event implements reassembly.Stream.
func (c *connection) Event(e reassembly.Event) {
	if e.Kind != reassembly.Ended {
		return
	}
	for i, start := range c.starts {
		side := reassembly.Side(i)
		peer := c.tcp.Health(side.Peer())
		isUnheard := peer.Packets > 0 && peer.Bytes == 0
		switch {
		case len(start) == 0 || !c.tcp.Dialled:
		case isUnheard && bytes.HasPrefix(start, []byte(http2.Preface)):
			c.replace(side, 0, unheardCalls(start))
		default:
			c.replace(side, 0, c.reader.frames.preamble(start, side == c.tcp.Dialer))
		}
	}
	carriedData := c.tcp.Health(0).Bytes+c.tcp.Health(1).Bytes > 0
	if carriedData && !c.remoting {
		c.reader.result.OtherConnections++
	}
	c.starts = [2][]byte{}
	c.tcp = nil
}
