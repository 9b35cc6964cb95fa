package reassembly

import (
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
	// maxSynData is the most that a SYN is believed to have carried.
	maxSynData = 1 << 16
)

// Conn is a TCP connection. Its Stream may read it at any time, but not change it.
type Conn struct {
	Serial uint64 // counts all connections, whatever they carry
	// Ends is the addresses under which it was first seen. If it turns out to be redirected,
	// as to a sidecar, the redirected end changes to the address that was dialled.
	Ends        capture.Flow
	Redirected  bool // its two directions were seen under different addresses
	First, Last capture.Time
	// Protocol is what it speaks. For TLS that is decrypted, it is what the TLS carries,
	// once that is known, and Encrypted is then true.
	Protocol  Protocol
	Encrypted bool
	// Dialled is true if a SYN or its answer was seen, and then Dialer is the side that connected.
	Dialled bool
	Dialer  Side
	// Handshake is the time from the first SYN to the dialer's acknowledgement, or 0.
	Handshake time.Duration
	// ProxyClient is the original client, if a PROXY protocol header named one.
	ProxyClient netip.AddrPort
	// Target is the host and port that the dialer asked a SOCKS5 or HTTP proxy for, or "".
	// It is text from the wire.
	Target string

	assembler  *Assembler
	stream     Stream
	directions [2]direction
	layer      layer
	flows      []capture.Flow // each pair of addresses under which it has been seen
	arrivals   uint32         // counts the pieces that were held, to keep their order
	syns       int32

	established   bool
	isHalf        bool // it is in Assembler.halves
	claimed       bool // some protocol reads it
	carriesFrames bool // that protocol is one of RocketMQ's with requests and responses
	closing       bool // a side has closed it
	ended         bool

	closedAt capture.Time // when both sides had finished, or one had reset
	deadline capture.Time
	timer    int // its index in Assembler.timers
	list     *list.List
	element  *list.Element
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
	if !side.valid() {
		return Health{}
	}
	return c.directions[side].Health
}

// MayHaveMissed reports whether a frame that side sent since then could be absent
// from what was delivered: lost, still waiting, or in a direction that is not captured.
func (c *Conn) MayHaveMissed(side Side, since capture.Time) bool {
	if !side.valid() {
		return true
	}
	d := &c.directions[side]
	ackedSince := d.ackedUnseen() && d.ackedBy >= since
	if d.Packets == 0 || d.lostAt >= since || len(d.held) > 0 || ackedSince {
		return true
	}
	_, unfinished := c.layer.Unfinished(side)
	return unfinished
}

// add takes a segment that was seen under c.flows[alias]. repeated says that the same
// transmission was seen a moment ago.
func (c *Conn) add(s *capture.Segment, side Side, alias uint8, repeated bool) {
	a := c.assembler
	d := &c.directions[side]
	if !c.ended {
		d.start(s, alias)
	}
	seq := s.Seq
	if s.Flags&capture.SYN != 0 {
		seq++ // a SYN takes a sequence number
	}
	if a.config.Placed != nil {
		a.config.Placed(s, d.place(seq))
	}
	if c.ended {
		return
	}
	c.touch(s.Time)

	underOtherAddresses := d.Packets > 0 && alias != d.alias
	repeated = repeated || s.Copy || underOtherAddresses
	if repeated {
		a.stats.Copies++
	}
	if !repeated || d.Packets == 0 {
		d.Packets++
	}
	if c.isHalf && d.peer().Packets > 0 {
		a.removeHalf(c)
	}

	awaitsDialerAck := c.Handshake == 0 && c.syns > 0
	if !c.established || awaitsDialerAck {
		c.followHandshake(s, side, repeated)
	}
	if !c.ended && s.Flags&capture.Unreachable == 0 {
		d.accept(s, seq, repeated)
	}
}

