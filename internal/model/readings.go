package model

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/bounded"
	"rmqsniff/internal/record"
)

type readingKey struct {
	group string
	set   *QueueSet
}

// Reading is a group's positions in the queues that one topic has on one broker.
type Reading struct {
	Group *Group
	Set   *QueueSet
	// Began is when the group was first seen here. Delivered counts the messages that it has been given since.
	Began     capture.Time
	Delivered int64

	// Pops is set if the group pops here. It then has no positions.
	Pops bool

	// backlog is nil until a pop has been answered.
	backlog *popBacklog
	// readAt is the time of the latest pull, commit or pop.
	readAt capture.Time
	places []*place // sorted by queue id
	// lite is set once a lite pull consumer has pulled.
	lite bool
	// busy counts the places that have a history.
	busy    int
	charged int // bytes
}

// Readings yields what each group reads.
func (m *Model) Readings() iter.Seq[*Reading] { return m.readings.Values() }

func (r *Reading) key() readingKey { return readingKey{group: r.Group.Name, set: r.Set} }

// Positions yields the group's place in each queue, in the order of their ids.
func (r *Reading) Positions() iter.Seq[Position] {
	return func(yield func(Position) bool) {
		for _, p := range r.places {
			if !yield(Position{Reading: r, place: p}) {
				return
			}
		}
	}
}

// HasTraffic reports whether any of the positions has moved or been behind lately.
func (r *Reading) HasTraffic() bool { return r.busy > 0 }

// search returns the index that a queue's place has, or would have.
func (r *Reading) search(id int32) (int, bool) {
	if id >= 0 && int(id) < len(r.places) && r.places[id].id == id {
		return int(id), true
	}
	return slices.BinarySearchFunc(r.places, id, func(p *place, id int32) int { return cmp.Compare(p.id, id) })
}

// Position returns the group's position in a queue. It is empty if there is none, or if r is nil.
func (r *Reading) Position(id int32) Position {
	if r == nil {
		return Position{}
	}
	i, found := r.search(id)
	if !found {
		return Position{}
	}
	return Position{Reading: r, place: r.places[i]}
}

// readingOf returns the reading that a frame is about. It is nil if the frame does not say which that is, or if there is no room.
func (m *Model) readingOf(r *record.Record, server *Server) *Reading {
	if r.Group == "" || r.Topic == "" || record.IsSystemGroup(r.Group) {
		return nil
	}
	set := m.setOf(r.Topic, m.brokerOf(server, r.Broker), bounded.Routine)
	if set == nil {
		return nil
	}
	return m.readingIn(set, r.Group)
}

// readingIn returns nil if there is no room. A group whose topic is taking messages displaces one that is idle.
func (m *Model) readingIn(set *QueueSet, name string) *Reading {
	key := readingKey{group: name, set: set}
	urgency := m.urgencyOf(set)
	reading := m.readings.Admit(key, urgency)
	if reading == nil || reading.Group != nil {
		return reading
	}
	group := m.groupOf(name, urgency)
	if group == nil {
		m.readings.Delete(key)
		return nil
	}
	*reading = Reading{Group: group, Set: set, Began: m.Now()}
	set.readings = append(set.readings, reading)
	group.Readings = append(group.Readings, reading)
	return reading
}

func (m *Model) urgencyOf(set *QueueSet) bounded.Urgency {
	if m.isQuiet(set) {
		return bounded.Routine
	}
	return bounded.Urgent
}

func (m *Model) forgetReading(reading *Reading) {
	if reading.Group == nil {
		return
	}
	for _, p := range reading.places {
		m.dropHistory(reading, p)
	}
	m.readings.Refund(reading.charged)
	isThis := func(other *Reading) bool { return other == reading }
	reading.Set.readings = slices.DeleteFunc(reading.Set.readings, isThis)
	reading.Group.Readings = slices.DeleteFunc(reading.Group.Readings, isThis)
}

func (m *Model) chargeReading(reading *Reading, bytes int, urgency bounded.Urgency) bool {
	if !m.readings.Charge(bytes, urgency) {
		return false
	}
	reading.charged += bytes
	return true
}

func (m *Model) refundReading(reading *Reading, bytes int) {
	m.readings.Refund(bytes)
	reading.charged -= bytes
}

// placeOf returns the group's place in a queue, which it adds if need be. It returns nil if there is no room.
func (m *Model) placeOf(reading *Reading, id int32) *place {
	i, found := reading.search(id)
	if found {
		return reading.places[i]
	}
	if len(reading.places) == maxQueuesOfSet || !m.chargeReading(reading, placeCost, m.urgencyOf(reading.Set)) {
		return nil
	}
	p := &place{id: id, committed: record.NoOffset, pulled: record.NoOffset}
	reading.places = slices.Insert(growSlowly(reading.places), i, p)
	return p
}

// positionOf returns the position that a frame is about. It is empty if the frame does not say which that is.
func (m *Model) positionOf(r *record.Record, server *Server) Position {
	if r.QueueID < 0 {
		return Position{}
	}
	reading := m.readingOf(r, server)
	if reading == nil {
		return Position{}
	}
	p := m.placeOf(reading, r.QueueID)
	if p == nil {
		return Position{}
	}
	if !p.is(selected) && m.Selects(r) {
		p.set(selected, true)
	}
	return Position{Reading: reading, place: p}
}

