package reassembly

import "rmqsniff/codec"

// search looks for the start of a frame in buf and data. It returns the bytes to
// be fed again under the mode that it leaves.
func (d *direction) search(data []byte) []byte {
	if d.conn.Protocol == Undecided {
		d.guess(data)
	}
	if len(d.buf) == 0 {
		at, found := d.find(data, false)
		d.skip(at)
		if found {
			d.align()
			return data[at:]
		}
		d.buf = d.conn.assembler.buffers.extend(nil, data[at:], 0)
		return nil
	}
	if d.buf = d.conn.assembler.buffers.extend(d.buf, data, d.wanted); len(d.buf) >= d.wanted {
		d.searchBuffer(len(data), false)
	}
	return nil
}

// rewind starts the first search again from further back, when a retransmission
// brings the start of the frame inside which the stream was joined.
func (d *direction) rewind(offset int64) {
	d.dropBuffer()
	d.next, d.unreported[Joined] = min(d.next, offset), 0
}

// settle decides about the bytes in buf, as no more will follow them.
func (d *direction) settle() {
	if d.mode == opening && len(d.buf) > 0 && len(d.buf) < codec.PrefixSize && d.buf[0] <= 1 { // a first frame's length word
		d.mode, d.frameOffset = aligned, d.next-int64(len(d.buf))
	}
	for len(d.buf) > 0 && (d.mode == searching || d.mode == opening) {
		d.mode = searching
		d.searchBuffer(0, true)
	}
}

// searchBuffer searches buf, whose last fresh bytes are one segment.
func (d *direction) searchBuffer(fresh int, last bool) {
	b := d.buf
	at, found := d.find(b, last)
	if d.strict && at == len(b) && fresh > 0 {
		at, found = d.find(b[len(b)-fresh:], last)
		at += len(b) - fresh
	}
	if d.skip(at); at > 0 {
		d.frameStart = d.clock
	}
	switch {
	case found:
		d.align()
		d.refeed(at)
	case at == len(b):
		d.dropBuffer()
	default:
		d.buf = b[:copy(b, b[at:])]
	}
}

// refeed empties buf, and feeds its bytes from at onwards under the present mode.
func (d *direction) refeed(at int) {
	b := d.buf
	d.buf, d.wanted = nil, 0
	if d.mode == aligned { // the first frame keeps the time at which it began
		d.feed(d.cut(b[at:]))
	} else {
		d.feed(b[at:])
	}
	d.conn.assembler.buffers.release(b)
}

func (d *direction) align() {
	d.mode = aligned
	if skipped := d.unreported[Joined]; d.conn.Protocol == Remoting && skipped > 0 {
		d.unreported[Joined] = 0
		d.report(Joined, skipped)
	}
}

// find returns the first place in b at which a frame begins, or if found is false,
// at which one still may. b ends where a segment does; last says that nothing follows it.
func (d *direction) find(b []byte, last bool) (at int, found bool) {
	a := d.conn.assembler
	for ; at < len(b) && (at == 0 || !d.strict); at++ {
		if at+codec.PrefixSize <= len(b) && (b[at+4] > byte(codec.Binary) || b[at+5] > 4) {
			continue // the encoding and the header length's high byte rule out nearly every place
		}
		switch a.probe.Probe(b[at:]) {
		case codec.Maybe:
			if !last {
				d.wanted = patience(b[at:])
				return at, false
			}
		case codec.Yes:
			length := a.probe.Length
			if at+length > len(b) && length <= a.config.MaxFrame && !last {
				d.wanted = length
				return at, false
			}
			// A body can hold anything, frames too. Real ones go on to the segment's end.
			end := followFrames(b, at)
			if end >= len(b) {
				return at, true
			}
			at = end - 1
		}
	}
	return len(b), false
}

// patience returns how long an unfinished header has to grow before it is probed
// again, so that a long one in small segments is not scanned for each of them.
func patience(b []byte) int {
	const short = 4096
	if len(b) < short {
		return 0
	}
	_, headerEnd := codec.Sizes(b)
	return min(headerEnd, len(b)+len(b)/8)
}

// followFrames goes from length word to length word, and returns where that fails, or passes the end.
func followFrames(b []byte, at int) int {
	for at < len(b) && codec.Plausible(b[at:]) {
		if len(b)-at < codec.PrefixSize {
			return len(b)
		}
		length, _ := codec.Sizes(b[at:])
		at += length
	}
	return at
}
