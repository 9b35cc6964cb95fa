package doctor

import (
	"net/netip"
	"slices"
	"time"

	"rmqsniff/codec"
	"rmqsniff/internal/insight/recent"
	"rmqsniff/internal/record"
	"rmqsniff/internal/textfmt"
)

// masters watches for brokers of which the routes list only slaves. Its findings belong to no-route.
type masters struct {
	d       *Doctor
	missing *recent.Table[string, missingMaster] // by the broker's name
}

// missingMaster is the routes that have listed a broker without a master.
type missingMaster struct {
	evidence
	nameServer     netip.AddrPort // that said so last
	slaves, topics names
	// blocked is those of the topics that no other broker can take.
	blocked names
	isBack  bool
}

func watchMasters(d *Doctor) {
	w := &masters{d: d, missing: newTable[string, missingMaster](d, "brokers without a master", findingLife)}
	d.onResponse(w.answered, record.QueryRoute)
	d.onReport(w.report)
}

func (w *masters) answered(r *record.Record) {
	route, ok := r.Route()
	if !ok || route.Incomplete || r.Topic == "" || codec.IsSystemTopic(r.Topic) {
		return
	}
	for _, broker := range route.Brokers {
		if lacksMaster(route, broker.Name) {
			w.lacking(r, route, broker)
		} else {
			w.present(r, broker.Name)
		}
	}
}

func (w *masters) lacking(r *record.Record, route record.Route, broker record.RoutedBroker) {
	sum := w.missing.Touch(record.KeepName(broker.Name))
	if sum.isBack {
		*sum = missingMaster{}
	}
	sum.add(w.d.mark(r))
	sum.nameServer = r.Conn.Server
	sum.topics.add(r.Topic)
	if !hasWritableQueue(route) {
		sum.blocked.add(r.Topic)
	}
	for _, node := range broker.Nodes {
		if node.Address.IsValid() {
			sum.slaves.add(node.Address.String())
		}
	}
}

func (w *masters) present(r *record.Record, broker string) {
	sum := w.missing.Get(broker)
	switch {
	case sum == nil || sum.nameServer != r.Conn.Server:
	case sum.span() < minRefreshGap: // a restart, or an election
		w.missing.Delete(broker)
	default:
		sum.isBack = true
	}
}

func (w *masters) report(out *reporter) {
	for broker, sum := range w.missing.All() {
		// A producer with nowhere to write asks before each send.
		keepsAsking := sum.count >= minHurried && sum.span() >= time.Second
		producerFails := !sum.blocked.isEmpty() && keepsAsking && w.d.certain(sum.first, startUp)
		if sum.span() >= minRefreshGap || producerFails {
			w.reportMissing(out, broker, sum)
		}
	}
}

func (w *masters) reportMissing(out *reporter, broker string, sum *missingMaster) {
	worstHit := slices.Concat(sum.blocked.list, sum.topics.list)[0]
	f := out.add(noRoute, &sum.evidence, Subject{Topic: worstHit})
	f.say("Broker %s has no master: %s in %s listed only its %s.", broker, textfmt.Count(sum.count, "route"), textfmt.Duration(sum.span()), sum.slaves.of("slave"))
	if sum.blocked.isEmpty() {
		f.say("Other brokers take the sends to %s meanwhile.", sum.topics)
		f.Severity = Warning
	} else {
		f.say("Nothing can be sent to %s, and consumers can only read what the slave has.", sum.blocked.of("topic"))
	}
	if sum.isBack {
		f.say("It has a master again.")
		f.Severity = Warning
	}
	f.adviseInstead("Start the master again; its broker.log says why it stopped. With a controller or DLedger, find out why no new one is elected. "+
		"Do not make a slave the master by hand: it may lack the latest messages, and the old master then cannot rejoin with its store. "+
		"A master has BID 0 in: %s", w.d.clusterOf(sum.nameServer).mqadmin("clusterList"))
	f.Key = noRoute.ID + " no master " + broker
	f.variant = "no master"
	f.Filter = all("route", among("topic", sum.topics))
	f.topics = sum.topics
}