// touch notes that the connection is active. Moving it in its list about
// once a second is enough to keep the order.
func (c *Conn) touch(at capture.Time) {
	const aboutASecond = 30 // bits of a time in nanoseconds
	if at>>aboutASecond != c.Last>>aboutASecond {
		c.list.MoveToBack(c.element)
		if c.claimed {
			c.assembler.protect(c)
		}
	}
	c.Last = max(c.Last, at)
}

// close notes a FIN or a reset, in stream order.
func (c *Conn) close(d *direction, reset bool, at capture.Time) {
	peer := d.peer()
	d.finished = true
	c.layer.Close(d.side, at)
	kind := Closed
	if reset {
		kind = Reset
		peer.finishStall(at)
	}
	d.finishStall(at)
	if !c.closing {
		c.closing = true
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
	if c.ended {
		return
	}
	a := c.assembler
	if c.dialling() && a.now.Sub(c.First) >= synDue {
		c.fail(TimedOut, min(a.now, c.Last.Add(synDue)))
		return
	}
	c.drain()
	for side := range c.directions {
		c.directions[side].finish()
	}
	c.layer.End(c.Last)
	c.count()
	c.emit(Event{Kind: Ended, Time: c.Last})
	c.ended = true
	c.stream = nil
	c.cancelTimer()
	a.removeHalf(c)
	c.moveTo(&a.ended)
}

// count adds a connection that has ended to the Stats.
func (c *Conn) count() {
	stats := &c.assembler.stats
	first, second := &c.directions[0], &c.directions[1]
	if first.Bytes > 0 || second.Bytes > 0 {
		if !c.layer.hasUnreportedLoss() { // else it may have been Remoting
			c.identify(Other, c.Dialer, c.Last)
		}
		stats.Protocols[c.Protocol]++
	}
	isOneSided := first.Packets == 0 || second.Packets == 0
	if c.carriesFrames && isOneSided && c.Last.Sub(c.First) > time.Second {
		stats.OneSided++
	}
}

// identify names the protocol of a connection that had none, and reports it as Foreign.
func (c *Conn) identify(protocol Protocol, side Side, at capture.Time) {
	if c.Protocol != Undecided {
		return
	}
	c.Protocol = protocol
	c.emit(Event{Kind: Foreign, Side: side, Time: at, Size: c.directions[side].Bytes})
}

// claim notes that the connection is read as that protocol.
func (c *Conn) claim(protocol Protocol, encrypted bool) {
	c.Protocol = protocol
	c.Encrypted = encrypted
	c.claimed = true
	c.carriesFrames = protocol == Remoting || protocol == HTTP2
	c.assembler.protect(c)
}

// moveTo puts the connection at the end of a list, or in none.
func (c *Conn) moveTo(conns *list.List) {
	if c.list != nil {
		c.list.Remove(c.element)
	}
	c.list = conns
	c.element = nil
	if conns != nil {
		c.element = conns.PushBack(c)
	}
}

// openStream returns the connection's Stream, which is opened at its first use.
func (c *Conn) openStream() Stream {
	if c.stream == nil && c.assembler.config.Open != nil {
		c.stream = c.assembler.config.Open(c)
	}
	if c.stream == nil {
		c.stream = noStream{}
	}
	return c.stream
}

func (c *Conn) emit(e Event) { c.openStream().Event(e) }

// emitDamage counts and reports an event of the kinds Gap to Malformed.
func (c *Conn) emitDamage(e Event) {
	stats := &c.assembler.stats
	switch e.Kind {
	case Gap:
		stats.Gaps++
		stats.LostBytes += e.Size
	case Joined:
		if e.Size <= 1 { // the byte of a keep-alive probe
			return
		}
		stats.SkippedBytes += e.Size
	}
	c.emit(e)
}

// noteLoss notes that a frame which side sent by that time may never be delivered.
func (c *Conn) noteLoss(side Side, at capture.Time) {
	d := &c.directions[side]
	d.lostAt = max(d.lostAt, at)
}

// Sequence returns the TCP sequence number of the byte at an offset in a side's stream.
func (c *Conn) Sequence(side Side, offset int64) uint32 {
	return c.directions[side&1].origin + uint32(offset)
}
