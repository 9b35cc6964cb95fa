package doctor

import (
	"fmt"
	"net/netip"
	"slices"

	"rmqsniff/internal/record"
	"rmqsniff/internal/textfmt"
	"rmqsniff/internal/textfmt/spelling"
)

var noRoute = &Rule{
	ID:       "no-route",
	Severity: Error,
	Meaning:  "A client finds no queue of a topic to use, and reports \"No route info of this topic\".",
	Fires: "Three or more look-ups of a topic are answered TOPIC_NOT_EXIST, and no route follows; from a gRPC client, one is enough. Or a client keeps asking, far more " +
		"often than every 30 s, for a route that has no writable queue. Or two refreshes list a broker without its master, " +
		"which is a warning while other brokers take the sends.",
	Quiet: "Retry and system topics, an operator's queries, and a topic that its first send creates. A consumer that waits for such " +
		"a topic is only information.",
	Advice: "Check the topic's spelling and namespace, and that the client uses this cluster's name servers. " +
		"Create the topic only once you know that it is new and belongs in this cluster: in the wrong one, sends succeed and nobody reads them.",
}

// askerSum is the look-ups of some askers, added up.
type askerSum struct {
	evidence
	hosts, servers names
	server         netip.AddrPort // one of them
}

func (w *routes) sum(l *lookups, counts func(*asker) bool) askerSum {
	var sum askerSum
	for _, who := range l.askers {
		if counts(who) {
			sum.merge(&who.evidence)
			sum.hosts.add(who.conn.Client.Addr().String())
			sum.servers.add(w.d.server(who.conn.Server))
			sum.server = who.conn.Server
		}
	}
	return sum
}

// lookupFilter shows the look-ups of a topic, and those of the template on which a producer falls back.
func lookupFilter(topic string) string {
	return all("route", either(is("topic", topic), is("topic", templateTopic)))
}

func (w *routes) report(out *reporter) {
	for name, topic := range w.missing.All() {
		w.reportMissing(out, name, topic)
	}
	for name, topic := range w.unwritable.All() {
		w.reportUnwritable(out, name, topic)
	}
}

func (w *routes) reportMissing(out *reporter, name string, topic *lookups) {
	// Short-lived clients add up only if they fell back on the template, which an operator's tool does not.
	sum := w.sum(topic, func(who *asker) bool {
		keepsAsking := who.count >= minLookups && w.d.now().Sub(who.first) >= startUp
		return who.isSDK || !who.hasTemplate && (who.lacksTemplate || keepsAsking)
	})
	needed := int64(minLookups)
	if slices.ContainsFunc(topic.askers, func(who *asker) bool { return who.isSDK }) {
		needed = 1
	}
	severity := Error
	if sum.count < needed {
		sum = w.sum(topic, func(who *asker) bool { return who.count >= minLookups && who.span() >= overdue })
		severity = Info
	}
	if sum.count < needed || !w.d.certain(sum.first, startUp) {
		return
	}
	f := out.add(noRoute, &sum.evidence, Subject{Topic: name})
	f.Severity = severity
	f.Filter = lookupFilter(name)
	f.explainedBy = func(cause *draft) bool { return cause.isA(nameServerSplit) && cause.topics.has(name) }
	f.say("Topic %s is unknown to %s: %s from %s in %s found no route.",
		name, sum.servers, textfmt.Count(sum.count, "look-up"), sum.hosts, textfmt.Duration(sum.span()))
	if severity == Info {
		f.say("The first send to it would create it.")
	} else if slices.ContainsFunc(topic.askers, func(who *asker) bool { return who.lacksTemplate }) {
		f.say("Nor is there one for %s: automatic creation is off, or no broker is registered.", templateTopic)
	}
	if w.missing.Len() <= maxNames { // each search goes through all topics
		similar := spelling.Nearest(name, w.d.cluster.Topics())
		if similar != "" && similar != name {
			f.say("There is a topic %s.", similar)
		}
	}
	f.advise("On a broker that has the topic already, %s", updateTopicOverwrites)
	f.advise("See first which cluster the client asked, and whether its brokers are registered: %s", w.d.clusterOf(sum.server).mqadmin("clusterList"))
}

func (w *routes) reportUnwritable(out *reporter, name string, topic *lookups) {
	sum := w.sum(topic, func(who *asker) bool { return w.isHurried(name, who) })
	// A broker without a master has a finding of its own.
	allLackMasters := len(topic.route.Queues) > 0 && !slices.ContainsFunc(topic.route.Queues, func(queues record.RoutedQueues) bool {
		return !lacksMaster(topic.route, queues.Broker)
	})
	if sum.count == 0 || allLackMasters || !w.d.certain(sum.first, startUp) {
		return
	}
	f := out.add(noRoute, &sum.evidence, Subject{Topic: name})
	f.Key += " unwritable"
	f.variant = "unwritable"
	f.Filter = lookupFilter(name)
	f.say("Topic %s has no queue to send to: %s. %s asked for its route %s in %s, as a producer does before each send that fails.",
		name, whyUnwritable(topic.route), sum.hosts, textfmt.Count(sum.count, "time"), textfmt.Duration(sum.span()))
	f.adviseInstead("See the topic's brokers, queues and perm: %s", w.d.clusterOf(sum.server).mqadmin("topicRoute -t %s", name))
	f.advise("Writing is often stopped on purpose, to drain a broker, so find out why before you allow it. It can be stopped in three places.")
	f.advise("The first is the name servers, after mqadmin's wipeWritePerm. No setting of the topic undoes that. addWritePerm does, " +
		"and lists every topic of that broker as writable.")
	f.advise("The second is the broker's brokerPermission, which limits the perm of all its topics.")
	f.advise("The third is the topic's own perm or writeQueueNums. %s", updateTopicPermOverwrites)
}

func whyUnwritable(route record.Route) string {
	for _, queues := range route.Queues {
		if !queues.Permission.CanWrite() {
			return fmt.Sprintf("it is not writable (perm %d)", queues.Permission)
		}
	}
	return "it has no write queues on a broker with a master"
}
