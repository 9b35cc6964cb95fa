package reassembly

import (
	"encoding/binary"

	"rmqsniff/capture"
	"rmqsniff/codec"
)

// mode is what a framer knows about the next byte of its stream.
type mode uint8

const (
	searching  mode = iota // nothing
	aligned                // it continues the frame in buf, or begins one
	discarding             // it belongs to a frame that cannot be completed
	stopped                // the stream is not Remoting
)

const (
	// lengthWordSize is the size of the word that begins a frame, and counts all after it.
	lengthWordSize = 4
	// maxTrusted is the largest length that is believed of a frame above the size
	// limit. A larger one is more likely corrupt, so the next frame is searched for.
	maxTrusted = 256 << 20
)

// framer cuts what one side sends into Remoting frames.
type framer struct {
	layer *layer
	side  Side
	mode  mode
	// strict limits the search to the starts of segments, in a stream that looks
	// like another protocol: whatever that carries is not a frame of ours.
	strict bool
	joined bool // a frame has been found, or searched for after a gap

	// These describe the latest chunk.
	next    int64 // the offset at which it ends
	clock   capture.Time
	wireEnd int64
	latest  source

	buf []byte
	// wanted is how long buf has to be before it is worth another look, or 0.
	// While aligned, it is the frame's length.
	wanted int
	// These describe the frame that is being read.
	frameOffset int64
	frameEnd    int64 // while discarding
	first       source
	previous    frameEnds

	// unreported is damage, by Kind, from before the stream showed itself to be Remoting.
	unreported [Malformed + 1]int64
	cutBefore  int64 // all that the snap length took in that time
}

// source is the packet, or under TLS the record, that brought some bytes.
type source struct {
	time            capture.Time
	wire            int64
	retransmissions int32
}

func (f *framer) assembler() *Assembler { return f.layer.conn.assembler }

// take reads the side's next bytes.
func (f *framer) take(chunk *Chunk) {
	f.next = chunk.Offset + int64(len(chunk.Data))
	f.clock = chunk.Time
	f.wireEnd = chunk.Wire.End
	f.latest = source{time: chunk.Start, wire: chunk.Wire.Start, retransmissions: chunk.Retransmissions}
	f.feed(chunk.Data)
}

// feed reads the bytes that end at f.next.
func (f *framer) feed(data []byte) {
	for len(data) > 0 && f.mode != stopped {
		if len(f.buf) == 0 && f.mode != discarding {
			f.first = f.latest
		}
		switch f.mode {
		case aligned:
			data = f.cut(data)
		case searching:
			data = f.search(data)
		case discarding:
			data = f.discard(data)
		}
	}
}

// cut takes bytes up to the end of a frame, and returns the rest.
func (f *framer) cut(data []byte) []byte {
	if f.wanted > 0 {
		return f.complete(data)
	}
	limit := f.assembler().config.MaxFrame
	f.frameOffset = f.next - int64(len(data)+len(f.buf))
	if len(f.buf) == 0 && len(data) >= codec.PrefixSize && codec.Plausible(data) {
		length, _ := codec.Sizes(data)
		if length <= min(len(data), limit) { // the usual case, which copies nothing
			f.emitFrame(data[:length])
			return data[length:]
		}
		if length <= limit && !cannotBeginFrame(data) {
			f.wanted = length
			return f.complete(data)
		}
	}

	data = f.fill(data, codec.PrefixSize)
	if !codec.Plausible(f.buf) || cannotBeginFrame(f.buf) && f.followsOverlongFrame(f.buf) {
		f.loseAlignment(data)
		return data
	}
	if len(f.buf) < codec.PrefixSize {
		return nil
	}
	length, _ := codec.Sizes(f.buf)
	if length > limit {
		return f.cutOversized(data)
	}
	f.wanted = length
	return f.complete(data)
}

// complete takes bytes up to the end of a frame whose length has been checked, and returns the rest.
func (f *framer) complete(data []byte) []byte {
	data = f.fill(data, f.wanted)
	if len(f.buf) == f.wanted {
		f.emitFrame(f.buf)
		f.dropBuffer()
	}
	return data
}

