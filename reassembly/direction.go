package reassembly

import (
	"container/heap"
	"time"

	"rmqsniff/capture"
	"rmqsniff/codec"
)

const (
	// A segment that fills a hole sooner than this was reordered, not sent again.
	reorderTime = 3 * time.Millisecond
	// A zero window is reported if it lasts minStall, and every reportStall while it goes on.
	minStall    = time.Second
	reportStall = 10 * time.Second
)

// direction is what one side of a connection sends. Offsets count from its first byte
// seen, so those of bytes that it overtook are negative.
type direction struct {
	Health
	framer
	conn *Conn
	side Side

	started, finished bool
	early             bool  // joined inside a frame, whose start may only have been overtaken
	alias             uint8 // where its first packet was seen
	iface             int32
	origin            uint32 // the sequence number of offset 0; before the start, the peer's first acknowledgement
	awaited           bool   // origin holds that acknowledgement

	next     int64 // all before it has gone to the framer
	high     int64 // the end of the furthest data seen
	acked    int64 // the furthest that the peer has acknowledged
	excused  int64 // the peer's segments no longer wait for bytes before this
	highAt   capture.Time
	ackedAt  capture.Time // when acked passed next
	lostAt   capture.Time // the latest time at which a frame may have been lost
	clock    capture.Time // of the latest bytes delivered
	stalled  capture.Time // since when its receive window is closed, or 0
	held     pieces
	heldSize int
}

func (d *direction) peer() *direction { return &d.conn.directions[d.side.Peer()] }

// offset places a sequence number next to where the stream stands, across any wrap.
func (d *direction) offset(seq uint32) int64 {
	return d.next + int64(int32(seq-d.origin-uint32(d.next)))
}

// start fixes offset 0 at the first SYN or data. A bare acknowledgement will not
// do, as a keep-alive probe is numbered one too low.
func (d *direction) start(s *capture.Segment, alias uint8) {
	if d.Packets == 0 {
		d.alias, d.iface = alias, s.Interface
	}
	switch {
	case d.started || s.Flags&capture.RST != 0:
	case s.Flags&capture.SYN != 0:
		d.started, d.origin, d.mode = true, s.Seq+1, opening
	case len(s.Payload) > 0 || s.Missing > 0:
		d.started, d.origin, d.mode = true, s.Seq, searching
		d.early = d.conn.assembler.probe.Probe(s.Payload) == codec.No
	}
}

// accept takes a segment in the order of the capture.
func (d *direction) accept(s *capture.Segment, seq uint32, repeated bool) {
	c, peer := d.conn, d.peer()
	p := piece{offset: d.high, data: s.Payload, missing: s.Missing, flags: s.Flags, time: s.Time, ack: peer.high}
	if s.Flags&capture.RST != 0 { // its number may be anything, and its payload is a diagnostic
		p.data, p.missing = nil, 0
	}
	if offset := d.offset(seq); p.size() > 0 || d.started && s.Flags&capture.FIN != 0 && offset-d.high < maxLeap {
		p.offset = offset
	}
	news := p.flags&(capture.FIN|capture.RST) != 0 && !d.finished
	if s.Flags&capture.ACK != 0 && s.Ack != 0 {
		var further bool
		p.ack, further = peer.acknowledge(s.Ack, s.Time)
		news = news || further
	} else {
		p.flags &^= capture.ACK
	}
	if !repeated {
		d.watchWindow(s)
		d.countRetransmission(&p, s.Interface)
	}
	if end := p.offset + p.size(); p.size() > 0 {
		if p.offset < 0 && end >= d.next && d.mode == searching && !d.joined {
			d.rewind(p.offset)
		}
		news = news || end > d.next || d.early
		if end > d.high {
			d.high, d.highAt = end, s.Time
			if p.size() > 1 { // one byte may be a probe of the window
				peer.finishStall(s.Time)
			}
		}
	}
	switch {
	case !news:
	case len(d.held)+len(peer.held) == 0 && d.inOrder(&p) && !peer.owes(&p):
		d.deliver(&p)
	default:
		d.hold(p)
		c.release(c.assembler.now)
	}
}

