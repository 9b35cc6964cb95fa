package ledger

import (
	"iter"
	"net/netip"
	"slices"
	"unsafe"

	"rmqsniff/capture"
	"rmqsniff/codec"
	"rmqsniff/internal/insight/recent"
	"rmqsniff/internal/record"
)

// GroupState is a consumer group.
type GroupState struct {
	Name string
	// Announced is set once a heartbeat has given Broadcasts, FromLastOffset and PullsItself.
	Announced                               bool
	Broadcasts, FromLastOffset, PullsItself bool
	// Pops is set once a member has popped.
	Pops bool
	// Members includes those that left a short while ago, and those known only by their pulls.
	Members  []*Member
	Readings []*Reading
	// Seen is one of its members' latest requests.
	Seen Mark
	// Listed is the sorted ids in a broker's latest list of its members, which ListedBy gave.
	Listed   []string
	ListedBy Mark

	popped []poppedTopic
	// changedAt is when a member last joined, or the list last changed.
	changedAt capture.Time
	// forgottenLeftAt is when the last of the members that are no longer in Members left.
	forgottenLeftAt capture.Time
	charged         int // bytes
}

// poppedTopic is a topic that a group pops. The broker keeps its offsets, and they are not on the wire.
type poppedTopic struct {
	topic     string
	at        capture.Time // of the latest pop
	delivered int64
}

// SettledSince returns when a member last joined or left, or 0. Queues change hands for a while after that.
func (g *GroupState) SettledSince() capture.Time {
	since := g.changedAt
	for _, m := range g.Members {
		since = max(since, m.Left())
	}
	return since
}

// PositionsIn yields the group's positions in one topic.
func (g *GroupState) PositionsIn(topic string) iter.Seq[Position] {
	return func(yield func(Position) bool) {
		for _, reading := range g.Readings {
			if reading.Set.Topic != topic {
				continue
			}
			for p := range reading.Positions() {
				if !yield(p) {
					return
				}
			}
		}
	}
}

// Topics returns the sorted topics that the group reads or subscribes to, without RocketMQ's own.
func (g *GroupState) Topics() []string {
	var topics []string
	for _, reading := range g.Readings {
		topics = append(topics, reading.Set.Topic)
	}
	for _, popped := range g.popped {
		topics = append(topics, popped.topic)
	}
	var previous *Member
	for _, m := range g.Members {
		if previous != nil && m.Fingerprint == previous.Fingerprint {
			continue
		}
		previous = m
		for _, s := range m.Subscriptions {
			topics = append(topics, s.Topic)
		}
	}
	slices.Sort(topics)
	return slices.DeleteFunc(slices.Compact(topics), codec.IsSystemTopic)
}

// DeliveredOf counts the messages of a topic that the group was given. It is unknown if the group was not seen to ask for any.
func (g *GroupState) DeliveredOf(topic string) Offset {
	var delivered Offset
	for _, reading := range g.Readings {
		if reading.Set.Topic == topic {
			delivered.Add(known(reading.Delivered))
		}
	}
	for _, popped := range g.popped {
		if popped.topic == topic {
			delivered.Add(known(popped.delivered))
		}
	}
	return delivered
}

func (g *GroupState) readingIn(set *QueueSet) *Reading {
	for _, reading := range g.Readings {
		if reading.Set == set {
			return reading
		}
	}
	return nil
}

func (g *GroupState) hasMemberAt(server netip.AddrPort) bool {
	return slices.ContainsFunc(g.Members, func(m *Member) bool { return m.Link.Conn.Server.Addr() == server.Addr() })
}

func (g *GroupState) isInUse() bool { return len(g.Members) > 0 || len(g.Readings) > 0 }

// Groups yields the consumer groups.
func (c *Cluster) Groups() iter.Seq[*GroupState] {
	return func(yield func(*GroupState) bool) {
		for _, group := range c.groups.All() {
			if !yield(group) {
				return
			}
		}
	}
}

// Group returns the group with that name, or nil.
func (c *Cluster) Group(name string) *GroupState { return c.groups.Get(name) }

// groupOf returns a group, which it adds if need be. It returns nil if there is no room.
func (c *Cluster) groupOf(name string, urgency recent.Urgency) *GroupState {
	group := c.groups.Admit(name, urgency)
	if group != nil && group.Name == "" {
		group.Name = name
	}
	return group
}

// groupAsking returns the group of a consumer's request, having noted the member. It may return nil.
func (c *Cluster) groupAsking(r *record.Record, link *Link) *GroupState {
	if r.Group == "" || record.IsSystemGroup(r.Group) {
		return nil
	}
	group := c.groupOf(r.Group, recent.Routine)
	if group != nil {
		c.memberOf(r, group, link, recent.Routine)
	}
	return group
}

func (c *Cluster) pop(r *record.Record, link *Link) {
	group := c.groupAsking(r, link)
	if group == nil {
		return
	}
	group.Pops = true
	popped := group.poppedTopic(r.Topic)
	if popped != nil {
		popped.at = r.Time
	}
}

func (c *Cluster) popped(r *record.Record) {
	group := c.groups.Get(r.Group)
	if group == nil || r.Forwarded || !r.IsDelivery() {
		return
	}
	popped := group.poppedTopic(r.Topic)
	if popped != nil {
		popped.delivered += int64(len(r.Messages()))
	}
}

// poppedTopic returns nil if the group already has too many.
func (g *GroupState) poppedTopic(topic string) *poppedTopic {
	for i := range g.popped {
		if g.popped[i].topic == topic {
			return &g.popped[i]
		}
	}
	if topic == "" || len(g.popped) == maxSubscriptions {
		return nil
	}
	g.popped = append(g.popped, poppedTopic{topic: topic})
	return &g.popped[len(g.popped)-1]
}

func (c *Cluster) listed(r *record.Record, change *Change) {
	if record.IsSystemGroup(r.Group) {
		return
	}
	change.Listed = r.MemberIDs()
	if len(change.Listed) == 0 {
		return
	}
	group := c.groupOf(r.Group, recent.Routine)
	if group == nil {
		return
	}
	group.ListedBy = c.Mark(r)
	if slices.Equal(group.Listed, change.Listed) {
		return
	}
	if group.Listed != nil {
		group.changedAt = r.Time
	}
	c.keepList(group, change.Listed)
}

func (c *Cluster) keepList(group *GroupState, ids []string) {
	size := 0
	for _, id := range ids {
		size += int(unsafe.Sizeof(id)) + len(id)
	}
	c.groups.Refund(group.charged)
	group.charged = 0
	group.Listed = nil
	if !c.groups.Charge(size, recent.Routine) {
		return
	}
	group.charged = size
	for _, id := range ids {
		group.Listed = append(group.Listed, record.KeepName(id))
	}
}

// Consumes reports whether a consumer on that host was seen to subscribe to a topic.
func (c *Cluster) Consumes(host netip.Addr, topic string) bool {
	isTopic := func(s Subscription) bool { return s.Topic == topic }
	for _, m := range c.members.All() {
		if m.Host() == host && slices.ContainsFunc(m.Subscriptions, isTopic) {
			return true
		}
	}
	return false
}
