package reassembly

import (
	"encoding/binary"

	"rmqsniff/capture"
	"rmqsniff/codec"
)

// mode is what a direction knows about the next byte of its stream.
type mode uint8

const (
	searching  mode = iota // nothing
	opening                // it is the connection's first
	aligned                // it continues the frame in buf, or begins one
	discarding             // it belongs to a frame that cannot be completed
	opaque                 // the stream is not Remoting
)

// maxTrusted is the largest length that is believed of a frame above the size
// limit. A larger one is more likely corrupt, so the next frame is searched for.
const maxTrusted = 256 << 20

// framer is the state of cutting one direction into frames.
type framer struct {
	mode mode
	// strict limits the search to the starts of segments, in a stream that looks
	// like another protocol: whatever that carries is not a frame of ours.
	strict bool
	joined bool // a frame has been found, or searched for after a gap
	buf    []byte
	wanted int // while searching: buf is not worth looking at before it is this long
	// The frame in buf:
	frameOffset, frameEnd int64
	frameStart            capture.Time
	frameRetransmissions  int32
	// unreported is damage, by Kind, from before the connection showed itself to be Remoting.
	unreported [Malformed + 1]int64
	cutBefore  int64 // all that the snap length took in that time
}

// feed takes the bytes that end at d.next.
func (d *direction) feed(data []byte) {
	for len(data) > 0 {
		if len(d.buf) == 0 && d.mode != discarding {
			d.frameStart, d.frameRetransmissions = d.clock, d.Retransmissions
		}
		switch d.mode {
		case aligned:
			data = d.cut(data)
		case searching:
			data = d.search(data)
		case opening:
			data = d.open(data)
		case discarding:
			if d.next < d.frameEnd {
				return
			}
			data = data[int64(len(data))-(d.next-d.frameEnd):]
			d.emitIncomplete()
			d.mode = aligned
		case opaque:
			return
		}
	}
}

// cut takes bytes up to the end of a frame, and returns the rest.
func (d *direction) cut(data []byte) []byte {
	limit := d.conn.assembler.config.MaxFrame
	d.frameOffset = d.next - int64(len(data)+len(d.buf))
	if len(d.buf) == 0 && len(data) >= codec.PrefixSize && codec.Plausible(data) {
		if length, _ := codec.Sizes(data); length <= min(len(data), limit) {
			d.emitFrame(data[:length])
			return data[length:]
		}
	}
	data = d.fill(data, codec.PrefixSize)
	if !codec.Plausible(d.buf) {
		d.derail()
		return data
	}
	if len(d.buf) < codec.PrefixSize {
		return nil
	}
	length, headerEnd := codec.Sizes(d.buf)
	if length <= limit {
		if data = d.fill(data, length); len(d.buf) == length {
			d.emitFrame(d.buf)
			d.dropBuffer()
		}
		return data
	}
	if data = d.fill(data, headerEnd); len(d.buf) < headerEnd {
		return nil
	}
	if a := d.conn.assembler; a.probe.Decode(d.buf) != nil {
		d.derail()
	} else if a.stats.FrameLimit++; length <= maxTrusted && length > headerEnd {
		d.discardFrame()
	} else {
		d.emitIncomplete()
		d.mode, d.lostAt = searching, d.clock
	}
	return data
}

// fill moves bytes to buf until it has size, and returns the rest.
func (d *direction) fill(data []byte, size int) []byte {
	n := min(len(data), max(0, size-len(d.buf)))
	d.buf = d.conn.assembler.buffers.extend(d.buf, data[:n], size)
	return data[n:]
}

func (d *direction) dropBuffer() {
	d.conn.assembler.buffers.release(d.buf)
	d.buf, d.wanted = nil, 0
}

// derail handles bytes that are no frame where one had to begin.
func (d *direction) derail() {
	d.mode, d.lostAt, d.joined = searching, d.clock, true
	if d.conn.Protocol == Remoting {
		d.report(Malformed, 0)
	} else {
		d.strict = true
		d.conn.identify(Other, d, d.clock)
	}
}

// done returns the first offset that a frame may yet be made from.
func (d *direction) done() int64 {
	switch {
	case d.early:
		return -maxLeap
	case d.mode == discarding && len(d.buf) > 0:
		return d.frameOffset
	}
	return d.next - int64(len(d.buf))
}

func (d *direction) insideFrame() bool { return d.mode == discarding || len(d.buf) > 0 }