// acknowledge notes the peer's acknowledgement. It returns it as an offset, and whether it is the furthest yet.
func (d *direction) acknowledge(seq uint32, at capture.Time) (offset int64, further bool) {
	if !d.started {
		if d.awaited && int32(seq-d.origin) > 1 { // data went by, and we saw none of it
			d.lostAt = at
		}
		d.origin, d.awaited = seq, true
		return 0, false
	}
	if offset = d.offset(seq); offset-d.high > maxLeap {
		return d.acked, false
	}
	if further = offset > d.acked; further {
		if d.acked <= d.next {
			d.ackedAt = at
		}
		d.acked = offset
	}
	return offset, further
}

func (d *direction) countRetransmission(p *piece, iface int32) {
	switch {
	case p.size() == 0 || p.offset >= d.high:
	case d.early:
	case p.size() == 1 && p.offset == d.next-1: // a keep-alive probe
	case iface != d.iface && p.time.Sub(d.highAt) < reorderTime: // a copy, cut up anew on its way out
	case p.offset < d.next || len(d.held) > 0 && p.time.Sub(d.held[0].time) >= reorderTime:
		d.Retransmissions++
	}
}

func (d *direction) watchWindow(s *capture.Segment) {
	switch {
	case s.Window > 0:
		d.finishStall(s.Time)
	case s.Flags != capture.ACK || len(s.Payload) > 0:
	case d.stalled == 0:
		d.stalled = s.Time
		d.ZeroWindows++
	case s.Time.Sub(d.stalled) >= reportStall:
		d.finishStall(s.Time)
		d.stalled = s.Time
	}
}

func (d *direction) finishStall(at capture.Time) {
	if d.stalled == 0 {
		return
	}
	length := at.Sub(d.stalled)
	d.stalled, d.LongestStall = 0, max(d.LongestStall, length)
	if length >= minStall {
		d.conn.emit(Event{Kind: Stalled, Side: d.side, Time: at, Duration: length})
	}
}

// deliver passes on a piece that has nothing more to wait for.
func (d *direction) deliver(p *piece) {
	c := d.conn
	if p.flags&capture.ACK != 0 && c.Protocol == Remoting {
		c.stream.Acked(d.side.Peer(), p.ack, p.time)
	}
	if p.offset > d.next {
		d.skipTo(p.offset, p.time)
	}
	if end := p.offset + p.size(); end > d.next {
		d.clock = p.time
		if old := d.next - p.offset; old < int64(len(p.data)) {
			d.next = p.offset + int64(len(p.data))
			d.feed(p.data[old:])
		}
		if end > d.next {
			d.lose(Cut, end-d.next)
		}
	}
	if p.flags&(capture.FIN|capture.RST) != 0 {
		if p.flags&capture.FIN != 0 {
			d.excused = max(d.excused, d.next+1) // a FIN takes a sequence number
		}
		c.close(d, p.flags&capture.RST != 0, p.time)
	}
}

func (d *direction) skipTo(offset int64, at capture.Time) {
	d.clock = max(d.clock, at)
	d.lose(Gap, offset-d.next)
}

// finish reports what is left when the connection ends.
func (d *direction) finish() {
	if d.acked > d.next+1 {
		d.skipTo(d.acked, d.ackedAt)
	}
	d.finishFrame(d.clock)
	d.finishStall(d.conn.Last)
}

func (d *direction) hold(p piece) {
	c := d.conn
	c.arrivals++
	p.arrival, p.data = c.arrivals, c.assembler.buffers.extend(nil, p.data, 0)
	c.assembler.buffers.used += pieceOverhead
	d.heldSize += cap(p.data) + pieceOverhead
	heap.Push(&d.held, &p)
}

func (d *direction) deliverHeld() {
	p, buffers := heap.Pop(&d.held).(*piece), &d.conn.assembler.buffers
	if len(d.held) == 0 {
		d.held = nil
	}
	d.heldSize -= cap(p.data) + pieceOverhead
	if p.size() > 0 { // a frame is complete when its last hole is filled
		p.time = max(p.time, d.clock)
	}
	d.deliver(p)
	buffers.release(p.data)
	buffers.used -= pieceOverhead
}
