// Package overview shows the installation at a glance: its servers, clients, topics and groups.
package overview

import (
	"cmp"
	"net/netip"
	"slices"

	"rmqsniff/capture"
	"rmqsniff/internal/model"
)

// Overview is a copy of what a model of the depth Topology has seen so far. Each list is sorted.
type Overview struct {
	Vantage  model.Vantage
	Servers  []Server
	Replicas []Replica
	Clients  []Client
	Topics   []Topic // without RocketMQ's own
	Groups   []Group // of consumers
	// HostNames has the names that are known for addresses.
	HostNames map[netip.Addr]string
	// Forgets is set if all lists have only what was seen within model.Life.
	Forgets bool
}

// Server is a name server, a broker or a proxy.
type Server struct {
	// Address has port 0 for a slave that is known only by its calls to its master.
	Address       netip.AddrPort
	Role          model.Role
	Name, Release string
	Slave         bool
	Answered      bool // false if it was only named in a route, or only spoken to
}

// Replica is how far a slave has confirmed its master's commit log.
type Replica struct {
	Slave  netip.Addr
	Master string         // its name, or else its address for replication
	Port   netip.AddrPort // the master's, for replication
	// Confirmed is the slave's latest offset, and Behind how many bytes the master had sent beyond it.
	// Both are valid only if ConfirmedAt is not 0.
	Confirmed, Behind int64
	ConfirmedAt       capture.Time
}

// Client is the programs on one host that share a language and a release.
type Client struct {
	Host               netip.Addr
	Language, Release  string
	Produces, Consumes []string // groups
}

// Topic counts the messages that brokers confirmed, and that they handed to consumers.
type Topic struct {
	Name string
	model.Flow
	// StoredVisible and DeliveredVisible are false if that traffic does not pass where the capture was made.
	StoredVisible, DeliveredVisible bool
}

// Of returns the overview of a model.
func Of(m *model.Model) Overview {
	o := Overview{
		Vantage:   m.Vantage(),
		Servers:   serversOf(m),
		Replicas:  replicasOf(m),
		Topics:    topicsOf(m),
		Groups:    groupsOf(m),
		HostNames: m.HostNames(),
		Forgets:   m.Forgets,
	}
	o.addClients(m)
	return o
}

var roleOrder = []model.Role{model.NameServerRole, model.ProxyRole, model.BrokerRole, model.PeerRole}

func serversOf(m *model.Model) []Server {
	var list []Server
	for s := range m.Servers() {
		main := m.MainPort(s.Address)
		if main != s.Address && m.Server(main).Address.IsValid() {
			continue
		}
		list = append(list, Server{
			Address:  s.Address,
			Role:     m.Role(s.Address),
			Name:     s.Name,
			Release:  s.Release,
			Slave:    s.Slave,
			Answered: s.LastAnswer != 0,
		})
	}
	for _, host := range m.Slaves() {
		isListed := slices.ContainsFunc(list, func(s Server) bool { return s.Address.Addr() == host && s.Role == model.BrokerRole })
		if !isListed {
			list = append(list, Server{Address: netip.AddrPortFrom(host, 0), Role: model.BrokerRole, Slave: true})
		}
	}
	slices.SortFunc(list, func(a, b Server) int {
		byRole := cmp.Compare(slices.Index(roleOrder, a.Role), slices.Index(roleOrder, b.Role))
		return cmp.Or(byRole, a.Address.Compare(b.Address))
	})
	return list
}

func replicasOf(m *model.Model) []Replica {
	var list []Replica
	for link := range m.Replicas() {
		list = append(list, Replica{
			Slave:       link.Conn.Client.Addr(),
			Master:      cmp.Or(link.Broker, link.Conn.Server.String()),
			Port:        link.Conn.Server,
			Confirmed:   link.Confirmed,
			Behind:      max(0, link.Sent-link.Confirmed),
			ConfirmedAt: link.ConfirmedAt,
		})
	}
	slices.SortFunc(list, func(a, b Replica) int { return cmp.Or(cmp.Compare(a.Master, b.Master), a.Slave.Compare(b.Slave)) })
	return list
}

func (o *Overview) addClients(m *model.Model) {
	// Brokers are clients of name servers and of each other.
	runsServer := map[netip.Addr]bool{}
	for _, server := range o.Servers {
		runsServer[server.Address.Addr()] = true
	}
	for _, replica := range o.Replicas {
		runsServer[replica.Slave] = true
	}
	inOrder := func(a, b *model.Client) int {
		return cmp.Or(a.Host.Compare(b.Host), cmp.Compare(a.Language, b.Language), cmp.Compare(a.Release, b.Release))
	}
	for _, who := range slices.SortedFunc(m.Clients(), inOrder) {
		if runsServer[who.Host] && len(who.Produces) == 0 && len(who.Consumes) == 0 {
			continue
		}
		// A gRPC call in mid-connection may not show the language, so such a client is joined to the next on its host.
		var earlier Client
		last := len(o.Clients) - 1
		if last >= 0 && o.Clients[last].Host == who.Host && o.Clients[last].Language == "" {
			earlier = o.Clients[last]
			o.Clients = o.Clients[:last]
		}
		o.Clients = append(o.Clients, Client{
			Host:     who.Host,
			Language: who.Language,
			Release:  who.Release,
			Produces: union(who.Produces, earlier.Produces),
			Consumes: union(who.Consumes, earlier.Consumes),
		})
	}
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

func topicsOf(m *model.Model) []Topic {
	isAtBroker := func(set *model.QueueSet) bool { return m.SeesAllClientsOf(set.Server) }
	var list []Topic
	for name, topic := range m.Topics() {
		seesAll := slices.ContainsFunc(topic.Sets, isAtBroker)
		isRead := slices.ContainsFunc(topic.Sets, (*model.QueueSet).IsRead)
		list = append(list, Topic{
			Name:             name,
			Flow:             topic.Flow,
			StoredVisible:    seesAll || topic.SentTo,
			DeliveredVisible: seesAll || isRead || topic.Delivered > 0,
		})
	}
	slices.SortFunc(list, func(a, b Topic) int { return cmp.Compare(a.Name, b.Name) })
	return list
}
