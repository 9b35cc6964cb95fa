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

// sightings remembers recent packets by fingerprint. A newer one may take an older one's slot.
type sightings [1 << 14]sighting

type sighting struct {
	fingerprint uint64
	time        capture.Time
	conn        *Conn
	side        Side
}

// look returns the segment's slot, for the caller to fill in, and whether the slot
// already describes the same transmission.
func (t *sightings) look(s *capture.Segment) (slot *sighting, repeated bool) {
	fingerprint := s.Fingerprint()
	slot = &t[fingerprint%uint64(len(t))]
	if slot.conn != nil && slot.fingerprint == fingerprint && s.Time.Sub(slot.time).Abs() <= copyWindow {
		return slot, true
	}
	*slot = sighting{fingerprint: fingerprint, time: s.Time}
	return slot, false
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
