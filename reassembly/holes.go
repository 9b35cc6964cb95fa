package reassembly

import (
	"math"
	"time"

	"rmqsniff/capture"
)

// How long a hole may stay open before it is a gap.
const (
	// The peer has the bytes, so they will not be sent again; but a mirror port or
	// a second file may still bring them.
	ackedGrace = 500 * time.Millisecond
	// The peer's packets are not captured, so there is no telling.
	blindGrace = 3 * time.Second
	// The peer lacks the bytes too, and the sender backs off between its tries.
	unackedGrace = time.Minute
)

// piece is a segment placed in its stream.
type piece struct {
	offset  int64
	ack     int64 // how much of the peer's stream its sender had received
	data    []byte
	time    capture.Time
	missing int32
	arrival uint32
	flags   capture.Flags
}

const pieceOverhead = 80

func (p *piece) size() int64 { return int64(len(p.data)) + int64(p.missing) }

// pieces is a heap by offset, then by arrival.
type pieces []*piece

func (h pieces) Len() int      { return len(h) }
func (h pieces) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h pieces) Less(i, j int) bool {
	return h[i].offset < h[j].offset || h[i].offset == h[j].offset && h[i].before(h[j])
}
func (h *pieces) Push(x any) { *h = append(*h, x.(*piece)) }
func (h *pieces) Pop() any {
	last := len(*h) - 1
	p := (*h)[last]
	(*h)[last], *h = nil, (*h)[:last]
	return p
}

func (p *piece) before(q *piece) bool { return int32(p.arrival-q.arrival) < 0 }

// inOrder reports whether no hole lies before p. Nothing waits in a stream that is not read.
func (d *direction) inOrder(p *piece) bool {
	return p.offset <= d.next && !d.early || d.mode == opaque
}

// owes reports whether the peer had received bytes of d, when it sent p, that d has
// yet to deliver. Holding p back until then keeps a response behind its request.
func (d *direction) owes(p *piece) bool { return p.ack > max(d.next, d.excused) && d.mode != opaque }

// drain gives up on every hole.
func (c *Conn) drain() { c.release(math.MaxInt64) }

// release delivers the held pieces that can go, and gives up on the holes whose time has come.
func (c *Conn) release(now capture.Time) {
	a, b := &c.directions[0], &c.directions[1]
	for len(a.held)+len(b.held) > 0 {
		if len(a.held) == 0 || len(b.held) > 0 && b.held[0].before(a.held[0]) {
			a, b = b, a
		}
		// Now a holds the earlier of the two first pieces.
		aInOrder, bInOrder := a.inOrder(a.held[0]), len(b.held) > 0 && b.inOrder(b.held[0])
		switch {
		case aInOrder && !b.owes(a.held[0]):
			a.deliverHeld()
		case bInOrder && !a.owes(b.held[0]):
			b.deliverHeld()
		case aInOrder && bInOrder: // each claims to have seen the other
			a.deliverHeld()
		case aInOrder:
			if !b.giveUp(now) {
				return
			}
		default:
			if !a.giveUp(now) {
				return
			}
		}
	}
}

// giveUp passes the hole at d.next if it has been waited for long enough, or
// else arranges to be woken then.
func (d *direction) giveUp(now capture.Time) bool {
	c, peer := d.conn, d.peer()
	waiting := peer.held
	if len(d.held) > 0 {
		waiting = d.held
	}
	p := waiting[0]
	deadline := p.time.Add(unackedGrace)
	if d.early {
		deadline = p.time.Add(reorderTime)
	} else if d.acked > d.next {
		deadline = max(p.time, d.ackedAt).Add(ackedGrace)
	} else if peer.Packets == 0 {
		deadline = p.time.Add(blindGrace)
	}
	if deadline > now {
		if d.heldSize+peer.heldSize <= maxHeld {
			c.wakeAt(deadline)
			return false
		}
		if c.Protocol == Remoting {
			c.assembler.stats.BufferLimit++
		}
	}
	switch {
	case d.early:
		d.early, d.next = false, min(d.next, p.offset)
	case len(d.held) > 0:
		d.skipTo(p.offset, p.time)
	case d.insideFrame():
		d.skipTo(p.ack, p.time)
	default:
		// Only the acknowledgement speaks for this gap, and there is no frame to end.
		// Its size is settled by the next data, which stays welcome if it does come.
		d.excused = p.ack
	}
	return true
}
