package ledger

import (
	"cmp"
	"iter"
	"slices"

	"rmqsniff/capture"
	"rmqsniff/internal/insight/recent"
	"rmqsniff/internal/record"
)

type readingKey struct{ group, topic, broker string }

// Reading is a group's positions in the queues that one topic has on one broker.
type Reading struct {
	Group *GroupState
	Set   *QueueSet
	// Began is when the group was first seen here. Delivered counts the messages that it has been given since.
	Began     capture.Time
	Delivered int64

	// readAt is the time of the latest pull or commit.
	readAt capture.Time
	places []*place // sorted by queue id
	// lite is set once a lite pull consumer has pulled.
	lite bool
	// busy counts the places that have a history.
	busy    int
	charged int // bytes
}

// isIdle reports whether the group has had nothing to read here lately.
func (r *Reading) isIdle() bool { return r.busy == 0 }

// Readings yields what each group reads.
func (c *Cluster) Readings() iter.Seq[*Reading] {
	return func(yield func(*Reading) bool) {
		for _, reading := range c.readings.All() {
			if !yield(reading) {
				return
			}
		}
	}
}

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
func (r *Reading) HasTraffic() bool { return !r.isIdle() }

// search returns the index that a queue's place has, or would have.
func (r *Reading) search(id int32) (int, bool) {
	if int(id) < len(r.places) && r.places[id].id == id {
		return int(id), true
	}
	return slices.BinarySearchFunc(r.places, id, func(p *place, id int32) int { return cmp.Compare(p.id, id) })
}

// position returns the group's position in a queue. It is empty if there is none, or if r is nil.
func (r *Reading) position(id int32) Position {
	if r == nil {
		return Position{}
	}
	i, found := r.search(id)
	if !found {
		return Position{}
	}
	return Position{Reading: r, place: r.places[i]}
}

// readingOf returns nil if there is no room. A group whose topic is taking messages displaces one that is idle.
func (c *Cluster) readingOf(key readingKey) *Reading {
	if c.readings.Get(key) != nil {
		return c.readings.Admit(key, recent.Routine)
	}
	urgency := c.urgencyOf(c.sets.Get(setKey{topic: key.topic, broker: key.broker}))
	set := c.setOf(key.topic, key.broker, urgency)
	if set == nil {
		return nil
	}
	group := c.groupOf(key.group, urgency)
	if group == nil {
		return nil
	}
	reading := c.readings.Admit(key, urgency)
	if reading == nil {
		return nil
	}
	*reading = Reading{Group: group, Set: set, Began: c.Clock.Now}
	set.readings++
	group.Readings = append(group.Readings, reading)
	return reading
}

func (c *Cluster) urgencyOf(set *QueueSet) recent.Urgency {
	if set == nil || c.isQuiet(set) {
		return recent.Routine
	}
	return recent.Urgent
}

func (c *Cluster) forgetReading(reading *Reading) {
	c.readings.Refund(reading.charged)
	reading.Set.readings--
	group := reading.Group
	group.Readings = slices.DeleteFunc(group.Readings, func(other *Reading) bool { return other == reading })
}

func (c *Cluster) chargeReading(reading *Reading, bytes int, urgency recent.Urgency) bool {
	if !c.readings.Charge(bytes, urgency) {
		return false
	}
	reading.charged += bytes
	return true
}

func (c *Cluster) refundReading(reading *Reading, bytes int) {
	c.readings.Refund(bytes)
	reading.charged -= bytes
}

// placeOf returns the group's place in a queue, which it adds if need be. It returns nil if there is no room.
func (c *Cluster) placeOf(reading *Reading, id int32) *place {
	i, found := reading.search(id)
	if found {
		return reading.places[i]
	}
	if len(reading.places) == maxQueuesOfSet || !c.chargeReading(reading, placeCost, c.urgencyOf(reading.Set)) {
		return nil
	}
	p := &place{id: id, committed: record.NoOffset, pulled: record.NoOffset}
	reading.places = slices.Insert(growSlowly(reading.places), i, p)
	return p
}

