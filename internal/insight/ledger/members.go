package ledger

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"
	"unsafe"

	"rmqsniff/capture"
	"rmqsniff/codec"
	"rmqsniff/internal/insight/recent"
	"rmqsniff/internal/record"
)

// maxSubscriptions is how many of a member's topics are kept by name. All count towards its Fingerprint.
const maxSubscriptions = 64

// Subscription is a topic and its filter.
type Subscription = record.Subscription

type memberKey struct {
	group string
	conn  uint64
}

// Member is a consumer's place in a group, as one server sees it.
type Member struct {
	Group string
	Link  *Link
	// Seen is one of its latest requests for this group.
	Seen Mark

	// Announced is set once its heartbeat has been seen. Until then, the rest is empty.
	Announced bool
	ID        string
	// Heartbeat is the first with the present subscriptions, which have held since Since.
	Heartbeat Mark
	Since     capture.Time
	// Accepted is when the server first answered a heartbeat with success, or 0.
	Accepted capture.Time
	// Subscriptions is sorted by topic and leaves out retry topics. Fingerprint is 0 until a heartbeat has listed some.
	Subscriptions []Subscription
	Fingerprint   recent.Key

	unregistered capture.Time
	// group is nil once the member has left the ledger's table. index is its place in group.Members.
	group   *GroupState
	index   int
	charged int // bytes
}

// Left returns when the member unregistered or its connection closed, or 0.
func (m *Member) Left() capture.Time { return cmp.Or(m.unregistered, m.Link.Conn.ClosedAt) }

// Host returns the address that the member connects from.
func (m *Member) Host() netip.Addr { return m.Link.Conn.Client.Addr() }

// Name returns the member's client id, or else its address.
func (m *Member) Name() string {
	if m.Link.Conn.ClientID != "" {
		return m.Link.Conn.ClientID
	}
	return m.Host().String()
}

// FilterOf returns the filter with which the member subscribes to a topic, or "".
func (m *Member) FilterOf(topic string) string {
	for _, s := range m.Subscriptions {
		if s.Topic == topic {
			return s.Filter
		}
	}
	return ""
}

// Member returns the member of a group that sends its heartbeats on a connection, or nil.
func (c *Cluster) Member(group string, conn *record.Conn) *Member {
	m := c.members.Get(memberKey{group: group, conn: conn.Serial})
	if m == nil || !m.Announced {
		return nil
	}
	return m
}

// memberOf returns the member of a group on a link, which it adds if need be. It returns nil if there is no room.
func (c *Cluster) memberOf(r *record.Record, group *GroupState, link *Link, urgency recent.Urgency) *Member {
	m := c.members.Admit(memberKey{group: group.Name, conn: link.Conn.Serial}, urgency)
	if m == nil {
		return nil
	}
	if m.Link == nil {
		*m = Member{Group: group.Name, Link: link, group: group, index: len(group.Members)}
		group.Members = append(group.Members, m)
	}
	m.Seen = c.Mark(r)
	group.Seen = m.Seen
	return m
}

func (c *Cluster) forgetMember(m *Member) {
	c.members.Refund(m.charged)
	m.group.forgottenLeftAt = max(m.group.forgottenLeftAt, cmp.Or(m.Left(), m.Seen.Time))
	members := m.group.Members
	last := len(members) - 1
	members[m.index] = members[last]
	members[m.index].index = m.index
	members[last] = nil
	m.group.Members = members[:last]
	m.group = nil
}

// readerOf returns the member that sent a pull or a commit, or nil if there is no room for it.
func (c *Cluster) readerOf(r *record.Record, link *Link, p Position) *Member {
	m := p.place.reader
	isSameAsBefore := m != nil && m.Link == link && m.group != nil
	if isSameAsBefore && r.Time.Sub(m.Seen.Time).Abs() < touchPause {
		return m
	}
	return c.memberOf(r, p.Reading.Group, link, c.urgencyOf(p.Reading.Set))
}

