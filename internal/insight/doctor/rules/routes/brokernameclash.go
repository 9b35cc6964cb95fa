package routes

import (
	"net/netip"
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/bounded"
	"rmqsniff/internal/insight/audit"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/insight/doctor/rules/refusals"
	"rmqsniff/internal/model"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
)

// BrokerNameClash is the rule broker-name-clash.
var BrokerNameClash = &doctor.Rule{
	ID:       "broker-name-clash",
	Severity: doctor.Error,
	Breaks:   []audit.Promise{audit.Steady, audit.Delivers, audit.Once, audit.Agrees},
	Meaning: "Two masters have the same brokerName. A name server keeps only the one that registered last, " +
		"so clients switch between two stores, and messages are left unread or come twice.",
	Fires: "In the registrations and routes of one name server, a broker's master changes three times between two addresses, " +
		"with less than 3 minutes between changes.",
	Quiet: "A failover, after which the old master comes back as a slave, and a broker that moves to another address.",
	Advice: "Each has stored messages that the other lacks, so keep both stores. Give one of them a brokerName of its own, and its slaves the same. " +
		"That takes a restart and adds queues, so keys move and order is not kept across the change. " +
		"If one was meant to be the other's slave, do not just change its role: a slave that keeps a master's store cannot serve its new master's messages. " +
		"Rename it first, stop the sends to it, and let every group drain it, delayed messages and retries included. " +
		"Then set its store aside, and let it join as a slave with an empty one.",
	Explains: []doctor.Link{
		{Effects: []string{"request-failed"}, Variant: refusals.NotFound, Same: doctor.Server},
		{Effects: []string{"request-failed"}, Variant: refusals.NeedsHeartbeat, Same: doctor.Server},
	},
	Watch: watchNameClashes,
}

const (
	minMasterChanges = 3
	// A route that is answered within staleRouteTime of a change may have been made before it.
	staleRouteTime = time.Second
)

// nameClashes watches for a broker's name that passes back and forth between two masters.
type nameClashes struct {
	*doctor.Pass
	masters *bounded.Table[listedBroker, masterChanges]
	cases   *doctor.Cases[string, masterChanges] // by the broker's name
}

// listedBroker is a broker's name at one name server.
type listedBroker struct {
	nameServer netip.AddrPort
	name       string
}

// masterChanges is how a broker's master has changed between two addresses. Its count is of changes.
type masterChanges struct {
	doctor.Evidence
	current, former netip.AddrPort
	changed         capture.Time
	topics          prose.List
}

func watchNameClashes(p *doctor.Pass) {
	w := &nameClashes{Pass: p, masters: doctor.NewTable[listedBroker, masterChanges](p, "brokers' masters", routeLife)}
	w.cases = doctor.NewCases(p, w.report)
	p.OnRequest(w.listed, record.RegisterBroker)
	p.OnResponse(w.listed, record.QueryRoute, record.QueryCluster)
}

func (w *nameClashes) listed(step *model.Step) {
	r := step.Record
	if w.Role(r.Conn.Server) == model.ProxyRole {
		return
	}
	route, _ := r.Route()
	for _, broker := range route.Brokers {
		key := listedBroker{nameServer: r.Conn.Server, name: record.KeepName(broker.Name)}
		changes := w.masters.Touch(key)
		changes.topics.Add(r.Topic)
		for _, node := range broker.Nodes {
			if node.Address.IsValid() {
				w.see(r, changes, node)
			}
		}
		if changes.Count >= minMasterChanges && changes.changed == r.Time {
			*w.cases.Open(key.name) = *changes
		}
	}
}

func (w *nameClashes) see(r *record.Record, changes *masterChanges, node record.BrokerNode) {
	sinceChange := r.Time.Sub(changes.changed)
	switch {
	case node.Slave:
		if node.Address == changes.former || node.Address == changes.current { // a failover
			*changes = masterChanges{}
		}
		return
	case node.Address == changes.current, !r.IsRequest() && sinceChange < staleRouteTime:
		return
	case node.Address != changes.former || sinceChange > routeLife:
		changes.Evidence = doctor.Evidence{}
	}
	if changes.current.IsValid() {
		changes.Add(w.Mark(r))
	}
	changes.former = changes.current
	changes.current = node.Address
	changes.changed = r.Time
}

func (w *nameClashes) report(name string, changes *masterChanges) {
	first, second := changes.current, changes.former
	if second.Compare(first) < 0 {
		first, second = second, first
	}
	f := w.Report(&changes.Evidence, doctor.Subject{Address: second.String()})
	f.Distinguish(name)
	f.Server = first
	f.OtherServer = second
	f.Topics = changes.topics
	f.Say("%s and %s both claim to be the master of %s, which changed hands %d times in %s. Clients follow whichever registered last.",
		first, second, name, changes.Count, changes.Span())
	f.Offer("Compare their settings:", "getBrokerConfig -b %s", first.String())
	f.OfferAt(w.NameServerOf(second), "getBrokerConfig -b %s", second.String())
	f.Filter = "action in {register route cluster}"
}
