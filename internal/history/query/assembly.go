package query

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"

	"rmqsniff/capture"
	"rmqsniff/codec"
	"rmqsniff/internal/insight/ledger"
	"rmqsniff/internal/record"
)

// assembly joins what the ledger knows with the counted traffic.
type assembly struct {
	ledger  *ledger.Cluster
	counter *trafficCounter
	// narrowed leaves out the parts that no matching record concerns.
	narrowed bool
	lag      []ledger.QueueLag
}

func (a *assembly) cluster(now capture.Time) Cluster {
	overview := a.ledger.Overview()
	a.lag = a.ledger.Lag()
	return Cluster{
		Servers:    a.servers(overview.Servers),
		Topics:     a.topics(&overview),
		Groups:     a.groups(overview.Groups),
		Clients:    a.clients(overview.Clients),
		Queues:     a.queues(),
		Now:        now,
		Incomplete: a.counter.full,
	}
}

// backlogs sums the lag by a key.
func (a *assembly) backlogs(keyOf func(*ledger.QueueLag) ledger.LagKey) map[ledger.LagKey]Backlog {
	unread := map[ledger.LagKey]int{}
	for i := range a.lag {
		if a.lag[i].Trend == ledger.Unread {
			unread[keyOf(&a.lag[i])]++
		}
	}
	backlogs := map[ledger.LagKey]Backlog{}
	for _, sum := range ledger.SumLag(slices.Values(a.lag), keyOf) {
		backlogs[sum.LagKey] = Backlog{LagSum: sum, Unread: unread[sum.LagKey]}
	}
	return backlogs
}

func (a *assembly) servers(known []ledger.ServerInfo) []Server {
	infos := map[netip.AddrPort]ledger.ServerInfo{}
	for _, info := range known {
		infos[info.Address] = info
	}
	tallies := map[netip.AddrPort]*tally{}
	for address, counted := range a.counter.servers {
		if _, isOwnRow := infos[address]; !isOwnRow { // a broker's VIP channel is counted with it
			address = a.ledger.MainPort(address)
		}
		if _, isKnown := infos[address]; !isKnown {
			infos[address] = ledger.ServerInfo{Address: address, Role: a.ledger.Role(address)}
		}
		tallyOf(a.counter, tallies, address).merge(counted)
	}

	var servers []Server
	for address, info := range infos {
		if a.narrowed && tallies[address] == nil {
			continue
		}
		servers = append(servers, Server{
			ServerInfo: info,
			Traffic:    tallies[address].traffic(),
			Label:      cmp.Or(a.counter.serverNames[address], info.Name, address.String()),
			Broker:     brokerAt(a.ledger, address),
		})
	}
	slices.SortFunc(servers, func(x, y Server) int {
		byName := cmp.Or(cmp.Compare(x.Role, y.Role), cmp.Compare(x.Label, y.Label))
		return cmp.Or(byName, x.Address.Compare(y.Address))
	})
	return servers
}

func (a *assembly) topics(overview *ledger.Overview) []Topic {
	backlogs := a.backlogs(func(q *ledger.QueueLag) ledger.LagKey { return ledger.LagKey{Topic: q.Topic} })
	readers := map[string][]string{}
	for _, g := range overview.Groups {
		for _, topic := range g.Topics {
			readers[topic] = append(readers[topic], g.Name)
		}
	}

	var topics []Topic
	for _, name := range slices.Sorted(maps.Keys(a.counter.topics)) {
		traffic := a.counter.topics[name].traffic()
		if codec.IsSystemTopic(name) && traffic.In+traffic.Out == 0 {
			continue
		}
		topics = append(topics, Topic{
			Name:    name,
			Traffic: traffic,
			Backlog: backlogs[ledger.LagKey{Topic: name}],
			Readers: readers[name],
		})
	}
	return topics
}

func (a *assembly) groups(known []ledger.Group) []ConsumerGroup {
	backlogs := a.backlogs(func(q *ledger.QueueLag) ledger.LagKey { return ledger.LagKey{Group: q.Group} })
	ofMembers := a.backlogs(func(q *ledger.QueueLag) ledger.LagKey { return ledger.LagKey{Group: q.Group, Client: q.Client} })
	var groups []ConsumerGroup
	for _, g := range known {
		group := ConsumerGroup{
			Name:      g.Name,
			Traffic:   a.counter.groups[g.Name].traffic(),
			Backlog:   backlogs[ledger.LagKey{Group: g.Name}],
			Topics:    g.Topics,
			Broadcast: g.Broadcast,
			Pops:      g.Pops,
		}
		if a.narrowed && group.Records == 0 && group.Queues == 0 {
			continue
		}
		group.In = 0
		for _, topic := range g.Topics {
			if counted := a.counter.topics[topic]; counted != nil {
				group.In += counted.In
			}
		}
		group.Members = a.members(g.Name, ofMembers)
		groups = append(groups, group)
	}
	return groups
}