// positionOf returns the position that a frame is about. It is empty if the frame does not say which that is.
func (c *Cluster) positionOf(r *record.Record, server *Server) Position {
	if r.Group == "" || r.Topic == "" || r.QueueID < 0 || record.IsSystemGroup(r.Group) {
		return Position{}
	}
	reading := c.readingOf(readingKey{group: r.Group, topic: r.Topic, broker: c.brokerOf(r, server)})
	if reading == nil {
		return Position{}
	}
	p := c.placeOf(reading, r.QueueID)
	if p == nil {
		return Position{}
	}
	if !p.is(selected) && c.selects(r) {
		p.set(selected, true)
	}
	return Position{Reading: reading, place: p}
}

// read takes a pull or a commit, which only the queue's consumer sends.
func (c *Cluster) read(r *record.Record, change *Change) {
	p := c.positionOf(r, change.server)
	if !p.Exists() {
		return
	}
	change.Position = p
	before := p.place.reader
	reader := before
	if !isRelayOf(before, r.Conn) {
		reader = c.readerOf(r, change.link, p)
	}
	if reader != before {
		change.TakenFrom = before
		p.place.history.changeHands(before, reader, r.Time)
		c.clientOf(r, change.link).consumes.add(r.Group)
	}
	p.place.reader = reader
	p.place.readAt = r.Time
	p.Reading.readAt = r.Time

	if r.Op.Action == record.Pull {
		p.pull(r, change)
	}
	offset, commits := r.Commit()
	if commits {
		c.commit(r, p, offset)
		change.Committed = true
	}
}

func (p Position) pull(r *record.Record, change *Change) {
	pull := r.Pulling()
	if pull.From != record.NoOffset {
		change.PulledBack = max(0, p.place.pulled-pull.From)
	}
	p.place.pulled = pull.From
	p.Reading.lite = p.Reading.lite || pull.Lite
	h := p.place.history
	if h != nil && h.awaitsPull {
		h.awaitsPull = false
		change.PullPause = r.Time.Sub(h.delivered)
	}
}

// isRelayOf reports whether a connection comes from the proxy that a member talks to.
// A proxy also commits for its clients at times of its own, which makes it no consumer.
func isRelayOf(m *Member, conn *record.Conn) bool {
	if m == nil {
		return false
	}
	outer := m.Link.Conn
	return outer.Server.Addr() == conn.Client.Addr() && outer.Server != conn.Server && outer.ClosedAt == 0
}

func (c *Cluster) pulled(r *record.Record, change *Change) {
	if r.Forwarded { // the consumer's own hop has its position
		c.endGiven(r, change.server)
		return
	}
	p := c.positionOf(r, change.server)
	if !p.Exists() {
		return
	}
	change.Position = p
	p.place.set(refused, r.Status == record.Error)
	end, ok := r.QueueEnd()
	if ok {
		c.takeEnd(r, p.Reading.Set, end)
	}
	outcome := r.Pulled().Outcome
	if outcome != record.PullFound && outcome != record.PullSkipped {
		return
	}
	p.Reading.Delivered += int64(len(r.Messages()))
	h := c.historyOf(p)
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
func (c *Cluster) offsetGiven(r *record.Record, change *Change) {
	offset, ok := r.GroupOffset()
	if !ok || offset == record.NoOffset || r.Forwarded {
		return
	}
	p := c.positionOf(r, change.server)
	if p.Exists() {
		c.commit(r, p, offset)
		change.Position = p
		change.Committed = true
	}
}

// tidyReadings lets go of the places that are no longer seen, and of the histories of those that have come to rest.
func (c *Cluster) tidyReadings() {
	for _, reading := range c.readings.All() {
		reading.places = slices.DeleteFunc(reading.places, func(p *place) bool {
			outlived := c.hasOutlived(reading, p)
			if outlived || p.history.isAtRest(c.Clock.Now) {
				c.dropHistory(reading, p)
			}
			if outlived {
				c.refundReading(reading, placeCost)
			}
			return outlived
		})
	}
}

// hasOutlived reports whether a place is too old to be believed. At a broker, where
// no other reader can have taken over unseen, it holds for as long as its queue grows.
func (c *Cluster) hasOutlived(reading *Reading, p *place) bool {
	if c.Clock.Now.Sub(max(p.readAt, p.committedAt)) <= queueLife || c.isAbandonedAndGrowing(reading) {
		return false
	}
	queue := reading.Set.Queue(p.id)
	grows := queue != nil && queue.Growth != nil && c.Clock.Now.Sub(queue.Growth.Last.Time) <= queueLife
	return !grows || !c.SeesAllClientsOf(reading.Set.Server)
}
