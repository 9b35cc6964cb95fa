package capture

import (
	"bytes"
	"cmp"
	"io"
	"slices"
	"time"
)

// copyLag is how long a packet from a file that does not time its connection is
// held back, so that the file that does has its turn first. It has to exceed the
// network's delay, and stay below the time for which reassembly waits at a hole.
const copyLag = 200 * time.Millisecond

// The limits of merging. Past the first, copies are released early; at the second,
// connections are given to files afresh.
const (
	maxLaggingBytes = 16 << 20
	maxOwnedFlows   = 1 << 17
)

// merger is the feed of several inputs, in the order of their corrected times.
type merger struct {
	source       *Source
	waiting      []*lane // not reached yet, in order; a rotated set is opened a file at a time
	active       []*lane
	owners       map[Flow]*lane
	lagging      []Segment
	laggingBytes int
}

// lane is one input of a merger.
type lane struct {
	*reader
	at    Time          // of its first packet; once it is open, of its latest
	shift time.Duration // added to its times
	stale bool          // packet has been used
	ended bool
	// overlaps is set if another file holds some of the same packets, as none of a rotated set does.
	overlaps bool
}

func newMerger(s *Source, readers []*reader) (*merger, error) {
	m := &merger{source: s, owners: map[Flow]*lane{}}
	for _, r := range readers {
		l := &lane{reader: r, stale: true}
		if r.reopens {
			m.waiting = append(m.waiting, l)
			continue
		}
		if err := r.open(); err != nil {
			m.close()
			return nil, err
		}
		m.active = append(m.active, l)
	}
	if err := alignClocks(m.waiting, &s.stats); err != nil {
		m.close()
		return nil, err
	}
	sortLanes(m.waiting)
	return m, nil
}

func sortLanes(lanes []*lane) {
	slices.SortFunc(lanes, func(a, b *lane) int {
		return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.input.Name, b.input.Name))
	})
}

func (m *merger) close() {
	for _, l := range m.active {
		l.close()
	}
}

func (m *merger) next() error {
	first, err := m.earliest()
	if err != nil {
		return err
	}
	b := m.source.batch
	if len(m.lagging) > 0 && (first == nil || first.packet.Time.Sub(m.lagging[0].Time) > copyLag || m.laggingBytes > maxLaggingBytes) {
		b.Segments = append(b.Segments, m.lagging[0])
		m.laggingBytes -= len(m.lagging[0].Data)
		m.lagging = m.lagging[1:]
		return nil
	}
	if first == nil {
		return io.EOF
	}
	first.stale = true
	m.source.add(&first.packet, &first.decoder)
	if s := b.Segments[len(b.Segments)-1]; s.IsTCP() && (first.overlaps || len(m.active) > 1) && !m.owns(first, &s) {
		b.Segments, b.arena = b.Segments[:len(b.Segments)-1], b.arena[:len(b.arena)-len(s.Data)]
		s.Data, s.Payload, s.Copy = bytes.Clone(s.Data), bytes.Clone(s.Payload), true
		m.lagging, m.laggingBytes = append(m.lagging, s), m.laggingBytes+len(s.Data)
	}
	return nil
}

// owns reports whether l times the segment's connection: the first file to show it does, until that file ends.
func (m *merger) owns(l *lane, s *Segment) bool {
	flow, _ := s.Flow()
	if owner := m.owners[flow]; owner != nil && (!owner.ended || s.Time.Sub(owner.at) <= copyLag) {
		return owner == l
	}
	if len(m.owners) == maxOwnedFlows {
		clear(m.owners)
	}
	m.owners[flow] = l
	return true
}

// earliest returns the lane whose packet comes next, or nil at the end.
func (m *merger) earliest() (first *lane, err error) {
	for _, l := range m.active {
		if l.stale && !l.ended {
			if err := l.advance(); err != nil {
				return nil, err
			}
		}
		if !l.ended && (first == nil || l.packet.Time < first.packet.Time) {
			first = l
		}
	}
	// An ended lane stays for a moment, so that the copies of its last packets are still seen as such.
	m.active = slices.DeleteFunc(m.active, func(l *lane) bool {
		return l.ended && (first == nil || first.packet.Time.Sub(l.at) > copyLag)
	})
	if len(m.waiting) == 0 || first != nil && first.packet.Time <= m.waiting[0].at {
		return first, nil
	}
	l := m.waiting[0]
	m.waiting, m.active = m.waiting[1:], append(m.active, l)
	if err := l.open(); err != nil {
		return nil, err
	}
	return m.earliest()
}

// advance reads the lane's next packet.
func (l *lane) advance() error {
	switch err := l.read(); err {
	case nil:
		l.packet.Time = l.packet.Time.Add(l.shift)
		l.at, l.stale = l.packet.Time, false
	case io.EOF:
		l.ended = true
		l.close()
		l.reader = &reader{} // owners may keep the lane for long; let its buffers go
	default:
		return err
	}
	return nil
}