func (a *assembly) members(group string, backlogs map[ledger.LagKey]Backlog) []Member {
	byName := map[string][]*ledger.Member{}
	for _, m := range a.ledger.Group(group).Members {
		byName[m.Name()] = append(byName[m.Name()], m)
	}
	var members []Member
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		member := a.member(group, byName[name])
		member.Name = name
		member.Backlog = backlogs[ledger.LagKey{Group: group, Client: name}]
		members = append(members, member)
	}
	return members
}

// member joins one client's places in a group, of which it has one for each connection.
func (a *assembly) member(group string, places []*ledger.Member) Member {
	var member Member
	var sum tally
	isPresent := false
	for _, place := range places {
		conn := place.Link.Conn
		member.Connections = append(member.Connections, conn.Number)
		member.Label = cmp.Or(member.Label, conn.Process, conn.ClientName)
		member.Left = max(member.Left, place.Left())
		isPresent = isPresent || place.Left() == 0
		if len(place.Subscriptions) > 0 {
			member.Subscriptions = slices.Clone(place.Subscriptions)
		}
		if counted := a.counter.members[memberKey{group: group, conn: conn.Number}]; counted != nil {
			sum.merge(counted)
		}
	}
	if isPresent {
		member.Left = 0
	}
	member.Traffic = sum.traffic()
	return member
}

func (a *assembly) clients(known []ledger.Client) []Client {
	programs := map[netip.Addr][]ledger.Client{}
	for _, program := range known {
		programs[program.Host] = append(programs[program.Host], program)
	}
	var clients []Client
	for key, counted := range a.counter.clients {
		clients = append(clients, Client{
			Host:     key.host,
			Name:     a.counter.clientNames[key.host],
			Process:  key.process,
			Traffic:  counted.traffic(),
			Programs: programs[key.host],
		})
	}
	slices.SortFunc(clients, func(x, y Client) int { return cmp.Or(x.Host.Compare(y.Host), cmp.Compare(x.Process, y.Process)) })
	return clients
}

func (a *assembly) queues() []Queue {
	type groupsQueue struct {
		group string
		record.Queue
	}
	counts := map[groupsQueue]int64{}
	for key, count := range a.counter.queues {
		queue := record.Queue{Topic: key.topic, Broker: brokerAt(a.ledger, key.server), ID: key.id}
		counts[groupsQueue{group: key.group, Queue: queue}] += count
	}

	var queues []Queue
	listed := map[groupsQueue]bool{}
	add := func(lag ledger.QueueLag) {
		queue := record.Queue{Topic: lag.Topic, Broker: lag.Broker, ID: lag.Queue}
		row := Queue{QueueLag: lag, In: counts[groupsQueue{Queue: queue}]}
		if lag.Group != "" {
			row.Out = counts[groupsQueue{group: lag.Group, Queue: queue}]
		}
		queues = append(queues, row)
		listed[groupsQueue{group: lag.Group, Queue: queue}] = true
		listed[groupsQueue{Queue: queue}] = true
	}
	for _, lag := range a.lag {
		add(lag)
	}
	// Those that were delivered without offsets, as to a group that pops, come before those that were only sent to.
	rest := slices.SortedFunc(maps.Keys(counts), func(x, y groupsQueue) int { return cmp.Compare(y.group, x.group) })
	for _, key := range rest {
		if !listed[key] {
			add(ledger.QueueLag{Group: key.group, Topic: key.Topic, Broker: key.Broker, Queue: key.ID})
		}
	}
	slices.SortFunc(queues, func(x, y Queue) int {
		return cmp.Or(
			cmp.Compare(x.Group, y.Group),
			cmp.Compare(x.Topic, y.Topic),
			cmp.Compare(x.Broker, y.Broker),
			cmp.Compare(x.Queue, y.Queue),
		)
	})
	return queues
}
