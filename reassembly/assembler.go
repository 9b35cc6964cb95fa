package reassembly

import (
	"container/heap"
	"container/list"
	"time"

	"rmqsniff/capture"
	"rmqsniff/codec"
)

// DefaultMaxFrame is four times what a Java peer accepts by default.
const DefaultMaxFrame = 64 << 20

const (
	// MaxConnections is how many are tracked at once. Beyond it the least recently
	// active is ended; if it goes on, it is picked up like any stream joined late.
	MaxConnections = 52_000
	// minUnproven of them are kept for connections that have not shown a frame yet.
	minUnproven = 1 << 12

	idleLife = 10 * time.Minute // servers drop idle connections after 2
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
}

// Assembler tracks connections. It is not safe for concurrent use.
type Assembler struct {
	config   Config
	stats    Stats
	now      capture.Time
	swept    capture.Time
	views    map[capture.Flow]view
	lastFlow capture.Flow
	lastView view
	// Each list holds *Conn, least recently active first.
	proven, unproven, closed, ended list.List
	timers                          timers
	sightings                       sightings
	buffers                         buffers
	probe                           codec.Command
	frame                           Frame
}

// view is a connection as it appears under one pair of addresses.
type view struct {
	conn  *Conn
	flip  Side  // 1 if the pair's order is the reverse of conn.Ends
	alias uint8 // 0 for conn.Ends itself
}

// New returns an Assembler.
func New(config Config) *Assembler {
	if config.MaxFrame <= 0 {
		config.MaxFrame = DefaultMaxFrame
	}
	return &Assembler{config: config, views: map[capture.Flow]view{}, buffers: buffers{limit: max(maxBuffered, config.MaxFrame+maxHeld)}}
}

// Stats returns the counts so far.
func (a *Assembler) Stats() Stats { return a.stats }

// Memory returns about how many bytes the connections take, with all that they have waiting.
func (a *Assembler) Memory() int { return a.buffers.used + a.tracked()*connOverhead }

func (a *Assembler) tracked() int {
	return a.proven.Len() + a.unproven.Len() + a.closed.Len() + a.ended.Len()
}

// Add takes the next segment, and keeps no reference to it.
func (a *Assembler) Add(s *capture.Segment) {
	if !s.Copy {
		a.Advance(s.Time)
	}
	flow, sender := s.Flow()
	if flow != a.lastFlow {
		a.lastFlow, a.lastView = flow, a.views[flow]
	}
	v, side := a.lastView, Side(sender)
	if v.conn != nil && !v.conn.admits(s, side^v.flip) {
		if v.alias == 0 {
			a.forget(v.conn)
		} else {
			a.unlink(flow)
		}
		v = view{}
	}
	seen, repeated := a.sightings.look(s, v.conn != nil && v.conn.extends(s, side^v.flip))
	if v.conn == nil {
		if repeated && seen.conn.translates(s, seen.side) {
			v = a.alias(flow, seen.conn, seen.side^side)
		} else if v = a.begin(flow, s); v.conn == nil {
			return
		}
	}
	c := v.conn
	side ^= v.flip
	repeated = repeated && seen.conn == c
	seen.conn, seen.side = c, side
	c.add(s, side, v.alias, repeated)
	if a.Memory() > a.buffers.limit {
		a.shed()
	}
}

// Advance tells the time, which ends waits that have lasted long enough.
func (a *Assembler) Advance(now capture.Time) {
	a.now = now
	for len(a.timers) > 0 && a.timers[0].deadline <= now {
		heap.Pop(&a.timers).(*Conn).wake(now)
	}
	if now.Sub(a.swept).Abs() >= time.Second {
		a.swept = now
		a.sweep(&a.proven, idleLife)
		a.sweep(&a.unproven, idleLife)
		a.sweep(&a.ended, endedLife)
	}
}

