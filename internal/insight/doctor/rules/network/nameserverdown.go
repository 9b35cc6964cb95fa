package network

import (
	"net/netip"

	"rmqsniff/internal/insight/audit"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/insight/show"
	"rmqsniff/internal/model"
)

// NameServerDown is the rule nameserver-down.
var NameServerDown = &doctor.Rule{
	ID:       "nameserver-down",
	Severity: doctor.Error,
	Breaks:   []audit.Promise{audit.Connects, audit.Answers},
	Meaning:  "A name server cannot be reached, or does not answer.",
	Fires: "Three or more SYNs to it fail, or it acknowledges two or more requests and never answers them. " +
		"It is a warning while another name server answers.",
	Quiet: "Idle connections being closed, and a short restart.",
	Advice: "Start it again; namesrv.log says why it stopped. If it is gone for good, take it out of the clients' namesrvAddr " +
		"and NAMESRV_ADDR first, and out of the brokers' last: a name server with which no broker registers gives no routes. " +
		"Running clients keep the routes they have; with no name server left, starting ones fail with \"No route info\".",
	Explains: []doctor.Link{
		{Effects: []string{"nameserver-down"}, Variant: hangs, Same: doctor.Server},
		{Effects: []string{"network-loss"}, Variant: nothingGetsThrough, Same: doctor.Server},
		{Effects: []string{"slow-response", "connection-dropped"}, Same: doctor.Server},
	},
	Watch: func(p *doctor.Pass) {
		watchOutages(p, ofNameServer, explainNameServerOutage)
		watchServerWaits(p, reportHung)
	},
}

const hangs doctor.Variant = "hangs"

func explainNameServerOutage(w *outages, f *doctor.Draft, sum *outage) {
	for other := range w.Servers() {
		answersStill := other.LastAnswer > sum.began && w.Now().Sub(other.LastAnswer) < 2*model.HeartbeatPeriod
		if other.Address != f.Server && answersStill && w.Role(other.Address) == model.NameServerRole {
			f.Say("Name server %s still answers.", other.Address)
			f.Severity = doctor.Warning
			w.showSuccessOf(f, other.Address)
			return
		}
	}
	sum.sayWhy(f)
}

func reportHung(w *serverWaits, server netip.AddrPort, sum *waits) {
	if !w.isHung(server, sum) || w.doubtAbout(server, sum) != "" {
		return
	}
	f := w.Report(&sum.Evidence, doctor.Subject{Address: server.String()})
	f.Distinguish(hangs)
	f.Variant = hangs
	f.Server = server
	f.Say("Name server %s hangs: its TCP acknowledged %d requests from %s, and it never answered them.", server, sum.unanswered, sum.hosts)
	f.AdviseInstead("The process is there but does not work: take a thread dump (jstack), look at its GC log and namesrv.log, and restart it. " +
		"It keeps its routes only in memory, so it knows no topic until the brokers register again, within 30 s. " +
		"Until the restart, clients that pick it wait 3 s for each route.")
	f.Filter = show.Any(sum.unansweredFilter(server), show.Introduction(w.Model, server))
}
