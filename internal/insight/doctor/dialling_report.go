package doctor

import (
	"net/netip"
	"slices"
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/insight/ledger"
	"rmqsniff/internal/record"
	"rmqsniff/internal/textfmt"
)

var brokerUnreachable = &Rule{
	ID:       "broker-unreachable",
	Severity: Error,
	Meaning:  "Clients cannot connect to a broker.",
	Fires: "Three or more SYNs are unanswered, reset or refused by ICMP, to an address that a route names or that spoke Remoting. " +
		"If it answers again later, the finding is only information, or a warning after 2 minutes.",
	Quiet: "A failure or two during a restart, and addresses that are not known to be RocketMQ's.",
	Advice: "Check that the broker runs and listens there (ss -ltn, broker.log), that no firewall is in the way, and that the address it " +
		"registers (brokerIP1 and listenPort) is one that clients can reach.",
}

var vipPortBlocked = &Rule{
	ID:       "vip-port-blocked",
	Severity: Error,
	Meaning:  "A client sends through the \"VIP channel\", two ports below the broker's own, and that port cannot be reached.",
	Fires:    "Three or more SYNs to port P-2 fail while the broker answers on port P.",
	Quiet:    "A broker that is down on both ports, which is broker-unreachable.",
	Advice: "Open or publish that port too, or turn the channel off in the client: setVipChannelEnabled(false), or " +
		"-Dcom.rocketmq.sendMessageWithVIPChannel=false. Java clients up to 4.5.0 use it by default.",
}

var nameServerDown = &Rule{
	ID:       "nameserver-down",
	Severity: Error,
	Meaning:  "A name server cannot be reached, or does not answer.",
	Fires: "Three or more SYNs to it fail, or it acknowledges two or more requests and never answers them. " +
		"It is a warning while another name server answers.",
	Quiet: "Idle connections being closed, and a short restart.",
	Advice: "Start it again; namesrv.log says why it stopped. If it is gone for good, take it out of the clients' namesrvAddr " +
		"and NAMESRV_ADDR first, and out of the brokers' last: a name server with which no broker registers gives no routes. " +
		"Running clients keep the routes they have; with no name server left, starting ones fail with \"No route info\".",
}

const (
	minSYNs = 3
	// A live finding waits for restartGrace, in case the server comes back.
	restartGrace = 10 * time.Second
	// An outage that has ended is still a warning if it lasted for longOutage, which a restart does not.
	longOutage = 2 * time.Minute
)

// dockerNetworks are those that Docker hands out by default.
var dockerNetworks = netip.MustParsePrefix("172.16.0.0/12")

func (w *dialling) report(out *reporter) {
	lasting := outagesByServer{}
	past := outagesByServer{}
	for server, down := range w.allOutages {
		if down.ended == 0 {
			lasting.add(server, down)
		} else {
			past.add(server, down)
		}
	}
	for server, down := range lasting {
		if down.count >= minSYNs && w.d.certain(down.began, restartGrace) {
			w.reportOutage(out, server, lasting)
			delete(past, server)
		}
	}
	for server, down := range past {
		if down.count >= minSYNs && down.last.Sub(down.began) >= time.Second {
			w.reportOutage(out, server, past)
		}
	}
}

// ruleFor returns the rule for a server's outage, or nil if the server is not RocketMQ's.
func (w *dialling) ruleFor(server netip.AddrPort, outages outagesByServer) *Rule {
	cluster := w.d.cluster
	switch cluster.Role(server) {
	case ledger.Stranger:
		return nil
	case ledger.NameServer:
		return nameServerDown
	}
	main := cluster.MainPort(server)
	broker := cluster.Server(main)
	mainPortSeen := broker != nil && (broker.LastAnswer != 0 || broker.Requests != 0)
	if main == server || outages[main] != nil || !mainPortSeen {
		return brokerUnreachable
	}
	// If both ports worked, they may have stopped together.
	vipNeverWorked := cluster.Server(server) == nil
	if broker.LastAnswer > outages[server].began || vipNeverWorked {
		return vipPortBlocked
	}
	return brokerUnreachable
}

