package model

import (
	"slices"
	"time"

	"rmqsniff/capture"
	"rmqsniff/codec"
	"rmqsniff/internal/record"
)

// Things end. A group that has gone is followed for a time that depends on how long it had been there.
const (
	// A group that came during the capture and left within shortLife was a job of the moment.
	shortLife = 10 * time.Minute
	// Such a newcomer is followed for lifeFactor times as long as it lived, and at least for shortLife.
	lifeFactor = 10
	// longestAbsence is a broker's default fileReservedTime. After that, what waits for a group is deleted.
	longestAbsence = 72 * time.Hour
)

// LeftAt returns when the group's last member left, or was last heard of. It is 0 while there is a member.
func (g *Group) LeftAt() capture.Time {
	last := g.forgottenLeftAt
	for _, member := range g.Members {
		if member.Left() == 0 {
			return 0
		}
		last = max(last, member.Left())
	}
	return last
}

// WasShortLived reports whether the group both came and went during the capture, within a few minutes.
func (g *Group) WasShortLived() bool {
	leftAt := g.LeftAt()
	return g.cameAt != 0 && leftAt != 0 && leftAt.Sub(g.cameAt) < shortLife
}

// hasEnded reports whether a group has been gone for so long that it is not expected back.
func (m *Model) hasEnded(group *Group) bool {
	leftAt := group.LeftAt()
	awaited := longestAbsence
	if group.cameAt != 0 {
		awaited = min(max(lifeFactor*leftAt.Sub(group.cameAt), shortLife), longestAbsence)
	}
	return leftAt != 0 && m.Now().Sub(leftAt) > awaited
}

func (m *Model) tidyGroups() {
	for group := range m.groups.Values() {
		if m.hasEnded(group) {
			m.deleteGroup(group)
		}
	}
}

func (m *Model) deleteGroup(group *Group) {
	for _, reading := range slices.Clone(group.Readings) {
		m.readings.Delete(reading.key())
	}
	for _, member := range slices.Clone(group.Members) {
		m.members.Delete(member.key)
	}
	m.groups.Delete(group.Name)
}

// deleted takes the answer to an operator who removes a group or a topic from one broker.
func (m *Model) deleted(r *record.Record, server *Server) {
	if r.Status != record.OK {
		return
	}
	broker := m.brokerOf(server, r.Broker)
	set := m.sets.Get(setKey{topic: r.Topic, broker: broker})
	if set != nil && r.Op.Action == record.DeleteTopic {
		m.deleteSet(set)
	}
	group := m.Group(r.Group)
	if group == nil || r.Op.Action != record.DeleteGroup {
		return
	}
	for _, reading := range slices.Clone(group.Readings) {
		if reading.Set.broker == broker {
			m.readings.Delete(reading.key())
		}
	}
	if len(group.Readings) == 0 && group.LeftAt() != 0 {
		m.deleteGroup(group)
	}
}

// Abandoned reports whether a group read a set's queues until its last member left,
// and the capture would have shown a new one.
func (m *Model) Abandoned(group *Group, set *QueueSet) bool {
	leftAt := group.LeftAt()
	if leftAt == 0 || group.Broadcasts || codec.IsSystemTopic(set.Topic) || !m.SeesAllClientsOf(set.Server) {
		return false
	}
	reading := group.ReadingIn(set)
	return reading != nil && reading.readAt >= leftAt.Add(-memberLife)
}

// isAbandonedAndGrowing keeps the offsets of a group that has gone, so that its lag goes on being counted.
func (m *Model) isAbandonedAndGrowing(reading *Reading) bool {
	lastChange := max(reading.Set.GrewAt, reading.readAt)
	return m.Now().Sub(lastChange) <= Life && m.Abandoned(reading.Group, reading.Set)
}
