package model

import (
	"net/netip"
	"slices"
	"time"

	"rmqsniff/capture"
)

// UnreadAfter is how long a queue must take messages without a reader to be called unread.
// A hand-over takes one rebalance, which comes within 20 s.
const UnreadAfter = 30 * time.Second

// UnreadQueue is a queue that takes messages, and that a group which reads its topic passes by.
type UnreadQueue struct {
	Queue
	Set    *QueueSet
	Growth Growth
	// Position is empty if the group was never seen to touch the queue.
	Position Position
	// For is how long this has been seen to last.
	For time.Duration
	// Uncommitted is set if the group is given the queue's messages, but has never committed any.
	Uncommitted bool
	// Waiting counts the unread messages. Without a commit, it has only those stored during the capture.
	Waiting int64
}

// activePeriod is when a group was seen to read a topic, or to subscribe to it.
type activePeriod struct{ from, until capture.Time }

func (a *activePeriod) add(from, until capture.Time) {
	if a.from == 0 || from < a.from {
		a.from = from
	}
	a.until = max(a.until, until)
}

// Unread returns the queues that a group has passed by for at least that long, where the capture can tell.
func (m *Model) Unread(group *Group, least time.Duration) []UnreadQueue {
	return m.unread(group, least, func(server netip.AddrPort) bool { return m.SeesWholeGroup(group, server) })
}

// UnreadBySeenMembers is Unread at a broker, for a group of which a member is known to be silent.
func (m *Model) UnreadBySeenMembers(group *Group, least time.Duration) []UnreadQueue {
	return m.unread(group, least, m.SeesAllClientsOf)
}

func (m *Model) unread(group *Group, least time.Duration, canTell func(server netip.AddrPort) bool) []UnreadQueue {
	if group.Pops {
		return nil
	}
	var unread []UnreadQueue
	for _, name := range group.Topics() {
		topic := m.topics.Get(name)
		if topic == nil || !topic.hasGrown() {
			continue
		}
		// Each broadcasting member reads every queue, at its own pace and without commits. Only reading none is sure to be wrong.
		if group.Broadcasts && group.DeliveredOf(name).Known {
			continue
		}
		active := group.activeIn(name)
		if active.until == 0 {
			continue
		}
		active.from = max(active.from, group.SettledSince())
		for _, set := range topic.Sets {
			queues := unreadIn(set, group, active, least)
			if len(queues) > 0 && canTell(set.Server) {
				unread = append(unread, queues...)
			}
		}
	}
	return unread
}

func (g *Group) activeIn(topic string) activePeriod {
	var active activePeriod
	for _, reading := range g.Readings {
		if reading.Set.Topic == topic && reading.readAt != 0 {
			active.add(reading.Began, reading.readAt)
		}
	}
	if g.PullsItself { // it reads when its application chooses to
		return active
	}
	for _, member := range g.Members {
		// Behind a proxy, a member may ask for messages only now and then.
		if member.Left() == 0 && member.FilterOf(topic) != "" && !member.Link.server.isProxy {
			active.add(member.Since, member.Link.LastRequest)
		}
	}
	return active
}

func unreadIn(set *QueueSet, group *Group, active activePeriod, least time.Duration) []UnreadQueue {
	if set.GrewAt.Sub(active.from) < least {
		return nil
	}
	reading := group.ReadingIn(set)
	var unread []UnreadQueue
	for i := range set.Queues {
		queue := &set.Queues[i]
		if queue.Growth == nil {
			continue
		}
		found := measureUnread(queue, reading, active)
		if found.For >= least {
			found.Set = set
			found.Queue = Queue{Topic: set.Topic, Broker: set.broker.Label, ID: queue.ID}
			unread = append(unread, found)
		}
	}
	if !group.ShouldRead(set) {
		return nil
	}
	return unread
}

// measureUnread measures how long a queue has grown without a pull or a commit. The reading may be nil.
func measureUnread(queue *QueueState, reading *Reading, active activePeriod) UnreadQueue {
	found := UnreadQueue{
		Growth:   *queue.Growth,
		Position: reading.Position(queue.ID),
		Waiting:  queue.End - queue.Growth.From,
	}
	since := max(active.from, queue.Growth.First.Time)
	p := found.Position
	switch {
	case !p.Exists():
	case p.awaitsFirstCommit() && queue.Growth.Sends > 0: // a slave takes no sends, and gets no commits
		found.Uncommitted = true
		since = max(since, p.place.history.firstDelivered)
	default:
		since = max(since, p.place.readAt)
	}
	if p.Exists() && p.Lag().Known {
		found.Waiting = p.Lag().Value
	}
	found.For = min(queue.Growth.Last.Time, active.until.Add(commitPeriod)).Sub(since)
	return found
}

// awaitsFirstCommit reports whether a push consumer has been given messages, and has never committed.
func (p Position) awaitsFirstCommit() bool {
	h := p.place.history
	return p.Reading.IsPushed() && p.place.committedAt == 0 && h != nil && h.firstDelivered != 0
}

// readsBeside reports whether the group reads the topic of a set on another broker of the same cluster.
func (g *Group) readsBeside(set *QueueSet) bool {
	return slices.ContainsFunc(set.topic.Sets, func(other *QueueSet) bool {
		mayBeOneRoute := other.Settings.Given.Time != 0 && set.Settings.Given.Time != 0
		return mayBeOneRoute && g.ReadingIn(other) != nil && mayBeOne(other.broker.cluster, set.broker.cluster)
	})
}

// ShouldRead reports whether a set of a topic that the group reads is in the group's cluster.
// A program may read a topic in one cluster, and write a topic of the same name in another.
func (g *Group) ShouldRead(set *QueueSet) bool {
	return g.ReadingIn(set) != nil || g.hasMemberAt(set.Server) || g.readsBeside(set)
}

// Unclaimed returns the queues of a topic's route that no member has pulled or committed for so long, whether they take messages or not.
// It needs every listed member in the capture, and looks only at the brokers where the group was seen.
func (m *Model) Unclaimed(group *Group, topic string, least time.Duration) []Queue {
	if len(group.Listed) == 0 || len(group.Unseen()) > 0 {
		return nil
	}
	var queues []Queue
	for _, reading := range group.Readings {
		set := reading.Set
		if set.Topic != topic || m.Now().Sub(reading.Began) < least {
			continue
		}
		for id := range min(set.Settings.Read, maxQueuesOfSet) {
			p := reading.Position(id)
			if !p.Exists() || m.Now().Sub(p.ReadAt()) >= least {
				queues = append(queues, Queue{Topic: topic, Broker: set.broker.Label, ID: id})
			}
		}
	}
	return queues
}
