package reassembly

import "rmqsniff/capture"

// layer is one stream of a connection, and finds out which protocol reads it. Every connection
// has a layer for its TCP bytes, and a decrypted one has a second for the bytes inside TLS.
//
// Bytes go through the side's opening, which removes what was said to a proxy, then to the
// side's Remoting framer, and while that has found no frame, to the other consumers.
type layer struct {
	conn     *Conn
	openings [2]*opening // nil unless a side's first bytes are being waited for
	framers  [2]framer
	links    []*Link // the other consumers, once offered is true

	encrypted  bool
	isRemoting bool // a framer has found a frame
	offered    bool // Config.Consumers have been called
}

func (l *layer) attach(c *Conn) {
	l.conn = c
	for side := range l.framers {
		l.framers[side].layer = l
		l.framers[side].side = Side(side)
	}
}

// Data implements Consumer.
func (l *layer) Data(chunk *Chunk) {
	if chunk == nil || !chunk.Side.valid() || len(chunk.Data) == 0 {
		return
	}
	if chunk.Opening || l.openings[chunk.Side] != nil {
		l.open(chunk)
		return
	}
	f := &l.framers[chunk.Side]
	if f.mode == searching && l.conn.Protocol == Undecided {
		l.guess(chunk)
	}
	l.pass(chunk)
}

// pass gives a chunk to whoever may read it.
func (l *layer) pass(chunk *Chunk) {
	l.framers[chunk.Side].take(chunk)
	if l.isRemoting {
		return
	}
	if !l.offered {
		l.offer()
	}
	for _, link := range l.links {
		if link.active {
			link.consumer.Data(chunk)
		}
	}
}

// offer lets the other protocols try the stream.
func (l *layer) offer() {
	l.offered = true
	for _, newConsumer := range l.conn.assembler.config.Consumers {
		if newConsumer == nil {
			continue
		}
		link := &Link{layer: l, active: true}
		link.consumer = newConsumer(link)
		if link.consumer == nil {
			link.Decline()
			continue
		}
		l.links = append(l.links, link)
		if link.claimed {
			return
		}
	}
}

// Hole implements Consumer.
func (l *layer) Hole(hole Hole) {
	isValid := hole.Side.valid() && hole.Size >= 0 && (hole.Kind == Gap || hole.Kind == Cut)
	if !isValid {
		return
	}
	l.abandonOpening(hole.Side)
	l.framers[hole.Side].lose(hole)
	for _, link := range l.links {
		if link.active {
			link.consumer.Hole(hole)
		}
	}
}

// Acked implements Consumer.
func (l *layer) Acked(side Side, offset int64, at capture.Time) {
	if l.isRemoting {
		l.conn.stream.Acked(side, offset, at)
		return
	}
	for _, link := range l.links {
		if link.active && link.claimed {
			link.consumer.Acked(side, offset, at)
		}
	}
}

// Close implements Consumer.
func (l *layer) Close(side Side, at capture.Time) {
	if !side.valid() {
		return
	}
	f := &l.framers[side]
	isOverlong := f.lacksOnlyALengthWord()
	l.finishFrame(side, at)
	if isOverlong && l.isRemoting {
		f.reportOverlong(f.previous.prefix)
	}
	for _, link := range l.links {
		if link.active {
			link.consumer.Close(side, at)
		}
	}
}

// finishFrame reports the unfinished Remoting frame of a side that will send no more.
func (l *layer) finishFrame(side Side, at capture.Time) {
	l.abandonOpening(side)
	l.framers[side].finishFrame(at)
}

// Unfinished implements Consumer.
func (l *layer) Unfinished(side Side) (offset int64, ok bool) {
	if !side.valid() {
		return 0, false
	}
	waiting := l.openings[side]
	if waiting != nil && len(waiting.first.Data) > 0 {
		return waiting.first.Wire.Start, true
	}
	offset, ok = l.framers[side].unfinished()
	for _, link := range l.links {
		if !link.active {
			continue
		}
		other, unfinished := link.consumer.Unfinished(side)
		if unfinished && (!ok || other < offset) {
			offset = other
			ok = true
		}
	}
	return offset, ok
}

// Shed implements Consumer.
func (l *layer) Shed() {
	for side := range l.framers {
		waiting := l.openings[side]
		if waiting != nil && len(waiting.first.Data) > 0 {
			l.abandonOpening(Side(side))
		}
		f := &l.framers[side]
		if f != l.conn.assembler.largest {
			f.abandonFrame()
		}
	}
	for _, link := range l.links {
		if link.active {
			link.consumer.Shed()
		}
	}
}

// End implements Consumer.
func (l *layer) End(at capture.Time) {
	for side := range l.framers {
		l.finishFrame(Side(side), l.framers[side].clock)
	}
	l.endLinks(nil, at)
	l.links = nil
}

// endLinks ends the other consumers, but for one that is kept.
func (l *layer) endLinks(kept *Link, at capture.Time) {
	for _, link := range l.links {
		if link != kept && link.active && !link.ending {
			link.ending = true
			link.consumer.End(at)
			link.Decline()
		}
	}
}

// claimForRemoting notes that a framer has found a frame, so that earlier damage matters.
func (l *layer) claimForRemoting(at capture.Time) {
	l.isRemoting = true
	l.conn.claim(Remoting, l.encrypted)
	l.endLinks(nil, at)
	l.links = nil
	l.conn.openStream()
	for side := range l.framers {
		l.framers[side].reportEarlierDamage()
	}
}

// stopFramers notes that the stream is not Remoting.
func (l *layer) stopFramers() {
	for side := range l.framers {
		l.framers[side].stop()
	}
}

// ignores reports whether nothing reads side any more.
func (l *layer) ignores(side Side) bool {
	if l.framers[side].mode != stopped {
		return false
	}
	for _, link := range l.links {
		if link.active {
			return false
		}
	}
	return true
}

// insideFrame reports whether side's last bytes were part of a frame that has not ended.
func (l *layer) insideFrame(side Side) bool {
	_, unfinished := l.Unfinished(side)
	return unfinished || l.framers[side].mode == discarding
}

// rewind prepares to read side again from further back. It reports false, and
// does nothing, if the first search for a frame is over.
func (l *layer) rewind(side Side) bool {
	f := &l.framers[side]
	if f.mode != searching || f.joined {
		return false
	}
	f.dropBuffer()
	f.unreported[Joined] = 0
	l.endLinks(nil, f.clock)
	l.links = nil
	l.offered = false
	return true
}

// hasUnreportedLoss reports whether bytes were lost before any frame was found.
func (l *layer) hasUnreportedLoss() bool {
	for side := range l.framers {
		unreported := &l.framers[side].unreported
		if unreported[Gap] > 0 || unreported[Cut] > 0 {
			return true
		}
	}
	return false
}
