package reassembly

import (
	"container/heap"
	"container/list"
	"net/netip"
	"time"

	"rmqsniff/capture"
	"rmqsniff/codec"
)

// DefaultMaxFrame is four times what a Java peer accepts by default.
const DefaultMaxFrame = 64 << 20

const (
	// idleLife is how long a silent connection is kept. Servers drop theirs after 2 minutes.
	idleLife = 10 * time.Minute
	// An ended connection is remembered, so that its late packets do not begin another.
	endedLife = time.Minute
)

// Config sets up an Assembler.
type Config struct {
	// Open is called once for each connection, before its first frame or event.
	Open func(*Conn) Stream
	// Placed, if set, is told where each segment belongs, before any frame that it completes.
	Placed func(*capture.Segment, Place)
	// MaxFrame is the largest frame that is kept whole; of a larger one, only
	// the header is. 0 means DefaultMaxFrame.
	MaxFrame int
	// Consumers read other protocols than Remoting. Each is called for a stream at its
	// first bytes that are not a Remoting frame, and may return nil.
	Consumers []func(*Link) Consumer
	// Memory is how many bytes the connections may take, with all that they have waiting.
	// One unfinished frame, the largest, may come on top. 0 means 112 MiB, and at most
	// MaxConnections connections.
	Memory int
}

// Assembler tracks connections. It is not safe for concurrent use.
type Assembler struct {
	config Config
	limits limits
	stats  Stats
	now    capture.Time
	swept  capture.Time

	views map[capture.Flow]view
	// lastFlow and lastView save a look-up when packets of one connection follow each other.
	lastFlow capture.Flow
	lastView view
	// halves finds, by either end, the connections of which only one direction has been seen.
	halves map[netip.AddrPort]*Conn

	// Each connection is in one of these lists, least recently active first.
	protected list.List // it is being read, and keeps its place when the table is full
	newcomers list.List // its protocol is unknown or not read, or protected had no room
	closed    list.List
	ended     list.List

	timers    timers
	sightings sightings
	buffers   buffers
	// largest is the framer with the largest buffer, which does not count against the limit.
	largest *framer

	// These are reused from call to call.
	probe codec.Command
	chunk Chunk
	frame Frame
}

// view is a connection as it appears under one pair of addresses.
type view struct {
	conn  *Conn
	flip  Side  // 1 if the pair's order is the reverse of conn.Ends
	alias uint8 // the pair's index in conn.flows
}

// New returns an Assembler.
func New(config Config) *Assembler {
	a := &Assembler{}
	a.configure(config)
	return a
}

func (a *Assembler) configure(config Config) {
	if config.MaxFrame <= 0 {
		config.MaxFrame = DefaultMaxFrame
	}
	a.config = config
	a.limits = limitsFor(config.Memory)
	a.buffers.maxSpare = a.limits.spare
	a.views = map[capture.Flow]view{}
	a.halves = map[netip.AddrPort]*Conn{}
}

// Stats returns the counts so far.
func (a *Assembler) Stats() Stats { return a.stats }

// Add takes the next segment, and keeps no reference to it.
func (a *Assembler) Add(s *capture.Segment) {
	if s == nil {
		return
	}
	if a.views == nil {
		a.configure(Config{})
	}
	if !s.Copy {
		a.Advance(s.Time)
	}
	flow, sender := s.Flow()
	side := Side(sender)
	v := a.lookUp(flow, s, side)

	isNew := v.conn != nil && v.conn.extendedBy(s, side^v.flip)
	seen, repeated := a.sightings.look(s, isNew)
	if v.conn == nil && repeated && seen.conn.translatesTo(s, seen.side) {
		v = a.addView(flow, seen.conn, seen.side^side)
	}
	if v.conn == nil {
		v = a.joinHalf(flow, s, side)
	}
	if v.conn == nil {
		v = a.begin(flow, s)
	}
	if v.conn == nil {
		return
	}

	side ^= v.flip
	repeated = repeated && seen.conn == v.conn
	seen.conn = v.conn
	seen.side = side
	v.conn.add(s, side, v.alias, repeated)
	if a.overBudget() {
		a.shed()
	}
}

