package network

import (
	"net/netip"

	"rmqsniff/internal/insight/audit"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/model"
)

// BrokerUnreachable is the rule broker-unreachable.
var BrokerUnreachable = &doctor.Rule{
	ID:       "broker-unreachable",
	Severity: doctor.Error,
	Breaks:   []audit.Promise{audit.Connects, audit.Answers, audit.Stores, audit.Delivers, audit.Finishes},
	Meaning:  "Clients cannot connect to a broker.",
	Fires: "Three or more SYNs are unanswered, reset or refused by ICMP, to an address that a route names or that spoke Remoting. " +
		"If it answers again later, the finding is only information, or a warning after 2 minutes.",
	Quiet: "A failure or two during a restart, and addresses that are not known to be RocketMQ's.",
	Advice: "Check that the broker runs and listens there (ss -ltn, broker.log), that no firewall is in the way, and that the address it " +
		"registers (brokerIP1 and listenPort) is one that clients can reach.",
	Explains: []doctor.Link{
		{Effects: []string{"broker-unreachable"}, Variant: secondPort, Same: doctor.Server},
		{Effects: []string{"network-loss"}, Variant: nothingGetsThrough, Same: doctor.Server},
		{Effects: []string{"client-wait"}, Same: doctor.Server},
		{Effects: []string{"group-gone"}, Same: doctor.Client},
	},
	Watch: func(p *doctor.Pass) { watchOutages(p, ofBroker, explainBrokerOutage) },
}

// secondPort is the variant about a broker's VIP channel.
const secondPort doctor.Variant = "second port"

// dockerNetworks are those that Docker hands out by default.
var dockerNetworks = netip.MustParsePrefix("172.16.0.0/12")

func explainBrokerOutage(w *outages, f *doctor.Draft, sum *outage) {
	sum.sayWhy(f)
	known := w.Server(w.MainPort(f.Server))
	neverAnswered := known.Routed && known.LastAnswer == 0
	if w.Role(f.Server) == model.ProxyRole {
		if neverAnswered {
			f.Say("A proxy's route tells clients to use this address.")
		}
		f.AdviseInstead("Check that the proxy runs and listens there (ss -ltn, proxy.log), and that no firewall is in the way. A proxy's route gives " +
			"clients the host that they asked for with the proxy's own grpcServerPort, unless useEndpointPortFromRequest is true. " +
			"So a balancer or a published port must have that same port, or the proxy needs that setting and a restart.")
		return
	}
	if neverAnswered {
		explainAddress(f, known.Address.Addr(), sum.hosts.First())
	}
	f.Offer("See the addresses that brokers have registered:", "clusterList")
}

// explainAddress points out a broker that has registered an address that is probably not for outsiders.
func explainAddress(f *doctor.Draft, ip netip.Addr, clientText string) {
	client, _ := netip.ParseAddr(clientText) // it was written from an address
	network, _ := ip.Prefix(ip.BitLen() / 2) // the length is in range
	switch {
	case network.Contains(client):
		return
	case ip.IsLoopback():
		f.Say("The name server hands out this loopback address, which leads to the client's own host.")
	case dockerNetworks.Contains(ip):
		f.Say("The name server hands out this address, which looks like a Docker container's own.")
	case ip.IsPrivate() || ip.IsLinkLocalUnicast():
		f.Say("The name server hands out this private address, which is outside the client's network.")
	default:
		return
	}
	f.AdviseInstead("Set brokerIP1 in broker.conf to an address that all clients, proxies and slaves can reach, and publish the broker's port there. " +
		"That takes a restart, which interrupts those who can reach it now. In a container, see first that its store is on a volume, or the messages go with it.")
}
