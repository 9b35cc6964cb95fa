package capture

import (
	"cmp"
	"io"
	"net/netip"
	"slices"
	"time"
)

// merger is the feed of several inputs, in the order of their corrected times.
type merger struct {
	source  *Source
	waiting []*lane // not reached yet, in order; a rotated set is opened a file at a time
	active  []*lane
	shared  sharing
}

// lane is one input of a merger.
type lane struct {
	*reader
	survey *survey       // nil for a pipe, and once the clocks are aligned
	at     Time          // of its first packet; once it is open, of its latest
	shift  time.Duration // added to its times
	// aligned is set if part of shift puts it on another lane's clock.
	aligned bool
	ready   bool // reader.packet has been read, and not yet used
	ended   bool
	// overlaps is set if another file holds some of the same packets, as none of a rotated set does.
	overlaps bool
	// nearest has the hosts whose connections other files show too. It is true for
	// those to which no other file was captured nearer.
	nearest map[netip.Addr]bool
	// translations leads from a connection's ends in this file to the same ends in
	// an earlier file, where NAT has made them differ.
	translations map[Flow][2]netip.AddrPort
}

func newMerger(s *Source, readers []*reader) (*merger, error) {
	m := &merger{source: s}
	var unfinished error
	for _, r := range readers {
		err := m.addLane(r, len(readers))
		if isUnfinished(err) {
			s.stats.warn("left out %s", err)
			unfinished = cmp.Or(unfinished, err)
		} else if err != nil {
			m.close()
			return nil, err
		}
	}
	if len(m.waiting)+len(m.active) == 0 {
		return nil, unfinished
	}

	sortLanes(m.waiting)
	alignClocks(m.waiting, &s.stats)
	sortLanes(m.waiting)
	for _, l := range m.waiting {
		l.survey = nil
	}
	m.shared = newSharing(s.stats.Overlap)
	return m, nil
}

// addLane surveys a file, which is opened again when its turn comes. A pipe is opened for good.
func (m *merger) addLane(r *reader, files int) error {
	if !r.reopens {
		err := r.open()
		if err == nil {
			m.active = append(m.active, &lane{reader: r})
		}
		return err
	}
	surveyed, err := surveyFile(r.input, files)
	if err == nil {
		m.waiting = append(m.waiting, &lane{reader: r, survey: surveyed, at: surveyed.first})
	}
	return err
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
	now := endOfTime
	if first != nil {
		now = first.packet.Time
	}
	batch := m.source.batch
	if m.shared.release(now, batch) {
		return nil
	}
	if first == nil {
		return io.EOF
	}

	first.ready = false
	first.addToBatch()
	if m.shared.delaysAll || len(m.active) > 1 {
		m.shared.sort(first, batch, &m.source.stats)
	}
	return nil
}

// isOver reports whether the lane has ended, and no copy of its packets is still to come.
func (l *lane) isOver(now Time) bool {
	mayHaveCopies := l.overlaps || !l.reopens
	return l.ended && (!mayHaveCopies || now.Sub(l.at) > copyLag)
}

// earliest returns the lane whose packet comes next, or nil at the end.
func (m *merger) earliest() (*lane, error) {
	for {
		first, err := m.earliestActive()
		if err != nil {
			return nil, err
		}
		m.active = slices.DeleteFunc(m.active, func(l *lane) bool {
			return l.ended && (first == nil || l.isOver(first.packet.Time))
		})
		if len(m.waiting) == 0 || first != nil && first.packet.Time <= m.waiting[0].at {
			return first, nil
		}

		due := m.waiting[0]
		m.waiting = m.waiting[1:]
		m.active = append(m.active, due)
		err = due.open()
		if err != nil {
			return nil, err
		}
		due.timeline.offset = due.shift
		due.timeline.aligned = due.aligned
	}
}

func (m *merger) earliestActive() (*lane, error) {
	var first *lane
	for _, l := range m.active {
		if !l.ready && !l.ended {
			err := l.advance()
			if err != nil {
				return nil, err
			}
		}
		if !l.ended && (first == nil || l.packet.Time < first.packet.Time) {
			first = l
		}
	}
	return first, nil
}

// advance reads the lane's next packet.
func (l *lane) advance() error {
	err := l.read()
	switch err {
	case nil:
		l.at = l.packet.Time
		l.ready = true
	case io.EOF:
		l.ended = true
		l.close()
		l.reader = &reader{reopens: l.reopens} // a connection may keep the lane for long; let its buffers go
	default:
		return err
	}
	return nil
}
