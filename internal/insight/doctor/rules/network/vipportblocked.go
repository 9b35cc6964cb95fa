package network

import (
	"rmqsniff/internal/insight/audit"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/prose"
)

// VIPPortBlocked is the rule vip-port-blocked.
var VIPPortBlocked = &doctor.Rule{
	ID:       "vip-port-blocked",
	Severity: doctor.Error,
	Breaks:   []audit.Promise{audit.Connects},
	Meaning:  "A client sends through the \"VIP channel\", two ports below the broker's own, and that port cannot be reached.",
	Fires:    "Three or more SYNs to port P-2 fail while the broker answers on port P.",
	Quiet:    "A broker that is down on both ports, which is broker-unreachable.",
	Advice: "Open or publish that port too, or turn the channel off in the client: setVipChannelEnabled(false), or " +
		"-Dcom.rocketmq.sendMessageWithVIPChannel=false. Java clients up to 4.5.0 use it by default.",
	Explains: []doctor.Link{{Effects: []string{"client-wait"}, Same: doctor.Server}},
	Watch:    func(p *doctor.Pass) { watchOutages(p, ofVIPPort, explainBlockedPort) },
}

func explainBlockedPort(w *outages, f *doctor.Draft, sum *outage) {
	main := w.MainPort(f.Server)
	f.Say("That is its VIP port; its main port %s works.", main.Port())
	w.showSuccessOf(f, main)

	var programs prose.List
	for client := range w.Clients() {
		if client.Host.String() == sum.hosts.Only() && client.Release != "" {
			programs.Add(client.Language + " " + client.Release)
		}
	}
	if programs.Len() == 1 {
		f.Say("The client is %s.", programs)
	}
}
