package reassembly

import (
	"container/heap"
	"container/list"
	"net/netip"
	"time"

	"rmqsniff/capture"
)

const (
	// synTimeout is longer than the first three pauses between a Linux client's SYNs.
	synTimeout = 5 * time.Second
	// synDue is when an answer to a SYN is overdue, if the capture ends first.
	synDue = time.Second
	// linger is how long after a close a response may still be in flight.
	linger = 3 * time.Second
	// A segment further than this from where its stream stands is of another connection.
	maxLeap = 128 << 20
)

// Conn is a TCP connection. Its Stream may read it at any time, but not change it.
type Conn struct {
	Serial      uint64       // counts all connections, whatever they carry
	Ends        capture.Flow // the addresses under which it was first seen
	First, Last capture.Time
	Protocol    Protocol
	// Dialled is true if a SYN or its answer was seen, and then Dialer is the side that connected.
	Dialled bool
	Dialer  Side
	// Handshake is the time from the first SYN to the dialer's acknowledgement, or 0.
	Handshake time.Duration
	// ProxyClient is the original client, if a PROXY protocol header named one.
	ProxyClient netip.AddrPort

	assembler   *Assembler
	stream      Stream
	directions  [2]direction
	aliases     []capture.Flow
	arrivals    uint32
	syns        int32
	established bool
	closing     bool
	ended       bool
	closedAt    capture.Time // when both sides had finished, or one had reset
	deadline    capture.Time
	timer       int
	list        *list.List
	element     *list.Element
}

// Health is what TCP showed of one side of a connection.
type Health struct {
	Packets, Bytes  int64 // without capture copies; Bytes is the stream's length
	LostBytes       int64 // not in the capture
	Retransmissions int32
	ZeroWindows     int32
	LongestStall    time.Duration // of the zero windows
}

// Health returns the figures for what one side sent.
func (c *Conn) Health(side Side) Health {
	d := &c.directions[side]
	return Health{d.Packets, d.high, d.LostBytes, d.Retransmissions, d.ZeroWindows, d.LongestStall}
}

// MayHaveMissed reports whether a frame that side sent since then could be absent
// from what was delivered: lost, still waiting, or in a direction that is not captured.
func (c *Conn) MayHaveMissed(side Side, since capture.Time) bool {
	d := &c.directions[side]
	return d.Packets == 0 || d.lostAt >= since || len(d.held) > 0 || len(d.buf) > 0 || d.acked > d.next+1
}

// admits reports whether s belongs to c, and not to a later connection between the same ports.
func (c *Conn) admits(s *capture.Segment, side Side) bool {
	d, size := &c.directions[side], int64(len(s.Payload))+int64(s.Missing)
	switch {
	case s.Flags&capture.SYN != 0:
		if c.ended && !s.Copy && s.Time.Sub(c.Last) > copyWindow {
			return false
		}
		if d.started {
			return s.Seq+1 == d.origin
		}
		peer := &c.directions[side.Peer()]
		return s.Flags&capture.ACK != 0 && s.Ack-peer.origin < 1<<16 || c.Dialled && c.Dialer == side
	case size == 0 || s.Flags&capture.RST != 0:
		return true
	case !d.started:
		return !c.ended
	}
	offset := d.offset(s.Seq)
	return max(offset-d.high, d.next-offset) < maxLeap && (!c.ended || offset >= 0 && offset+size <= d.high)
}

// add takes a segment. repeated says that the same transmission was seen a moment ago.
func (c *Conn) add(s *capture.Segment, side Side, alias uint8, repeated bool) {
	a, d := c.assembler, &c.directions[side]
	if !c.ended {
		d.start(s, alias)
	}
	seq := s.Seq
	if s.Flags&capture.SYN != 0 {
		seq++
	}
	if a.config.Placed != nil {
		a.config.Placed(s, Place{c.Serial, side, d.offset(seq), d.done(), d.mode == opaque})
	}
	if c.ended {
		return
	}
	if s.Time>>30 != c.Last>>30 { // about once a second is enough to keep the order
		c.list.MoveToBack(c.element)
	}
	c.Last = max(c.Last, s.Time)
	if repeated = repeated || s.Copy || d.Packets > 0 && alias != d.alias; repeated {
		a.stats.Copies++
	}
	if !repeated || d.Packets == 0 {
		d.Packets++
	}
	if (!c.established || c.Handshake == 0 && c.syns > 0) && !c.handshake(s, side, repeated) {
		return
	}
	if s.Flags&capture.Unreachable == 0 {
		d.accept(s, seq, repeated)
	}
}

