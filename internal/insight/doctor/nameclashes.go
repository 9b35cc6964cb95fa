package doctor

import (
	"net/netip"
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/insight/recent"
	"rmqsniff/internal/record"
	"rmqsniff/internal/textfmt"
)

var brokerNameClash = &Rule{
	ID:       "broker-name-clash",
	Severity: Error,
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
}

const (
	minMasterChanges = 3
	// A route that is answered within staleRouteTime of a change may have been made before it.
	staleRouteTime = time.Second
)

// nameClashes watches for a broker's name that passes back and forth between two masters.
type nameClashes struct {
	d       *Doctor
	masters *recent.Table[listedBroker, masterChanges]
	found   *recent.Table[string, masterChanges] // by the broker's name
}

// listedBroker is a broker's name at one name server.
type listedBroker struct {
	nameServer netip.AddrPort
	name       string
}

// masterChanges is how a broker's master has changed between two addresses. Its count is of changes.
type masterChanges struct {
	evidence
	current, former netip.AddrPort
	changed         capture.Time
}

func watchNameClashes(d *Doctor) {
	w := &nameClashes{
		d:       d,
		masters: newTable[listedBroker, masterChanges](d, "brokers' masters", routeLife),
		found:   newFindings[string, masterChanges](d, brokerNameClash),
	}
	d.onRequest(w.listed, record.RegisterBroker)
	d.onResponse(w.listed, record.QueryRoute, record.QueryCluster)
	d.onReport(w.report)
}

func (w *nameClashes) listed(r *record.Record) {
	route, _ := r.Route()
	for _, broker := range route.Brokers {
		key := listedBroker{nameServer: r.Conn.Server, name: record.KeepName(broker.Name)}
		changes := w.masters.Touch(key)
		for _, node := range broker.Nodes {
			if node.Address.IsValid() {
				w.see(r, changes, node)
			}
		}
		if changes.count >= minMasterChanges {
			*w.found.Touch(key.name) = *changes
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
		changes.evidence = evidence{}
	}
	if changes.current.IsValid() {
		changes.add(w.d.mark(r))
	}
	changes.former = changes.current
	changes.current = node.Address
	changes.changed = r.Time
}

func (w *nameClashes) report(out *reporter) {
	for name, changes := range w.found.All() {
		first, second := changes.current, changes.former
		if second.Compare(first) < 0 {
			first, second = second, first
		}
		f := out.add(brokerNameClash, &changes.evidence, Subject{Address: second.String()})
		f.say("%s and %s both claim to be the master of %s, which changed hands %s in %s. Clients follow whichever registered last.",
			first, second, name, times(changes.count), textfmt.Duration(changes.span()))
		f.advise("Compare their settings: %s %s", w.d.clusterOf(first).mqadmin("getBrokerConfig -b %s", first.String()),
			w.d.clusterOf(second).mqadmin("getBrokerConfig -b %s", second.String()))
		f.Key = brokerNameClash.ID + " " + name
		f.Filter = "action in {register route cluster}"
		f.brokers.add(first.String())
		f.brokers.add(second.String())
	}
}
