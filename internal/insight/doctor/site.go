package doctor

import (
	"net/netip"
	"slices"

	"rmqsniff/internal/insight/ledger"
	"rmqsniff/internal/insight/recent"
	"rmqsniff/internal/record"
)

// site is what the commands and the filters of findings must know of the installation.
type site struct {
	servers *recent.Table[netip.AddrPort, siteServer]
	// asked has the name servers that each host has asked for routes.
	asked *recent.Table[netip.Addr, []netip.AddrPort]
}

type siteServer struct {
	// nameServers is those that have listed it, or with which it has registered.
	nameServers []netip.AddrPort
	// listed is the first record that did so. firstAnswer and latestAnswer are successes of its own. Each is 0 if there is none.
	listed, firstAnswer, latestAnswer int64
}

func watchSite(d *Doctor) {
	d.site.servers = newTable[netip.AddrPort, siteServer](d, "servers' clusters", findingLife)
	d.site.asked = newTable[netip.Addr, []netip.AddrPort](d, "hosts' name servers", findingLife)
	d.onRequest(d.learnBrokers, record.RegisterBroker)
	d.onResponse(d.learnBrokers, record.QueryRoute, record.QueryCluster)
	d.onAnyResponse(d.learnAnswer)
}

func (d *Doctor) learnBrokers(r *record.Record) {
	isNameServer := d.cluster.Role(r.Conn.Server) == ledger.NameServer
	if isNameServer {
		addNameServer(d.site.asked.Touch(r.Conn.Client.Addr()), r.Conn.Server)
	}
	route, _ := r.Route()
	for _, broker := range route.Brokers {
		for _, node := range broker.Nodes {
			known := d.site.servers.Touch(node.Address)
			if known.listed == 0 {
				known.listed = r.Number
			}
			if isNameServer {
				addNameServer(&known.nameServers, r.Conn.Server)
			}
		}
	}
}

func addNameServer(list *[]netip.AddrPort, address netip.AddrPort) {
	if len(*list) < maxNameServers && !slices.Contains(*list, address) {
		*list = append(*list, address)
	}
}

func (d *Doctor) learnAnswer(r *record.Record) {
	if r.Status != record.OK || r.FromClient {
		return
	}
	known := d.site.servers.Touch(r.Conn.Server)
	known.latestAnswer = r.Number
	if known.firstAnswer == 0 {
		known.firstAnswer = r.Number
	}
}

// siteServer returns what is known of a server, which may be nothing.
func (d *Doctor) siteServer(address netip.AddrPort) siteServer {
	known := d.site.servers.Get(address)
	if known == nil {
		return siteServer{}
	}
	return *known
}

// clusterOf returns the cluster to which all of these servers belong. A capture may hold
// several clusters, so a name server counts only if the packets tie it to these servers.
func (d *Doctor) clusterOf(servers ...netip.AddrPort) adminTarget {
	var shared []netip.AddrPort
	for i, server := range servers {
		own := d.nameServersOf(server)
		if i == 0 {
			shared = slices.Clone(own)
		}
		shared = slices.DeleteFunc(shared, func(other netip.AddrPort) bool { return !slices.Contains(own, other) })
	}
	if len(shared) == 0 {
		return adminTarget{}
	}
	return adminTarget{nameServer: shared[0]}
}

func (d *Doctor) nameServersOf(server netip.AddrPort) []netip.AddrPort {
	switch d.cluster.Role(server) {
	case ledger.NameServer:
		return []netip.AddrPort{server}
	case ledger.Proxy:
		asked := d.site.asked.Get(server.Addr())
		if asked == nil || len(*asked) != 1 { // of several, some may be another program's
			return nil
		}
		return *asked
	}
	return d.siteServer(d.cluster.MainPort(server)).nameServers
}

// clusterOfGroup returns the cluster in which a group reads. A name that is used in two clusters has none.
func (d *Doctor) clusterOfGroup(name string) adminTarget {
	group := d.cluster.Group(name)
	if group == nil {
		return adminTarget{}
	}
	var servers []netip.AddrPort
	for _, m := range group.Members {
		servers = append(servers, m.Link.Conn.Server)
	}
	if len(servers) == 0 {
		for _, reading := range group.Readings {
			servers = append(servers, reading.Set.Server)
		}
	}
	return d.clusterOf(servers...)
}

// clusterOfTopic returns the cluster in which a topic's queues were seen.
func (d *Doctor) clusterOfTopic(name string) adminTarget {
	topic := d.cluster.Topic(name)
	if topic == nil {
		return adminTarget{}
	}
	var servers []netip.AddrPort
	for _, set := range topic.Sets {
		if set.Server.IsValid() {
			servers = append(servers, set.Server)
		}
	}
	return d.clusterOf(servers...)
}
