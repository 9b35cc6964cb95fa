package reassembly

import (
	"bytes"

	"rmqsniff/codec"
)

// opening is a side whose first bytes have not yet shown what it speaks.
type opening struct {
	// first is the bytes that are waiting for more, in a lent buffer, with the place
	// and the times of the first of them.
	first    Chunk
	preamble preamble
}

// open takes a side's first bytes. It passes over what is said to a proxy, and holds the
// rest back until there is enough to tell the protocol by.
func (l *layer) open(chunk *Chunk) {
	if l.ignores(chunk.Side) && l.offered {
		return
	}
	buffers := &l.conn.assembler.buffers
	state := opening{}
	if l.openings[chunk.Side] != nil {
		state = *l.openings[chunk.Side]
		l.openings[chunk.Side] = nil
	}
	b := chunk.Data
	waiting := len(state.first.Data)
	if waiting > 0 {
		b = buffers.extend(state.first.Data, chunk.Data, 0)
		defer buffers.release(b)
	}

	skipped, complete := state.preamble.skip(b, l.conn, chunk.Side)
	// earlier and latest are what follows the preamble, of the bytes that waited and of this chunk.
	earlier := state.first
	earlier.Data = b[:waiting]
	earlier.trim(min(skipped, waiting))
	latest := *chunk
	latest.trim(max(skipped-waiting, 0))
	rest := b[skipped:]

	if complete && len(rest) > 0 && l.decide(rest, chunk) {
		earlier.Opening = len(earlier.Data) > 0
		latest.Opening = !earlier.Opening
		if earlier.Opening {
			l.passCopy(earlier)
		}
		l.passCopy(latest)
		return
	}

	if len(earlier.Data) == 0 {
		earlier = latest
	}
	earlier.Data = buffers.extend(nil, rest, 0)
	earlier.Wire.End = chunk.Wire.End
	earlier.Time = chunk.Time
	l.openings[chunk.Side] = &opening{first: earlier, preamble: state.preamble}
}

// passCopy is pass for a chunk that was made here.
func (l *layer) passCopy(chunk Chunk) { l.pass(&chunk) }

// trim removes the chunk's first n bytes.
func (c *Chunk) trim(n int) {
	c.Wire.Start = c.WireOf(n, n).Start
	c.Offset += int64(n)
	c.Data = c.Data[n:]
}

// decide tells a side's protocol from b, its first bytes, which end with that chunk.
// It reports false if it needs more of them.
func (l *layer) decide(b []byte, chunk *Chunk) bool {
	f := &l.framers[chunk.Side]
	if f.mode == stopped {
		return true
	}
	protocol, possible := protocolOpenedBy(b)
	if beginsHTTP2Settings(b) {
		protocol = HTTP2
	}
	if protocol == Undecided {
		if len(b) < codec.PrefixSize && (possible || codec.Plausible(b)) {
			return false
		}
		opensReplication := isReplicaOffset(b) || bytes.HasPrefix(b, []byte(controllerHandshake))
		if chunk.Side != l.conn.Dialer || !opensReplication {
			f.mode = aligned
			return true
		}
		protocol = Replication
	}
	f.stop()
	if !l.isRemoting {
		l.stopFramers()
		l.conn.identify(protocol, chunk.Side, chunk.Time)
	}
	return true
}

// abandonOpening passes on the bytes that wait for more, as those will not come.
func (l *layer) abandonOpening(side Side) {
	state := l.openings[side]
	if state == nil {
		return
	}
	l.openings[side] = nil
	b := state.first.Data
	if len(b) == 0 {
		return
	}
	defer l.conn.assembler.buffers.release(b)
	if state.preamble.inProgress() { // it is of no frame, and may hold a password
		return
	}
	f := &l.framers[side]
	beginsLengthWord := len(b) < codec.PrefixSize && b[0] <= 1
	if beginsLengthWord && f.mode != stopped {
		f.mode = aligned
	}
	state.first.Opening = true
	l.pass(&state.first)
}
