package pipeline

import (
	"net/netip"

	"rmqsniff/internal/names"
	"rmqsniff/internal/record"
)

const (
	// At maxServers, what is known of servers is forgotten and learnt again.
	maxServers = 1 << 14
	// These bound the events that are kept for addresses which may yet turn out to be RocketMQ's.
	maxPutOff       = 1 << 12
	maxPutOffOfEach = 32
)

// servers is the addresses known to be RocketMQ's: they spoke its protocol, or a route names them.
type servers struct {
	byAddress map[netip.AddrPort]*server
	// events wait for their server's address to become known.
	events     map[netip.AddrPort][]record.Facts
	eventCount int
}

type server struct {
	broker string
	// isProxy is set once it has stood for two brokers. It then has no name of its own.
	isProxy bool
}

func newServers() servers {
	return servers{
		byAddress: map[netip.AddrPort]*server{},
		events:    map[netip.AddrPort][]record.Facts{},
	}
}

func (s *server) setName(broker string) {
	switch {
	case s.isProxy, s.broker == broker:
	case s.broker == "":
		s.broker = broker
	default:
		s.isProxy = true
		s.broker = ""
	}
}

func shifted(address netip.AddrPort, by int) netip.AddrPort {
	return netip.AddrPortFrom(address.Addr(), uint16(int(address.Port())+by))
}

func (s *servers) knows(address netip.AddrPort) bool {
	port := address.Port()
	hasUsualPort := port == names.NameServerPort || port == names.BrokerPort || port == names.BrokerPort-names.VIPDistance
	if hasUsualPort || s.byAddress[address] != nil {
		return true
	}
	isVIPPort := s.brokerAt(shifted(address, names.VIPDistance)) != ""
	return isVIPPort || s.replicates(address)
}

// replicates reports whether an address is where a broker listens for its slaves.
func (s *servers) replicates(address netip.AddrPort) bool {
	return address.Port() == names.BrokerPort+names.ReplicationDistance || s.brokerAt(shifted(address, -names.ReplicationDistance)) != ""
}

func (s *servers) brokerAt(address netip.AddrPort) string {
	known := s.byAddress[address]
	if known == nil {
		return ""
	}
	return known.broker
}

// putOff keeps an event until its server is known, if there is room.
func (s *servers) putOff(event record.Facts) {
	if s.eventCount == maxPutOff {
		clear(s.events)
		s.eventCount = 0
	}
	address := event.Conn.Server
	if len(s.events[address]) < maxPutOffOfEach {
		s.events[address] = append(s.events[address], event)
		s.eventCount++
	}
}

func (p *pipeline) learnServer(address netip.AddrPort) *server {
	all := p.servers.byAddress
	known := all[address]
	if known != nil {
		return known
	}
	if len(all) == maxServers {
		clear(all)
	}
	known = &server{}
	all[address] = known
	p.emitPutOff(address)
	return known
}

func (p *pipeline) emitPutOff(address netip.AddrPort) {
	events := p.servers.events[address]
	for _, event := range events {
		p.emitEvent(event)
	}
	p.servers.eventCount -= len(events)
	delete(p.servers.events, address)
}

// learnBrokers takes the brokers' names and addresses from a route or a cluster's description.
func (p *pipeline) learnBrokers(r *record.Record) {
	listsBrokers := r.Op.Action == record.QueryRoute || r.Op.Action == record.QueryCluster
	if !listsBrokers || r.Status != record.OK {
		return
	}
	route, _ := r.Route()
	for _, endpoint := range route.Endpoints {
		p.learnServer(endpoint)
	}
	for _, broker := range route.Brokers {
		for _, node := range broker.Nodes {
			if node.Address.IsValid() {
				name := p.labels.Get([]byte(broker.Name))
				p.learnServer(node.Address).setName(name)
				p.book.LearnBroker(node.Address, name)
				p.emitPutOff(shifted(node.Address, names.ReplicationDistance))
			}
		}
	}
}
