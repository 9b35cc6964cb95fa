package reassembly

import (
	"rmqsniff/capture"
)

// followHandshake takes a segment of a connection that is still opening.
func (c *Conn) followHandshake(s *capture.Segment, side Side, repeated bool) {
	switch {
	case s.Flags == capture.SYN:
		c.Dialled = true
		c.Dialer = side
		if !repeated || c.syns == 0 {
			c.syns++
		}
		c.wakeAt(s.Time.Add(synTimeout))
	case s.Flags&capture.SYN != 0:
		c.Dialled = true
		c.Dialer = side.Peer()
		c.established = true
	case c.dialling() && s.Flags&capture.Unreachable != 0:
		c.fail(Unreachable, s.Time)
	case c.dialling() && s.Flags&capture.RST != 0 && side != c.Dialer:
		c.fail(Refused, s.Time)
	case s.Flags&capture.Unreachable == 0:
		c.established = true
		if c.syns > 0 && side == c.Dialer {
			c.Handshake = max(s.Time.Sub(c.First), 1)
		}
	}
}

// fail ends a connection that was never established.
func (c *Conn) fail(kind Kind, at capture.Time) {
	c.emit(Event{
		Kind:     kind,
		Side:     c.Dialer,
		Time:     at,
		Size:     int64(c.syns),
		Duration: max(at.Sub(c.First), 0),
	})
	c.syns = 0
	c.end()
}

func (c *Conn) dialling() bool { return !c.established && c.syns > 0 }

// admits reports whether s belongs to c, and not to a later connection between the same ports.
func (c *Conn) admits(s *capture.Segment, side Side) bool {
	if s.Flags&capture.SYN != 0 {
		return c.admitsSyn(s, side)
	}
	size := payloadSize(s)
	if size == 0 || s.Flags&capture.RST != 0 {
		return true
	}
	d := &c.directions[side]
	if !d.started {
		return !c.ended
	}
	offset := d.offset(s.Seq)
	isNear := max(offset-d.Bytes, d.next-offset) < maxLeap
	if !c.ended {
		return isNear
	}
	isRepetition := offset >= 0 && offset+size <= d.Bytes
	return isNear && isRepetition
}

func (c *Conn) admitsSyn(s *capture.Segment, side Side) bool {
	if c.ended && !s.Copy && s.Time.Sub(c.Last) > copyWindow {
		return false
	}
	d := &c.directions[side]
	if d.started {
		return s.Seq+1 == d.origin
	}
	answersHandshake := s.Flags&capture.ACK != 0 && s.Ack-d.peer().origin < maxSynData
	isDialer := c.Dialled && c.Dialer == side
	return answersHandshake || isDialer
}
