package capture

import (
	"math"
	"slices"
	"time"
)

const (
	// copyLag is how long a packet from a file that does not time its connection is
	// held back, so that the file that does has its turn first. It has to exceed the
	// network's delay, and stay below the time for which reassembly waits at a hole.
	copyLag = 200 * time.Millisecond
	// sightingLead is how far sightings are ahead of the segments. It allows for clocks that drift apart.
	sightingLead = 500 * time.Millisecond

	// Past maxDelayedBytes in a queue, its segments are released early.
	maxDelayedBytes = 16 << 20
	// At maxSharedFlows, connections are given to files afresh.
	maxSharedFlows = 1 << 17
	// maxUnderway is how many of a connection's copies wait to be seen at the client. Older ones are dropped.
	maxUnderway = 64

	endOfTime Time = math.MaxInt64
)

// sharing sorts the packets of connections that are in more than one file. One file, the owner,
// times each connection: the one nearest to the client, or else the first to show it. The
// others give copies, which fill its holes, and the one nearest to the server gives sightings.
type sharing struct {
	flows map[Flow]*sharedFlow
	// delaysAll is set if some files overlap. The owners' segments then wait for sightingLead.
	delaysAll   bool
	own, copies delayQueue
	// arrived has the copies that were underway, and are now to be released.
	arrived []Segment
}

// sharedFlow is a connection that may be in several files.
type sharedFlow struct {
	owner *lane
	// ends are as the owner has them. They, and client, go by the order of the key in sharing.flows.
	ends   Flow
	client int
	// hasCopies is set once a second file has shown it.
	hasCopies bool

	// clientAck and serverAck are the latest acknowledgements that the owner saw, if hasAck is set.
	clientAck, serverAck uint32
	hasAck               bool
	// underway has the copies of the server's packets that have not reached the client.
	// Releasing them would hide the time that the client waited.
	underway []Segment
}

// delayed is a segment that waits in a queue.
type delayed struct {
	Segment
	flow       *sharedFlow // nil if the packet is not TCP
	fromServer bool
}

type delayQueue struct {
	waiting []delayed
	bytes   int
}

func (q *delayQueue) push(d delayed) {
	q.waiting = append(q.waiting, d)
	q.bytes += len(d.Data)
}

// isDue reports whether the oldest segment has waited long enough.
func (q *delayQueue) isDue(now Time, wait time.Duration) bool {
	return len(q.waiting) > 0 && (q.waiting[0].Time < now.Add(-wait) || q.bytes > maxDelayedBytes)
}

func (q *delayQueue) pop() delayed {
	oldest := q.waiting[0]
	q.waiting = q.waiting[1:]
	q.bytes -= len(oldest.Data)
	return oldest
}

func newSharing(overlap bool) sharing {
	return sharing{flows: map[Flow]*sharedFlow{}, delaysAll: overlap}
}

// sort deals with the batch's newest segment, which came from l.
func (sh *sharing) sort(l *lane, b *Batch, stats *Stats) {
	s := &b.Segments[len(b.Segments)-1]
	if !s.IsTCP() {
		if sh.delaysAll {
			sh.own.push(delayed{Segment: b.takeLast()})
		}
		return
	}

	flow, sender := sh.find(l, s)
	fromServer := sender != flow.client
	if flow.owner == l {
		if sh.delaysAll {
			sh.own.push(delayed{Segment: b.takeLast(), flow: flow, fromServer: fromServer})
		}
		return
	}

	stats.Overlap = true
	flow.hasCopies = true
	server := s.Dst
	if fromServer {
		server = s.Src
	}
	if flow.isTimedAtClient() && l.nearest[server.Addr()] && s.Flags&Unreachable == 0 {
		b.Sightings = append(b.Sightings, flow.sighting(s, sender))
	}
	s.Copy = true
	sh.copies.push(delayed{Segment: b.takeLast(), flow: flow, fromServer: fromServer})
}

// find returns the segment's connection, which l takes over if it is the better owner,
// and the sender's index in it.
func (sh *sharing) find(l *lane, s *Segment) (*sharedFlow, int) {
	ends, sender := s.Flow()
	translated := l.translate(ends)
	key, keySender := (&Segment{Src: translated[sender], Dst: translated[1-sender]}).Flow()
	ends[keySender] = s.Src
	ends[1-keySender] = s.Dst

	flow := sh.flows[key]
	if flow == nil {
		if len(sh.flows) == maxSharedFlows {
			clear(sh.flows)
		}
		flow = &sharedFlow{owner: l, ends: ends, client: 1} // the higher port, unless a SYN says otherwise
		sh.flows[key] = flow
	}
	if s.Flags == SYN {
		flow.client = keySender
		flow.hasAck = false
	}
	isNearer := l.nearest[ends[flow.client].Addr()] && !flow.isTimedAtClient()
	if flow.owner != l && (isNearer || flow.owner.isOver(s.Time)) {
		flow.owner = l
		flow.ends = ends
		sh.arrived = append(sh.arrived, flow.underway...)
		flow.underway = nil
	}
	return flow, keySender
}

