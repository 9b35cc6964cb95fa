package ledger

import (
	"cmp"
	"net/netip"
	"slices"

	"rmqsniff/capture"
	"rmqsniff/codec"
)

// Overview is the installation at a glance. Each list is sorted.
type Overview struct {
	Vantage Vantage
	Servers []ServerInfo
	Clients []Client
	Topics  []Topic // without RocketMQ's own
	Groups  []Group // of consumers
}

// ServerInfo is a name server, a broker or a proxy.
type ServerInfo struct {
	// Address has port 0 for a slave that is known only by its calls to its master.
	Address       netip.AddrPort
	Role          Role
	Name, Release string
	Slave         bool
	Answered      bool // false if it was only named in a route, or only spoken to
}

// Client is the programs on one host that share a language and a release.
type Client struct {
	Host               netip.Addr
	Language, Release  string
	Produces, Consumes []string // groups
}

// Topic counts the messages that brokers confirmed, and that they handed to consumers.
type Topic struct {
	Name            string
	Sent, Delivered int64
	// SentVisible and DeliveredVisible are false if that traffic does not pass where the capture was made.
	SentVisible, DeliveredVisible bool
}

// Group is a group of consumers.
type Group struct {
	Name string
	// Members counts the clients that were seen to act for it, and have not left.
	Members int
	// Listed is how many members a broker last listed, if that was seen and the group has not gone.
	Listed          Offset
	Topics          []string
	Broadcast, Pops bool
	// Subscribed is true if a heartbeat with subscriptions was seen.
	Subscribed bool
	// Gone is true if its last member has left, and the capture would have shown a new one.
	Gone bool
	// Whole is true if the requests of all its members, to some broker, are in the capture.
	Whole bool
	Lag   Offset // over the queues for which it is known
	// Reads has a line for each of Topics.
	Reads []GroupTopic
	// Clients has each member once, those that left a short while ago too.
	Clients []MemberInfo
}

// GroupTopic is a group's line for one topic.
type GroupTopic struct {
	Topic          string
	Delivered, Lag Offset
	// AtLeast is set if the real lag may be higher, because that of some queues is not known.
	AtLeast bool
	// Queues counts those that have a row in Lag, and Unread those of them that the group passes by.
	Queues, Unread int
}

// MemberInfo is a client in a group.
type MemberInfo struct {
	// Name is its client id or else its address, as in QueueLag.Client.
	Name          string
	Host          netip.Addr
	Conn          int64 // the number of one of its connections
	Subscriptions []Subscription
	Left          capture.Time // 0 while it is there
}

// Overview returns what has been seen so far.
func (c *Cluster) Overview() Overview {
	return Overview{
		Vantage: c.Vantage(),
		Servers: c.serverOverview(),
		Clients: c.clientOverview(),
		Topics:  c.topicOverview(),
		Groups:  c.groupOverview(),
	}
}

var roleOrder = []Role{NameServer, Proxy, Broker, Peer}

func (c *Cluster) serverOverview() []ServerInfo {
	var list []ServerInfo
	for address, s := range c.servers.All() {
		main := c.MainPort(address)
		if main != address && c.Server(main) != nil {
			continue
		}
		list = append(list, ServerInfo{
			Address:  address,
			Role:     c.Role(address),
			Name:     s.Name,
			Release:  s.Release,
			Slave:    s.Slave,
			Answered: s.LastAnswer != 0,
		})
	}
	for host := range c.slaves.All() {
		isListed := slices.ContainsFunc(list, func(s ServerInfo) bool { return s.Address.Addr() == host && s.Role == Broker })
		if !isListed {
			list = append(list, ServerInfo{Address: netip.AddrPortFrom(host, 0), Role: Broker, Slave: true})
		}
	}
	slices.SortFunc(list, func(a, b ServerInfo) int {
		byRole := cmp.Compare(slices.Index(roleOrder, a.Role), slices.Index(roleOrder, b.Role))
		return cmp.Or(byRole, a.Address.Compare(b.Address))
	})
	return list
}

func (c *Cluster) clientOverview() []Client {
	runsServer := map[netip.Addr]bool{}
	for address := range c.servers.All() {
		runsServer[address.Addr()] = true
	}
	for host := range c.slaves.All() {
		runsServer[host] = true
	}
	var list []Client
	for key, who := range c.clients.All() {
		// Brokers are clients of name servers and of each other.
		if runsServer[key.host] && len(who.produces) == 0 && len(who.consumes) == 0 {
			continue
		}
		list = append(list, Client{
			Host:     key.host,
			Language: key.language,
			Release:  who.release,
			Produces: slices.Sorted(slices.Values(who.produces)),
			Consumes: slices.Sorted(slices.Values(who.consumes)),
		})
	}
	slices.SortFunc(list, func(a, b Client) int {
		return cmp.Or(a.Host.Compare(b.Host), cmp.Compare(a.Language, b.Language), cmp.Compare(a.Release, b.Release))
	})
	return mergeUnknownLanguages(list)
}