// lookUp returns the connection that s belongs to, if it is known. If s begins a later
// connection between the same ports, the earlier one is forgotten.
func (a *Assembler) lookUp(flow capture.Flow, s *capture.Segment, side Side) view {
	if flow != a.lastFlow {
		a.lastFlow = flow
		a.lastView = a.views[flow]
	}
	v := a.lastView
	if v.conn == nil || v.conn.admits(s, side^v.flip) {
		return v
	}
	if v.alias == 0 {
		a.forget(v.conn)
	} else {
		a.removeView(flow)
	}
	return view{}
}

// Advance tells the time, which ends waits that have lasted long enough.
func (a *Assembler) Advance(now capture.Time) {
	a.now = now
	for len(a.timers) > 0 && a.timers[0].deadline <= now {
		heap.Pop(&a.timers).(*Conn).wake(now)
	}
	if now.Sub(a.swept).Abs() >= time.Second {
		a.swept = now
		a.forgetIdle(&a.protected, idleLife)
		a.forgetIdle(&a.newcomers, idleLife)
		a.forgetIdle(&a.ended, endedLife)
	}
}

// Close ends every connection, delivering all that was still waiting.
func (a *Assembler) Close() {
	// Waiting frames first, so that they are not numbered after the ends of other connections.
	for len(a.timers) > 0 {
		heap.Pop(&a.timers).(*Conn).drain()
	}
	// Ending a connection can move another one, so the lists are gone through until all are empty.
	for a.tracked() > a.ended.Len() {
		for _, conns := range [...]*list.List{&a.closed, &a.protected, &a.newcomers} {
			for conns.Len() > 0 {
				a.forget(oldest(conns))
			}
		}
	}
}

// Abandon ends a connection of which nothing more will be captured, as Close would.
func (a *Assembler) Abandon(flow capture.Flow) {
	conn := a.views[flow].conn
	if conn != nil {
		a.forget(conn)
	}
}

func oldest(conns *list.List) *Conn { return conns.Front().Value.(*Conn) }

func (a *Assembler) forgetIdle(conns *list.List, life time.Duration) {
	for conns.Len() > 0 && a.now.Sub(oldest(conns).Last) > life {
		a.forget(oldest(conns))
	}
}

// begin starts a connection, unless s is only an echo of one that is not known.
func (a *Assembler) begin(flow capture.Flow, s *capture.Segment) view {
	isEmpty := s.Flags&capture.SYN == 0 && payloadSize(s) == 0
	if isEmpty || s.Flags&capture.RST != 0 {
		return view{}
	}
	a.makeRoomForConn()
	a.stats.Connections++
	c := &Conn{
		Serial:    uint64(a.stats.Connections),
		Ends:      flow,
		First:     s.Time,
		assembler: a,
		timer:     notTimed,
	}
	for side := range c.directions {
		c.directions[side].conn = c
		c.directions[side].side = Side(side)
	}
	c.layer.attach(c)
	c.moveTo(&a.newcomers)
	a.addHalf(c)
	return a.addView(flow, c, 0)
}

// payloadSize counts the bytes that the capture cut off too.
func payloadSize(s *capture.Segment) int64 { return int64(len(s.Payload)) + int64(s.Missing) }

// addView makes c known under a pair of addresses.
func (a *Assembler) addView(flow capture.Flow, c *Conn, flip Side) view {
	v := view{conn: c, flip: flip, alias: uint8(len(c.flows))}
	c.flows = append(c.flows, flow)
	a.views[flow] = v
	a.lastFlow = flow
	a.lastView = v
	return v
}

func (a *Assembler) removeView(flow capture.Flow) {
	delete(a.views, flow)
	a.lastFlow = capture.Flow{}
	a.lastView = view{}
}

// forget ends a connection and removes every trace of it.
func (a *Assembler) forget(c *Conn) {
	c.end()
	c.moveTo(nil)
	for _, flow := range c.flows {
		if a.views[flow].conn == c {
			a.removeView(flow)
		}
	}
}
