package reassembly

import (
	"time"

	"rmqsniff/capture"
)

const (
	// copyWindow is how soon a packet must be seen again to be a copy. It is below
	// TCP's shortest retransmission timeout.
	copyWindow = 100 * time.Millisecond
	maxAliases = 3
)

// maxSightings is how many of the latest packets are remembered.
const maxSightings = 1 << 14

// sightings finds recent packets by fingerprint; a newer one may take an older one's place
// in the index. Only that is read at random, and it is small enough to stay in the cache.
type sightings struct {
	index  [maxSightings]struct{ check, slot uint16 }
	slots  [maxSightings]sighting
	newest uint16
}

type sighting struct {
	fingerprint uint64
	time        capture.Time
	conn        *Conn
	side        Side
}

// look returns the segment's slot, for the caller to fill in, and whether the slot
// already describes the same transmission. If it is known to be novel, no read is waited for.
func (t *sightings) look(s *capture.Segment, novel bool) (slot *sighting, repeated bool) {
	fingerprint := s.Fingerprint()
	entry, check := &t.index[fingerprint%maxSightings], uint16(fingerprint>>48)
	if !novel && entry.check == check {
		if slot = &t.slots[entry.slot]; slot.conn != nil && slot.fingerprint == fingerprint && s.Time.Sub(slot.time).Abs() <= copyWindow {
			return slot, true
		}
	}
	t.newest = (t.newest + 1) % maxSightings
	entry.check, entry.slot, slot = check, t.newest, &t.slots[t.newest]
	*slot = sighting{fingerprint: fingerprint, time: s.Time}
	return slot, false
}

// extends reports whether s takes side's stream further than any packet before it.
func (c *Conn) extends(s *capture.Segment, side Side) bool {
	d := &c.directions[side]
	return s.Flags == capture.ACK && len(s.Payload) > 0 && d.started && d.offset(s.Seq)+int64(len(s.Payload)) > d.high
}

// translates reports whether s, which repeats a packet that side sent on c but
// under other addresses, is that packet after NAT.
func (c *Conn) translates(s *capture.Segment, side Side) bool {
	src, dst := c.Ends[side], c.Ends[side.Peer()]
	if c.list == nil || len(c.aliases) == maxAliases || src.Addr() == s.Src.Addr() && dst.Addr() == s.Dst.Addr() {
		return false
	}
	// Traffic generators give many connections the same numbers. A real stack has a
	// timestamp, or at least a random sequence number; and NAT keeps the client's port if it can.
	return s.Stamp != 0 || s.Seq >= 1<<20 && max(src.Port(), dst.Port()) == max(s.Src.Port(), s.Dst.Port())
}
