package ledger

import (
	"rmqsniff/capture"
	"rmqsniff/codec"
)

// LeftAt returns when the group's last member left, or was last heard of. It is 0 while there is a member.
func (g *GroupState) LeftAt() capture.Time {
	last := g.forgottenLeftAt
	for _, m := range g.Members {
		if m.Left() == 0 {
			return 0
		}
		last = max(last, m.Left())
	}
	return last
}

// Abandoned reports whether a group read a set's queues until its last member left,
// and the capture would have shown a new one.
func (c *Cluster) Abandoned(group *GroupState, set *QueueSet) bool {
	leftAt := group.LeftAt()
	if leftAt == 0 || group.Broadcasts || codec.IsSystemTopic(set.Topic) || !c.SeesAllClientsOf(set.Server) {
		return false
	}
	return group.lastRead(set) >= leftAt.Add(-memberLife)
}

// lastRead returns when the group last pulled, committed or popped in a set, or 0.
func (g *GroupState) lastRead(set *QueueSet) capture.Time {
	reading := g.readingIn(set)
	if reading != nil {
		return reading.readAt
	}
	for _, popped := range g.popped {
		if popped.topic == set.Topic {
			return popped.at
		}
	}
	return 0
}

// isAbandonedAndGrowing keeps the offsets of a group that has gone, so that its lag goes on being counted.
func (c *Cluster) isAbandonedAndGrowing(reading *Reading) bool {
	lastChange := max(reading.Set.GrewAt, reading.readAt)
	return c.Clock.Now.Sub(lastChange) <= Life && c.Abandoned(reading.Group, reading.Set)
}