func (w *dialling) reportOutage(out *reporter, server netip.AddrPort, outages outagesByServer) {
	rule := w.ruleFor(server, outages)
	if rule == nil {
		return
	}
	down := outages[server]
	lasted := down.last.Sub(down.began)
	verb := "cannot"
	if down.ended != 0 {
		verb = "could not"
	}
	f := out.add(rule, &down.evidence, Subject{Address: server.String()})
	f.say("%s %s be reached from %s: %s in %s were %s.",
		capital(w.d.server(server)), verb, down.hosts, textfmt.Count(down.count, "SYN"), textfmt.Duration(lasted), down.kinds)
	f.First = down.began
	failures := all(at("server", server), "type in {refused unreachable timeout}")
	f.Filter = anyOf(failures, frames(w.d.introduction(server)))
	f.server = server
	if down.ended == 0 {
		w.explainOutage(f, down)
	} else {
		f.say("It answered again afterwards.")
		f.Filter = anyOf(failures, frames(w.d.introduction(server), w.d.siteServer(server).latestAnswer))
		f.Severity = Info
		if lasted >= longOutage {
			f.Severity = Warning
		}
	}
	main := w.d.cluster.MainPort(server)
	if main != server {
		f.explainedBy = func(cause *draft) bool { return cause.isA(brokerUnreachable) && cause.server == main }
	}
}

// explainOutage adds what the traffic shows of the reason why a server cannot be reached.
func (w *dialling) explainOutage(f *draft, down *outage) {
	main := w.d.cluster.MainPort(f.server)
	var spare netip.AddrPort
	if f.isA(nameServerDown) {
		spare = w.otherNameServer(f.server, down.began)
	}
	switch {
	case f.isA(vipPortBlocked):
		f.say("That is its VIP port; its main port %d works.", main.Port())
		f.Filter = anyOf(f.Filter, frames(w.d.siteServer(main).latestAnswer))
		w.nameRelease(f, down.hosts.only())
	case spare.IsValid():
		f.say("Name server %s still answers.", spare)
		f.Filter = anyOf(f.Filter, frames(w.d.siteServer(spare).latestAnswer))
		f.Severity = Warning
	case down.selective:
		f.say("It answers other connections, so something on the way turns these down.")
	case down.kinds.only() == failureKinds[record.Refused]:
		f.say("Nothing listens on that port, or a firewall rejects it.")
	}
	if f.isA(brokerUnreachable) {
		w.explainAddress(f, main, down)
		f.advise("See the addresses that brokers have registered: %s", w.d.clusterOf(main).mqadmin("clusterList"))
	}
}

// nameRelease says what runs on a host, if the traffic shows only one thing.
func (w *dialling) nameRelease(f *draft, host string) {
	clients := slices.DeleteFunc(w.d.cluster.Overview().Clients, func(c ledger.Client) bool { return c.Host.String() != host })
	if len(clients) == 1 && clients[0].Release != "" {
		f.say("The client is %s %s.", clients[0].Language, clients[0].Release)
	}
}

// explainAddress points out a broker that never answered, and has registered an address that is probably not for outsiders.
func (w *dialling) explainAddress(f *draft, broker netip.AddrPort, down *outage) {
	known := w.d.cluster.Server(broker)
	if known == nil || !known.Routed || known.LastAnswer != 0 {
		return
	}
	ip := broker.Addr()
	client, _ := netip.ParseAddr(down.hosts.list[0]) // it was written from an address
	network, _ := ip.Prefix(ip.BitLen() / 2)         // the length is in range
	switch {
	case network.Contains(client):
		return
	case ip.IsLoopback():
		f.say("The name server hands out this loopback address, which leads to the client's own host.")
	case dockerNetworks.Contains(ip):
		f.say("The name server hands out this address, which looks like a Docker container's own.")
	case ip.IsPrivate() || ip.IsLinkLocalUnicast():
		f.say("The name server hands out this private address, which is outside the client's network.")
	default:
		return
	}
	f.Advice = "Set brokerIP1 in broker.conf to an address that all clients, proxies and slaves can reach, and publish the broker's port there. " +
		"That takes a restart, which interrupts those who can reach it now. In a container, see first that its store is on a volume, or the messages go with it."
}

// otherNameServer returns one that has worked since then. Its result is not valid if there is none.
func (w *dialling) otherNameServer(down netip.AddrPort, since capture.Time) netip.AddrPort {
	for way, worked := range w.reached.All() {
		if way.server == down || *worked <= since {
			continue
		}
		if w.d.cluster.Server(way.server) != nil && w.d.cluster.Role(way.server) == ledger.NameServer {
			return way.server
		}
	}
	return netip.AddrPort{}
}