// cutOversized takes the header of a frame that is too large to keep, and returns the rest.
func (f *framer) cutOversized(data []byte) []byte {
	length, headerEnd := codec.Sizes(f.buf)
	data = f.fill(data, headerEnd)
	if len(f.buf) < headerEnd {
		return nil
	}
	if !f.decodes(f.buf) {
		f.loseAlignment(data)
		return data
	}
	f.assembler().stats.FrameLimit++
	if length <= maxTrusted && length > headerEnd {
		f.startDiscarding()
		return data
	}
	f.emitIncomplete()
	f.mode = searching
	f.noteLoss()
	return data
}

// startDiscarding gives up on completing the frame in buf, whose length is known.
func (f *framer) startDiscarding() {
	f.mode = discarding
	f.frameEnd = f.frameOffset + lengthWordSize + int64(binary.BigEndian.Uint32(f.buf))
}

// discard passes over bytes up to the end of the frame, and returns the rest.
func (f *framer) discard(data []byte) []byte {
	beyond := f.next - f.frameEnd
	if beyond < 0 {
		return nil
	}
	f.emitIncomplete()
	f.mode = aligned
	return data[max(int64(len(data))-beyond, 0):]
}

// fill moves bytes to buf until it has size, and returns the rest.
func (f *framer) fill(data []byte, size int) []byte {
	n := min(len(data), max(0, size-len(f.buf)))
	f.keep(data[:n], size)
	return data[n:]
}

// keep appends data to buf, which will come to hold expected bytes, if that is not 0.
func (f *framer) keep(data []byte, expected int) {
	if len(f.buf)+len(data) <= cap(f.buf) {
		f.buf = append(f.buf, data...)
		return
	}
	a := f.assembler()
	f.buf = a.buffers.extend(f.buf, data, expected)
	a.noteBuffer(f)
}

func (f *framer) dropBuffer() {
	f.assembler().buffers.release(f.buf)
	f.buf = nil
	f.wanted = 0
}

// stop ends the reading of a stream that is not Remoting.
func (f *framer) stop() {
	f.dropBuffer()
	f.mode = stopped
}

// unfinished returns the TCP offset of the bytes in buf, if there are any.
func (f *framer) unfinished() (offset int64, ok bool) {
	switch {
	case len(f.buf) == 0:
		return 0, false
	case f.layer.encrypted:
		return f.first.wire, true
	case f.mode == discarding:
		return f.frameOffset, true
	}
	return f.next - int64(len(f.buf)), true
}

// hasHeader reports whether buf holds all of a frame's header.
func (f *framer) hasHeader() bool {
	if len(f.buf) < codec.PrefixSize {
		return false
	}
	_, headerEnd := codec.Sizes(f.buf)
	return len(f.buf) >= headerEnd
}

func (f *framer) decodes(frame []byte) bool { return f.assembler().probe.Decode(frame) == nil }

// emitFrame passes on a frame, or the start of one that includes its header.
func (f *framer) emitFrame(data []byte) {
	if !f.layer.isRemoting {
		if !f.decodes(data) {
			f.report(Malformed, int64(len(data)))
			return
		}
		f.layer.claimForRemoting(f.clock)
	}
	f.joined = true
	f.previous = endsOf(data)
	frame := &f.assembler().frame
	frame.Data = data
	frame.Side = f.side
	frame.Offset = f.frameOffset
	frame.Start = min(f.first.time, f.clock)
	frame.Time = f.clock
	frame.Retransmissions = f.first.retransmissions
	frame.Encrypted = f.layer.encrypted
	if frame.Encrypted {
		frame.Wire = Range{Start: f.first.wire, End: f.wireEnd}
	} else {
		length, _ := codec.Sizes(data)
		frame.Wire = Range{Start: f.frameOffset, End: f.frameOffset + int64(length)}
	}
	f.layer.conn.stream.Frame(frame)
}