// discardFrame gives up on completing the frame in buf, whose length is known.
func (d *direction) discardFrame() {
	d.mode, d.frameEnd = discarding, d.frameOffset+4+int64(binary.BigEndian.Uint32(d.buf))
}

// lose passes over bytes that are not in the capture.
func (d *direction) lose(kind Kind, size int64) {
	d.settle()
	if d.mode == aligned && len(d.buf) >= 4 {
		d.discardFrame()
	}
	spoilsOne := d.mode == discarding && d.next+size <= d.frameEnd && d.hasHeader()
	if d.mode != opaque && (kind == Gap || !spoilsOne) {
		d.report(kind, size)
	}
	if kind == Gap {
		d.LostBytes += size
	} else if d.conn.Protocol == Remoting {
		d.conn.assembler.stats.CutBytes += size
	} else {
		d.cutBefore += size
	}
	if !spoilsOne {
		d.lostAt = d.clock
	}
	d.next, d.joined = d.next+size, true
	switch {
	case d.mode == opaque, d.mode == discarding && d.next < d.frameEnd:
	case d.mode == discarding && d.next == d.frameEnd:
		d.emitIncomplete()
		d.mode = aligned
	default:
		d.emitIncomplete()
		d.mode = searching
	}
}

// finishFrame reports the unfinished frame of a stream that has ended.
func (d *direction) finishFrame(at capture.Time) {
	if d.settle(); d.insideFrame() {
		d.emitIncomplete()
		d.mode, d.lostAt = searching, max(d.lostAt, at)
	}
}

// abandonFrame frees the memory of an unfinished frame. Its header is reported at once.
func (d *direction) abandonFrame() {
	if d.settle(); d.mode == aligned && len(d.buf) >= 4 {
		d.discardFrame()
	}
	if d.mode == discarding && len(d.buf) > 0 {
		d.emitIncomplete()
	}
}

func (d *direction) hasHeader() bool {
	if len(d.buf) < codec.PrefixSize {
		return false
	}
	_, headerEnd := codec.Sizes(d.buf)
	return len(d.buf) >= headerEnd
}

// emitIncomplete passes on the start of a frame in buf, if its header survived.
func (d *direction) emitIncomplete() {
	a := d.conn.assembler
	if d.hasHeader() && a.probe.Decode(d.buf) == nil {
		a.stats.Incomplete++
		d.emitFrame(d.buf)
	} else if len(d.buf) > 0 {
		d.lostAt = d.clock
		d.skip(len(d.buf))
	}
	d.dropBuffer()
}

func (d *direction) emitFrame(data []byte) {
	c := d.conn
	a := c.assembler
	if c.Protocol != Remoting {
		if a.probe.Decode(data) != nil {
			d.report(Malformed, int64(len(data)))
			return
		}
		c.prove()
	}
	d.joined = true
	a.frame = Frame{data, d.side, d.frameOffset, d.frameStart, d.clock, d.frameRetransmissions}
	c.stream.Frame(&a.frame)
}

// prove notes that the connection speaks Remoting, so that its earlier damage matters.
func (c *Conn) prove() {
	if c.Protocol = Remoting; c.closedAt == 0 {
		c.moveTo(&c.assembler.proven)
	}
	c.consumer()
	for side := range c.directions {
		d := &c.directions[side]
		d.strict = false
		c.assembler.stats.CutBytes += d.cutBefore
		for kind, size := range d.unreported {
			if size > 0 && (Kind(kind) != Joined || d.mode != searching) {
				d.unreported[kind] = 0
				d.report(Kind(kind), size)
			}
		}
	}
}

// report emits damage, or keeps it until it is known to matter.
func (d *direction) report(kind Kind, size int64) {
	c := d.conn
	stats := &c.assembler.stats
	switch {
	case c.Protocol != Remoting:
		d.unreported[kind] += size
		return
	case kind == Gap:
		stats.Gaps, stats.LostBytes = stats.Gaps+1, stats.LostBytes+size
	case kind == Joined && size <= 1: // the byte of a keep-alive probe
		return
	case kind == Joined:
		stats.SkippedBytes += size
	}
	c.emit(Event{Kind: kind, Side: d.side, Time: d.clock, Offset: d.next, Size: size})
}

// skip counts captured bytes that belong to no frame that can be shown.
func (d *direction) skip(size int) {
	if !d.joined {
		d.unreported[Joined] += int64(size)
	} else if d.conn.Protocol == Remoting {
		d.conn.assembler.stats.SkippedBytes += int64(size)
	}
}