// Close ends every connection, delivering all that was still waiting.
func (a *Assembler) Close() {
	// Waiting frames first, so that they are not numbered after the ends of other connections.
	for len(a.timers) > 0 {
		heap.Pop(&a.timers).(*Conn).drain()
	}
	for _, l := range [...]*list.List{&a.closed, &a.proven, &a.unproven} {
		for l.Len() > 0 {
			a.forget(oldest(l))
		}
	}
}

func oldest(l *list.List) *Conn { return l.Front().Value.(*Conn) }

func (a *Assembler) sweep(l *list.List, life time.Duration) {
	for l.Len() > 0 && a.now.Sub(oldest(l).Last) > life {
		a.forget(oldest(l))
	}
}

// begin starts a connection, unless s is only an echo of one that is not known.
func (a *Assembler) begin(flow capture.Flow, s *capture.Segment) view {
	if s.Flags&capture.SYN == 0 && len(s.Payload)+int(s.Missing) == 0 || s.Flags&capture.RST != 0 {
		return view{}
	}
	if a.tracked() >= MaxConnections {
		a.forget(oldest(a.expendable()))
	}
	a.stats.Connections++
	c := &Conn{Serial: uint64(a.stats.Connections), Ends: flow, First: s.Time, assembler: a, timer: notTimed}
	for side := range c.directions {
		c.directions[side].conn, c.directions[side].side = c, Side(side)
	}
	c.moveTo(&a.unproven)
	return a.link(flow, view{conn: c})
}

// expendable returns the list that has to give up a connection, and counts it if that may be a loss.
func (a *Assembler) expendable() *list.List {
	switch {
	case a.ended.Len() > 0:
		return &a.ended
	case a.closed.Len() > 0:
		return &a.closed
	}
	if a.stats.ConnLimit++; a.unproven.Len() < minUnproven {
		return &a.proven
	}
	return &a.unproven
}

func (a *Assembler) alias(flow capture.Flow, c *Conn, flip Side) view {
	c.aliases = append(c.aliases, flow)
	return a.link(flow, view{c, flip, uint8(len(c.aliases))})
}

func (a *Assembler) link(flow capture.Flow, v view) view {
	a.views[flow], a.lastFlow, a.lastView = v, flow, v
	return v
}

func (a *Assembler) unlink(flow capture.Flow) {
	delete(a.views, flow)
	a.lastFlow, a.lastView = capture.Flow{}, view{}
}

// forget ends a connection and removes every trace of it.
func (a *Assembler) forget(c *Conn) {
	c.end()
	c.moveTo(nil)
	a.unlink(c.Ends)
	for _, flow := range c.aliases {
		if a.views[flow].conn == c {
			a.unlink(flow)
		}
	}
}

// shed makes room by giving up on what the least active connections wait for.
func (a *Assembler) shed() {
	goal := (a.buffers.limit - a.tracked()*connOverhead) / 4 * 3
	for _, l := range [...]*list.List{&a.closed, &a.unproven, &a.proven} {
		for e := l.Front(); e != nil && a.buffers.used > goal; {
			c := e.Value.(*Conn)
			e = e.Next()
			before := a.buffers.used
			c.drain()
			for side := range c.directions {
				c.directions[side].abandonFrame()
			}
			if a.buffers.used < before && c.Protocol == Remoting {
				a.stats.BufferLimit++
			}
		}
	}
}

// timers is a heap of connections by deadline.
type timers []*Conn

const notTimed = -1

func (t timers) Len() int           { return len(t) }
func (t timers) Less(i, j int) bool { return t[i].deadline < t[j].deadline }
func (t timers) Swap(i, j int) {
	t[i], t[j] = t[j], t[i]
	t[i].timer, t[j].timer = i, j
}

func (t *timers) Push(x any) {
	c := x.(*Conn)
	c.timer, *t = len(*t), append(*t, c)
}

func (t *timers) Pop() any {
	last := len(*t) - 1
	c := (*t)[last]
	c.timer, (*t)[last], *t = notTimed, nil, (*t)[:last]
	return c
}