// handshake follows the opening of the connection, and reports whether it goes on.
func (c *Conn) handshake(s *capture.Segment, side Side, repeated bool) bool {
	switch flags := s.Flags; {
	case flags == capture.SYN:
		if c.Dialled, c.Dialer = true, side; !repeated || c.syns == 0 {
			c.syns++
		}
		c.wakeAt(s.Time.Add(synTimeout))
	case flags&capture.SYN != 0:
		c.Dialled, c.Dialer, c.established = true, side.Peer(), true
	case !c.established && c.syns > 0 && flags&capture.Unreachable != 0:
		c.fail(Unreachable, s.Time)
	case !c.established && c.syns > 0 && flags&capture.RST != 0 && side != c.Dialer:
		c.fail(Refused, s.Time)
	case flags&capture.Unreachable == 0:
		if c.established = true; c.syns > 0 && side == c.Dialer {
			c.Handshake = max(s.Time.Sub(c.First), 1)
		}
	}
	return !c.ended
}

func (c *Conn) fail(kind Kind, at capture.Time) {
	c.emit(Event{Kind: kind, Side: c.Dialer, Time: at, Size: int64(c.syns), Duration: at.Sub(c.First)})
	c.syns = 0
	c.end()
}

func (c *Conn) dialling() bool { return !c.established && c.syns > 0 }

// wakeAt makes sure that wake is called no later than then.
func (c *Conn) wakeAt(deadline capture.Time) {
	switch timers := &c.assembler.timers; {
	case c.ended:
	case c.timer == notTimed:
		c.deadline = deadline
		heap.Push(timers, c)
	case deadline < c.deadline:
		c.deadline = deadline
		heap.Fix(timers, c.timer)
	}
}

func (c *Conn) wake(now capture.Time) {
	c.release(now)
	var end capture.Time
	switch {
	case c.dialling():
		end = c.Last.Add(synTimeout)
	case c.closedAt != 0:
		end = c.closedAt.Add(linger)
	default:
		return
	}
	if end <= now {
		c.end()
	} else {
		c.wakeAt(end)
	}
}

// close notes a FIN or a reset, in stream order.
func (c *Conn) close(d *direction, reset bool, at capture.Time) {
	peer := d.peer()
	d.finished = true
	d.finishFrame(at)
	if reset {
		peer.finishStall(at)
	}
	d.finishStall(at)
	if !c.closing {
		c.closing = true
		kind := Closed
		if reset {
			kind = Reset
		}
		c.emit(Event{Kind: kind, Side: d.side, Time: at})
	}
	if c.closedAt == 0 && (reset || peer.finished) {
		c.closedAt = at
		c.moveTo(&c.assembler.closed)
		c.wakeAt(at.Add(linger))
	}
}

// end delivers all that waits, and tells the stream that it is over.
func (c *Conn) end() {
	a := c.assembler
	if c.ended {
		return
	}
	if c.dialling() && a.now.Sub(c.First) >= synDue {
		c.fail(TimedOut, min(a.now, c.Last.Add(synDue)))
		return
	}
	c.drain()
	carried, whole := false, true
	for side := range c.directions {
		d := &c.directions[side]
		d.finish()
		carried, whole = carried || d.high > 0, whole && d.unreported[Gap]+d.unreported[Cut] == 0
	}
	if c.Protocol == Undecided && carried && whole {
		c.identify(Other, &c.directions[c.Dialer], c.Last)
	}
	if carried {
		a.stats.Protocols[c.Protocol]++
	}
	if c.Protocol == Remoting && min(c.directions[0].Packets, c.directions[1].Packets) == 0 && c.Last.Sub(c.First) > time.Second {
		a.stats.OneSided++
	}
	c.emit(Event{Kind: Ended, Time: c.Last})
	c.ended, c.stream = true, nil
	if c.timer != notTimed {
		heap.Remove(&a.timers, c.timer)
	}
	c.moveTo(&a.ended)
}

func (c *Conn) moveTo(l *list.List) {
	if c.list != nil {
		c.list.Remove(c.element)
	}
	if c.list, c.element = l, nil; l != nil {
		c.element = l.PushBack(c)
	}
}

func (c *Conn) consumer() Stream {
	if c.stream == nil {
		c.stream = c.assembler.config.Open(c)
	}
	return c.stream
}

func (c *Conn) emit(e Event) { c.consumer().Event(e) }
