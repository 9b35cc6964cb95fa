// Package captured has the notices about what limits the other rules, or would puzzle a reader of the records.
package captured

import (
	"rmqsniff/internal/bounded"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/model"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
)

// HealthChecks is the rule health-checks.
var HealthChecks = &doctor.Rule{
	ID:       "health-checks",
	Severity: doctor.Info,
	Meaning:  "Something connects again and again and sends nothing, as a load balancer's or Kubernetes' TCP check does.",
	Fires:    "One host makes three or more such connections to a server. All are folded into one finding.",
	Advice:   "Nothing. They explain the stream of \"channelInactive\" lines in the server's remoting.log.",
	Watch:    watchProbes,
}

const minProbes = 3

func watchProbes(p *doctor.Pass) {
	probes := doctor.NewTable[model.Path, doctor.Evidence](p, "probing hosts", p.Lasting(model.JudgementLife))
	p.OnEvent(func(r *record.Record) {
		if r.Type == record.Probe {
			probes.Touch(model.PathOf(r.Conn)).Add(p.Mark(r))
		}
	})
	p.OnReport(func() { reportProbes(p, probes) })
}

func reportProbes(p *doctor.Pass, probes *bounded.Table[model.Path, doctor.Evidence]) {
	var sum doctor.Evidence
	var hosts, servers prose.List
	for way, ofPath := range probes.All() {
		if ofPath.Count >= minProbes {
			sum.Merge(ofPath)
			hosts.Add(way.Host.String())
			servers.Add(way.Server.String())
		}
	}
	if sum.Count == 0 {
		return
	}
	f := p.Report(&sum, doctor.Subject{})
	f.Subject.Address = hosts.Only()
	f.Say("%d connections from %s to %s in %s carried nothing, as health checks do.", sum.Count, hosts, servers, sum.Span())
	f.Filter = "type == probe"
}
