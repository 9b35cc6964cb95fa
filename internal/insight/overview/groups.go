package overview

import (
	"cmp"
	"net/netip"
	"slices"

	"rmqsniff/capture"
	"rmqsniff/internal/insight/lag"
	"rmqsniff/internal/model"
	"rmqsniff/internal/record"
)

// Group is a group of consumers.
type Group struct {
	Name string
	// Members counts the clients that were seen to act for it, and have not left.
	Members int
	// Listed is how many members a broker last listed, if that was seen and the group has not gone.
	Listed          model.Offset
	Topics          []string
	Broadcast, Pops bool
	// Subscribed is true if a heartbeat with subscriptions was seen.
	Subscribed bool
	// Gone is true if its last member has left, and the capture would have shown a new one.
	Gone bool
	// Whole is true if the requests of all its members, to some broker, are in the capture.
	Whole bool
	Lag   model.Offset // over the queues for which it is known
	// Reads has a line for each of Topics.
	Reads []Reads
	// Clients has each member once, those that left a short while ago too.
	Clients []Member
}

// Reads is a group's line for one topic.
type Reads struct {
	lag.Sum
	Delivered model.Offset
}

// Member is a client in a group, at all its brokers.
type Member struct {
	// Name is its client id or else its address, as in lag.QueueLag.Client. Label is the name of its process or host, if one is known.
	Name, Label string
	Host        netip.Addr
	// Connections holds the numbers of its connections.
	Connections   []int64
	Subscriptions []record.Subscription
	// Left is when it left the last of its brokers, or 0.
	Left capture.Time
}

func groupsOf(m *model.Model) []Group {
	var list []Group
	var rows []lag.QueueLag
	for state := range m.Groups() {
		rows = lag.AppendGroup(rows[:0], m, state)
		if len(rows) > 0 || state.Announced || state.Pops {
			list = append(list, describeGroup(m, state, rows))
		}
	}
	slices.SortFunc(list, func(a, b Group) int { return cmp.Compare(a.Name, b.Name) })
	return list
}

func describeGroup(m *model.Model, state *model.Group, rows []lag.QueueLag) Group {
	group := Group{
		Name:      state.Name,
		Topics:    state.Topics(),
		Broadcast: state.Broadcasts,
		Pops:      state.Pops,
		Clients:   describeMembers(state.Members),
	}
	for _, member := range group.Clients {
		if member.Left == 0 {
			group.Members++
		}
		group.Subscribed = group.Subscribed || len(member.Subscriptions) > 0
	}
	byTopic := lag.SumsByKey(slices.Values(rows), func(row *lag.QueueLag) lag.Key { return lag.Key{Topic: row.Topic} })
	for _, sum := range byTopic {
		group.Lag.Add(sum.Lag)
	}
	for _, name := range group.Topics {
		reads := Reads{Sum: byTopic[lag.Key{Topic: name}], Delivered: state.DeliveredOf(name)}
		reads.Topic = name
		group.Reads = append(group.Reads, reads)
		for _, set := range m.SetsOf(name) {
			group.Gone = group.Gone || m.Abandoned(state, set)
			group.Whole = group.Whole || set.Server.IsValid() && m.SeesWholeGroup(state, set.Server)
		}
	}
	if len(state.Listed) > 0 && state.LeftAt() == 0 {
		group.Listed = model.Known(int64(len(state.Listed)))
	}
	return group
}

// describeMembers lists each client once, although it is a member at each of its brokers.
func describeMembers(members []*model.Member) []Member {
	type identity struct {
		name string
		host netip.Addr
	}
	// A connection without an id is most likely another one of a client on its host.
	idOn := map[netip.Addr]string{}
	for _, member := range members {
		idOn[member.Host()] = cmp.Or(idOn[member.Host()], member.ID, member.Link.Conn.ClientID)
	}
	index := map[identity]int{}
	var list []Member
	for _, member := range members {
		conn := member.Link.Conn
		who := identity{name: cmp.Or(conn.ClientID, idOn[member.Host()], member.Name()), host: member.Host()}
		i, seen := index[who]
		if !seen {
			i = len(list)
			index[who] = i
			list = append(list, Member{Name: who.name, Host: who.host, Left: member.Left()})
		}
		one := &list[i]
		one.Label = cmp.Or(one.Label, conn.Process, conn.ClientName)
		one.Connections = append(one.Connections, conn.Number)
		if member.Left() == 0 || one.Left != 0 && member.Left() > one.Left {
			one.Left = member.Left()
		}
		if len(member.Subscriptions) > 0 {
			one.Subscriptions = member.Subscriptions // which is replaced, and never changed
		}
	}
	slices.SortFunc(list, func(a, b Member) int { return cmp.Or(cmp.Compare(a.Name, b.Name), a.Host.Compare(b.Host)) })
	return list
}