// read takes a pull or a commit, which only the queue's consumer sends.
func (m *Model) read(r *record.Record, step *Step) {
	p := m.positionOf(r, step.link.server)
	if !p.Exists() {
		return
	}
	step.Position = p
	before := p.place.reader
	reader := before
	if !isRelayOf(before, r.Conn) {
		reader = m.readerOf(r, step.link, p)
	}
	if reader != before {
		step.TakenFrom = before
		p.place.history.changeHands(before, reader, r.Time)
		m.clientOf(r, step.link).Consumes.add(r.Group)
	}
	p.place.reader = reader
	p.place.readAt = r.Time
	p.Reading.readAt = r.Time

	offset, commits := r.Commit()
	if r.Op.Action == record.Pull {
		// A push consumer that commits apart from its pulls, as that for .NET does, pulls, handles and commits in turn.
		worksInTurn := !commits && p.Reading.IsPushed()
		if worksInTurn && p.isPulledAgain(r) { // so it has failed, and stands where it stood
			offset, commits = p.place.pulled, true
		}
		p.pull(r, step)
		if worksInTurn && r.Time.Sub(p.place.committedAt) < time.Second { // so it was busy until now
			step.PullPause = 0
		}
	}
	if commits {
		m.commit(r, p, offset)
		step.Committed = true
	}
}

// isPulledAgain reports whether a pull asks for the messages that the last one was given, and that no commit has passed.
func (p Position) isPulledAgain(r *record.Record) bool {
	h, from := p.place.history, r.Pulling().From
	isAtCommit := p.place.committed == from || p.place.committed == record.NoOffset
	return h != nil && h.awaitsPull && from != record.NoOffset && from == p.place.pulled && isAtCommit
}

func (p Position) pull(r *record.Record, step *Step) {
	pull := r.Pulling()
	if pull.From != record.NoOffset {
		step.PulledBack = max(0, p.place.pulled-pull.From)
	}
	p.place.pulled = pull.From
	p.Reading.lite = p.Reading.lite || pull.Lite
	h := p.place.history
	if h != nil && h.awaitsPull {
		h.awaitsPull = false
		step.PullPause = r.Time.Sub(h.delivered)
	}
}

// isRelayOf reports whether a connection comes from the proxy that a member talks to.
// A proxy also commits for its clients at times of its own, which makes it no consumer.
func isRelayOf(member *Member, conn *record.Conn) bool {
	if member == nil {
		return false
	}
	outer := member.Link.Conn
	return outer.Server.Addr() == conn.Client.Addr() && outer.Server != conn.Server && outer.ClosedAt == 0
}

func (m *Model) pulled(r *record.Record, step *Step) {
	if r.Forwarded { // the consumer's own hop has its position
		m.endGiven(r, step.link.server)
		return
	}
	p := m.positionOf(r, step.link.server)
	if !p.Exists() {
		return
	}
	step.Position = p
	p.place.set(refused, r.Status == record.Error)
	end, ok := r.QueueEnd()
	if ok {
		m.takeEnd(r, p.Reading.Set, end)
	}
	outcome := r.Pulled().Outcome
	if outcome != record.PullFound && outcome != record.PullSkipped {
		return
	}
	p.Reading.Delivered += step.ClientFlow().Delivered
	h := m.historyOf(p)
	switch {
	case h == nil:
	case outcome == record.PullFound:
		h.delivered = r.Time
		h.awaitsPull = true
		h.firstDelivered = cmp.Or(h.firstDelivered, r.Time)
	default:
		h.skipped = r.Time
	}
}

// offsetGiven takes a broker's word for a group's offset as a commit.
func (m *Model) offsetGiven(r *record.Record, step *Step) {
	offset, ok := r.GroupOffset()
	if !ok || offset == record.NoOffset || r.Forwarded {
		return
	}
	p := m.positionOf(r, step.link.server)
	if p.Exists() {
		m.commit(r, p, offset)
		step.Position = p
		step.Committed = true
	}
}

// tidyReadings lets go of the places that are no longer seen, and of the histories of those that have come to rest.
func (m *Model) tidyReadings() {
	for _, reading := range m.readings.All() {
		reading.places = slices.DeleteFunc(reading.places, func(p *place) bool {
			if p.history != nil {
				m.dropOldWork(p.history)
			}
			outlived := m.hasOutlived(reading, p)
			if outlived || p.history.isAtRest(m.Clock.Now) {
				m.dropHistory(reading, p)
			}
			if outlived {
				m.refundReading(reading, placeCost)
			}
			return outlived
		})
	}
}

// hasOutlived reports whether a place is too old to be believed. At a broker, where
// no other reader can have taken over unseen, it holds for as long as its queue grows.
func (m *Model) hasOutlived(reading *Reading, p *place) bool {
	if m.Now().Sub(max(p.readAt, p.committedAt)) <= queueLife || m.isAbandonedAndGrowing(reading) {
		return false
	}
	queue := reading.Set.Queue(p.id)
	grows := queue != nil && queue.Growth != nil && m.Now().Sub(queue.Growth.Last.Time) <= queueLife
	return !grows || !m.SeesAllClientsOf(reading.Set.Server)
}