func (c *Cluster) heartbeat(r *record.Record, change *Change) {
	for _, consumer := range r.Consumers() {
		if consumer.Group == "" || record.IsSystemGroup(consumer.Group) {
			continue
		}
		group := c.groupOf(record.KeepName(consumer.Group), recent.Routine)
		if group == nil {
			continue
		}
		group.Announced = true
		group.Broadcasts = consumer.Broadcasts
		group.FromLastOffset = consumer.FromLastOffset
		group.PullsItself = consumer.PullsItself
		c.clientOf(r, change.link).consumes.add(group.Name)
		c.announce(r, change, group, consumer.Subscriptions)
	}
}

// announce takes one group's part of a heartbeat.
func (c *Cluster) announce(r *record.Record, change *Change, group *GroupState, subscriptions []Subscription) {
	key := memberKey{group: group.Name, conn: r.Conn.Serial}
	old := c.members.Get(key)
	returns := old != nil && old.unregistered != 0
	if returns {
		c.members.Delete(key) // whoever holds the old member must still see that it left
	}
	m := c.memberOf(r, group, change.link, recent.Routine)
	if m == nil {
		return
	}
	since := r.Time
	if !m.Announced {
		if r.Conn.Dialled || returns {
			change.Joined = append(change.Joined, m)
			group.changedAt = r.Time
		} else {
			since = r.Conn.First
		}
		m.Announced = true
		m.ID = r.ClientID
		m.Heartbeat = c.Mark(r)
		m.Since = since
	}
	if m.Accepted == 0 {
		change.link.awaitsAcceptance = true
	}
	subscriptions, fingerprint := tidySubscriptions(subscriptions)
	if len(subscriptions) > 0 && fingerprint != m.Fingerprint {
		m.Fingerprint = fingerprint
		m.Heartbeat = c.Mark(r)
		m.Since = since
		c.keepSubscriptions(m, subscriptions)
	}
}

// tidySubscriptions sorts a list in place, and leaves out retry topics and repeats.
func tidySubscriptions(list []Subscription) ([]Subscription, recent.Key) {
	list = slices.DeleteFunc(list, func(s Subscription) bool { return strings.HasPrefix(s.Topic, codec.RetryPrefix) })
	slices.SortFunc(list, func(a, b Subscription) int {
		return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Filter, b.Filter))
	})
	list = slices.Compact(list)
	var fingerprint recent.Key
	for _, s := range list {
		fingerprint = fingerprint.Text(s.Topic).Text(strings.ReplaceAll(s.Filter, " ", ""))
	}
	return list, fingerprint
}

func (c *Cluster) keepSubscriptions(m *Member, list []Subscription) {
	kept := make([]Subscription, min(len(list), maxSubscriptions))
	size := 0
	for i := range kept {
		kept[i] = Subscription{Topic: record.KeepName(list[i].Topic), Filter: record.KeepName(list[i].Filter)}
		size += int(unsafe.Sizeof(kept[i])) + len(kept[i].Topic) + len(kept[i].Filter)
	}
	c.members.Refund(m.charged)
	m.charged = 0
	m.Subscriptions = nil
	if c.members.Charge(size, recent.Routine) {
		m.charged = size
		m.Subscriptions = kept
	} else {
		m.Fingerprint = 0 // so that it is compared with no other
	}
}

func (c *Cluster) heartbeatAccepted(r *record.Record, link *Link) {
	if r.Status != record.OK || !link.awaitsAcceptance {
		return
	}
	for _, consumer := range r.Request.Consumers() {
		m := c.Member(consumer.Group, r.Conn)
		if m != nil && m.Accepted == 0 {
			m.Accepted = r.Time
			link.awaitsAcceptance = false
		}
	}
}

func (c *Cluster) unregister(r *record.Record) {
	m := c.members.Get(memberKey{group: r.LeftGroup(), conn: r.Conn.Serial})
	if m != nil && m.unregistered == 0 {
		m.unregistered = r.Time
	}
}

// HostOfID returns the address in a client id, which is address@instance or, from C++, pid-address@instance.
func HostOfID(id string) string {
	host, _, _ := strings.Cut(id, "@")
	_, afterPID, _ := strings.Cut(host, "-")
	_, err := netip.ParseAddr(afterPID)
	if err == nil {
		return afterPID
	}
	return host
}
