package reassembly

import (
	"slices"

	"rmqsniff/codec"
)

// A frame's length word counts what follows it. The usual mistake of a hand-written client is to count the
// word too. Its frame then takes the next one's length word for the end of its body, or waits for it in vain.

// frameEnds is the two ends of a frame that has been passed on.
type frameEnds struct {
	prefix [codec.PrefixSize]byte
	tail   [lengthWordSize]byte
}

func endsOf(frame []byte) frameEnds {
	return frameEnds{
		prefix: [codec.PrefixSize]byte(frame),
		tail:   [lengthWordSize]byte(frame[len(frame)-lengthWordSize:]),
	}
}

// followsOverlongFrame reports whether a frame begins in the tail of the previous one. next is the bytes after that.
func (f *framer) followsOverlongFrame(next []byte) bool {
	const enough = 64
	if len(next) < codec.PrefixSize {
		return false
	}
	joined := slices.Concat(f.previous.tail[:], next[:min(len(next), enough)])
	return f.assembler().probe.Probe(joined) != codec.No
}

// reportBadLength reports the bytes in buf, which had to begin a frame. rest follows them.
func (f *framer) reportBadLength(rest []byte) {
	next := slices.Concat(f.buf, rest[:min(len(rest), codec.PrefixSize)])
	if f.followsOverlongFrame(next) {
		f.reportOverlong(f.previous.prefix)
		return
	}
	event := Event{Kind: Malformed, Side: f.side, Time: f.clock, Offset: f.next}
	event.PrefixSize = copy(event.Prefix[:], next)
	f.layer.conn.emitDamage(event)
}

func (f *framer) reportOverlong(prefix [codec.PrefixSize]byte) {
	f.layer.conn.emitDamage(Event{
		Kind:         Malformed,
		Side:         f.side,
		Time:         f.clock,
		Offset:       f.next,
		Prefix:       prefix,
		PrefixSize:   len(prefix),
		CountsItself: true,
	})
}

// lacksOnlyALengthWord reports whether the frame in buf would be whole if its length word did not count itself.
func (f *framer) lacksOnlyALengthWord() bool {
	return f.mode == aligned && f.wanted == len(f.buf)+lengthWordSize && f.hasHeader()
}
