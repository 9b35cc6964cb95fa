package reassembly

import "rmqsniff/capture"

// This file holds what a framer does about bytes that are missing, or are no frame.

// lose passes over bytes that are not in the capture.
func (f *framer) lose(hole Hole) {
	f.next = hole.Offset
	f.clock = hole.Time
	if f.mode == stopped {
		f.noteLoss()
		return
	}
	f.finishSearch()
	if f.mode == aligned && len(f.buf) >= lengthWordSize {
		f.startDiscarding()
	}
	end := hole.Offset + hole.Size
	withinFrame := f.mode == discarding && end <= f.frameEnd && !hole.Estimated
	spoilsOnlyBody := withinFrame && f.hasHeader()
	if hole.Kind == Gap || !spoilsOnlyBody {
		f.report(hole.Kind, hole.Size)
	}
	if hole.Kind == Cut {
		f.countCut(hole.Size)
	}
	if !spoilsOnlyBody {
		f.noteLoss()
	}
	f.next = end
	f.joined = true
	if withinFrame && end < f.frameEnd {
		return
	}
	f.emitIncomplete()
	if withinFrame {
		f.mode = aligned
	} else {
		f.mode = searching
	}
}

// loseAlignment handles bytes that are no frame where one had to begin. They are in buf, and rest follows them.
func (f *framer) loseAlignment(rest []byte) {
	f.mode = searching
	f.joined = true
	f.noteLoss()
	if f.layer.isRemoting {
		f.reportBadLength(rest)
		return
	}
	f.strict = true
	f.layer.conn.identify(Other, f.side, f.clock)
}

// finishFrame reports the unfinished frame of a stream that has ended.
func (f *framer) finishFrame(at capture.Time) {
	f.finishSearch()
	if f.mode == discarding || len(f.buf) > 0 {
		f.emitIncomplete()
		f.mode = searching
		f.layer.conn.noteLoss(f.side, at)
	}
}

// abandonFrame frees the memory of an unfinished frame. Its header is reported at once.
func (f *framer) abandonFrame() {
	f.finishSearch()
	if f.mode == aligned && len(f.buf) >= lengthWordSize {
		f.startDiscarding()
	}
	if f.mode == discarding && len(f.buf) > 0 {
		f.emitIncomplete()
	}
}

// emitIncomplete passes on the start of a frame in buf, if its header survived.
func (f *framer) emitIncomplete() {
	if f.hasHeader() && f.decodes(f.buf) {
		f.assembler().stats.Incomplete++
		f.emitFrame(f.buf)
	} else if len(f.buf) > 0 {
		f.noteLoss()
		f.countSkipped(len(f.buf))
	}
	f.dropBuffer()
}

func (f *framer) noteLoss() { f.layer.conn.noteLoss(f.side, f.clock) }

// report emits damage, or keeps it until it is known to matter.
func (f *framer) report(kind Kind, size int64) {
	if !f.layer.isRemoting {
		f.unreported[kind] += size
		return
	}
	f.layer.conn.emitDamage(Event{Kind: kind, Side: f.side, Time: f.clock, Offset: f.next, Size: size})
}

// reportEarlierDamage is called when the stream has shown itself to be Remoting.
func (f *framer) reportEarlierDamage() {
	f.strict = false
	f.assembler().stats.CutBytes += f.cutBefore
	for kind := Gap; kind <= Malformed; kind++ {
		stillGrowing := kind == Joined && f.mode == searching
		if !stillGrowing {
			f.reportKept(kind)
		}
	}
}

func (f *framer) reportKept(kind Kind) {
	size := f.unreported[kind]
	if size > 0 {
		f.unreported[kind] = 0
		f.report(kind, size)
	}
}

// countCut counts bytes that the snap length took.
func (f *framer) countCut(size int64) {
	if f.layer.isRemoting {
		f.assembler().stats.CutBytes += size
	} else {
		f.cutBefore += size
	}
}

// countSkipped counts captured bytes that belong to no frame that can be shown.
func (f *framer) countSkipped(size int) {
	if !f.joined {
		f.unreported[Joined] += int64(size)
	} else if f.layer.isRemoting {
		f.assembler().stats.SkippedBytes += int64(size)
	}
}