// mergeUnknownLanguages joins a client without a language to the next one on its host.
// A gRPC call in mid-connection may not show the language.
func mergeUnknownLanguages(sorted []Client) []Client {
	var merged []Client
	for _, client := range sorted {
		last := len(merged) - 1
		if last >= 0 && merged[last].Host == client.Host && merged[last].Language == "" {
			client.Produces = union(client.Produces, merged[last].Produces)
			client.Consumes = union(client.Consumes, merged[last].Consumes)
			merged = merged[:last]
		}
		merged = append(merged, client)
	}
	return merged
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

func (c *Cluster) topicOverview() []Topic {
	popped := map[string]bool{}
	for group := range c.Groups() {
		for _, p := range group.popped {
			popped[p.topic] = true
		}
	}
	isAtBroker := func(set *QueueSet) bool { return c.SeesAllClientsOf(set.Server) }
	var list []Topic
	for name, topic := range c.topics.All() {
		if !topic.exists || name == "" || codec.IsSystemTopic(name) {
			continue
		}
		seesAll := slices.ContainsFunc(topic.Sets, isAtBroker)
		isRead := popped[name] || slices.ContainsFunc(topic.Sets, (*QueueSet).isRead)
		list = append(list, Topic{
			Name:             name,
			Sent:             topic.stored,
			Delivered:        topic.delivered,
			SentVisible:      seesAll || topic.sentTo,
			DeliveredVisible: seesAll || isRead || topic.delivered > 0,
		})
	}
	slices.SortFunc(list, func(a, b Topic) int { return cmp.Compare(a.Name, b.Name) })
	return list
}

func (c *Cluster) groupOverview() []Group {
	var list []Group
	var rows []QueueLag
	for state := range c.Groups() {
		rows = c.appendLag(rows[:0], state)
		if len(rows) > 0 || state.Announced || state.Pops {
			list = append(list, c.describeGroup(state, rows))
		}
	}
	slices.SortFunc(list, func(a, b Group) int { return cmp.Compare(a.Name, b.Name) })
	return list
}

func (c *Cluster) describeGroup(state *GroupState, rows []QueueLag) Group {
	group := Group{
		Name:      state.Name,
		Topics:    state.Topics(),
		Broadcast: state.Broadcasts,
		Pops:      state.Pops,
		Clients:   describeMembers(state.Members),
	}
	for _, m := range group.Clients {
		if m.Left == 0 {
			group.Members++
		}
		group.Subscribed = group.Subscribed || len(m.Subscriptions) > 0
	}
	for _, row := range rows {
		group.Lag.Add(row.Lag)
	}
	for _, name := range group.Topics {
		group.Reads = append(group.Reads, state.describeTopic(name, rows))
		topic := c.topics.Get(name)
		if topic == nil {
			continue
		}
		for _, set := range topic.Sets {
			group.Gone = group.Gone || c.Abandoned(state, set)
			group.Whole = group.Whole || set.Server.IsValid() && c.seesWholeGroup(state, set.Server)
		}
	}
	if len(state.Listed) > 0 && state.LeftAt() == 0 {
		group.Listed = known(int64(len(state.Listed)))
	}
	return group
}

// describeMembers lists each client once, although it is a member at each of its brokers.
func describeMembers(members []*Member) []MemberInfo {
	type identity struct {
		name string
		host netip.Addr
	}
	hasID := map[netip.Addr]bool{}
	for _, m := range members {
		hasID[m.Host()] = hasID[m.Host()] || m.Link.Conn.ClientID != ""
	}
	index := map[identity]int{}
	var list []MemberInfo
	for _, m := range members {
		if m.Link.Conn.ClientID == "" && hasID[m.Host()] { // most likely another connection of that client
			continue
		}
		who := identity{name: m.Name(), host: m.Host()}
		i, seen := index[who]
		if !seen {
			i = len(list)
			index[who] = i
			list = append(list, MemberInfo{Name: who.name, Host: who.host, Conn: m.Link.Conn.Number, Left: m.Left()})
		}
		info := &list[i]
		if m.Left() == 0 || info.Left != 0 && m.Left() > info.Left {
			info.Left = m.Left()
		}
		if len(m.Subscriptions) > 0 {
			info.Subscriptions = m.Subscriptions // which is replaced, and never changed
		}
	}
	slices.SortFunc(list, func(a, b MemberInfo) int { return cmp.Or(cmp.Compare(a.Name, b.Name), a.Host.Compare(b.Host)) })
	return list
}

func (g *GroupState) describeTopic(topic string, rows []QueueLag) GroupTopic {
	line := GroupTopic{Topic: topic, Delivered: g.DeliveredOf(topic)}
	for i := range rows {
		if rows[i].Topic != topic {
			continue
		}
		line.Queues++
		line.Lag.Add(rows[i].Lag)
		line.AtLeast = line.AtLeast || rows[i].AtLeast || !rows[i].Lag.Known
		if rows[i].Trend == Unread {
			line.Unread++
		}
	}
	return line
}