func (f *sharedFlow) isTimedAtClient() bool { return f.owner.nearest[f.ends[f.client].Addr()] }

func (f *sharedFlow) sighting(s *Segment, sender int) Sighting {
	return Sighting{
		Time:   s.Time,
		Src:    f.ends[sender],
		Dst:    f.ends[1-sender],
		Seq:    s.Seq,
		Ack:    s.Ack,
		Length: s.end() - s.Seq,
	}
}

// seenOnlyBy returns the connections that no other lane has shown, and forgets them.
func (sh *sharing) seenOnlyBy(l *lane) []Flow {
	var flows []Flow
	for key, flow := range sh.flows {
		if flow.owner == l && !flow.hasCopies {
			ends, _ := (&Segment{Src: flow.ends[0], Dst: flow.ends[1]}).Flow()
			flows = append(flows, ends)
			delete(sh.flows, key)
		}
	}
	return flows
}

// longestWait is how long a copy is held back.
func (sh *sharing) longestWait() time.Duration {
	if sh.delaysAll {
		return copyLag + sightingLead
	}
	return copyLag
}

// release moves at most one waiting segment on, and reports whether it did. The files have been read up to now.
func (sh *sharing) release(now Time, b *Batch) bool {
	ownIsDue := sh.own.isDue(now, sightingLead)
	copyIsDue := sh.copies.isDue(now, sh.longestWait())
	if copyIsDue && len(sh.own.waiting) > 0 {
		// Of the two, the one that is due first goes first.
		ownIsDue = sh.own.waiting[0].Time <= sh.copies.waiting[0].Time.Add(copyLag)
	}

	switch {
	case len(sh.arrived) > 0:
		b.Segments = append(b.Segments, sh.arrived[0])
		sh.arrived = sh.arrived[1:]
	case ownIsDue:
		own := sh.own.pop()
		b.Segments = append(b.Segments, own.Segment)
		if own.flow != nil && own.Flags&ACK != 0 {
			sh.acknowledge(&own)
		}
	case copyIsDue:
		copied := sh.copies.pop()
		if copied.fromServer && copied.flow.isUnderway(&copied.Segment) {
			copied.flow.holdBack(copied.Segment)
		} else {
			b.Segments = append(b.Segments, copied.Segment)
		}
	default:
		return false
	}
	return true
}

// acknowledge notes what an owner's segment shows to have arrived, and lets those copies go.
func (sh *sharing) acknowledge(own *delayed) {
	flow := own.flow
	switch {
	case own.fromServer:
		flow.serverAck = own.Ack
	case flow.hasAck:
		flow.clientAck = own.Ack
	default:
		flow.hasAck = true
		flow.clientAck = own.Ack
		flow.serverAck = own.Seq
	}
	sh.letArrive(flow)
}

// ownerEnded lets the copies go that were held back while l might still have shown their arrival.
func (sh *sharing) ownerEnded(l *lane) {
	for _, flow := range sh.flows {
		if flow.owner == l {
			sh.letArrive(flow)
		}
	}
}

// letArrive lets the copies go that are no longer underway.
func (sh *sharing) letArrive(flow *sharedFlow) {
	flow.underway = slices.DeleteFunc(flow.underway, func(s Segment) bool {
		if flow.isUnderway(&s) {
			return false
		}
		sh.arrived = append(sh.arrived, s)
		return true
	})
}

// isUnderway reports whether the client's file has yet to show that a packet of the server's arrived.
func (f *sharedFlow) isUnderway(s *Segment) bool {
	endedBefore := f.owner.ended && s.Time > f.owner.at.Add(-copyLag)
	switch {
	case !f.isTimedAtClient() || !f.hasAck || endedBefore:
		return false
	case s.end() == s.Seq:
		return s.Flags&ACK != 0 && seqAfter(s.Ack, f.serverAck)
	}
	return seqAfter(s.end(), f.clientAck)
}

func (f *sharedFlow) holdBack(s Segment) {
	if len(f.underway) == maxUnderway {
		f.underway = slices.Delete(f.underway, 0, 1)
	}
	f.underway = append(f.underway, s)
}
