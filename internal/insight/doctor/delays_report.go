package doctor

import (
	"fmt"
	"net/netip"
	"slices"

	"rmqsniff/internal/insight/ledger"
	"rmqsniff/internal/textfmt"
)

var slowResponse = &Rule{
	ID:       "slow-response",
	Severity: Warning,
	Meaning:  "A server had a request, and took a second or more to answer it.",
	Fires: "The answer begins 1 s or more after the server's TCP acknowledged the request. Or there is none, and the client closes after " +
		"1 s or more, or the capture goes on for 3 s. It is an error once a request waits 3 s, the usual timeout, or is never answered.",
	Quiet: "Pulls and pops, which a broker holds on purpose; requests that a server passes on to a client; an answer that may be among " +
		"packets that were not captured, or that waited behind lost ones; a proxy that waits for a slow broker.",
	Advice: "Look on the server for what stopped it at those times: a long collection in the GC log, a slow disk (\"putMessage in lock cost " +
		"time\" in store.log, iostat -x), a slow slave of a SYNC_MASTER, swapping, or CPU throttling of its container. Raising sendMsgTimeout only hides the delay.",
}

var networkLoss = &Rule{
	ID:       "network-loss",
	Severity: Warning,
	Meaning:  "Packets are lost between a client and a server, and requests wait for TCP to send them again.",
	Fires: "A request is retransmitted, and takes 1 s or more to be acknowledged, or to be answered after a retransmission timeout. " +
		"It is an error once that takes 3 s, or if no acknowledgement ever comes. Or a server has to send an answer again four times or more.",
	Quiet: "Quick retransmissions, packets captured twice, a sender held up by a closed window, and a server that cannot be reached at all.",
	Advice: "Check the path, not RocketMQ: drops and errors on both hosts (ip -s link, nstat), mtr between them, a full conntrack table, " +
		"and the MTU if only large messages suffer.",
}

// hungAfter is how many requests a name server must leave unanswered to count as down.
const hungAfter = 2

func (w *delays) report(out *reporter) {
	for server, slow := range w.slow.All() {
		w.reportServer(out, server, slow)
	}
	for server, loss := range w.lossy.All() {
		if loss.sawAnswer || !loss.doubted {
			w.reportLoss(out, server, loss)
		}
	}
	if w.unplaced > 0 {
		out.cannotJudge("%s took over %s to be acknowledged, without retransmissions. The path is slow or the capture lacks "+
			"acknowledgements; a capture on the server would tell.", textfmt.Count(w.unplaced, "request"), w.d.slowInWords())
	}
}

func (w *delays) reportServer(out *reporter, server netip.AddrPort, slow *delay) {
	known := w.d.cluster.Server(server)
	answeredOthersLater := known != nil && known.LastAnswer > slow.last
	switch {
	case !slow.sawMore && answeredOthersLater:
		out.cannotJudge("No answer was seen to %s at %s, nor anything more of the connection, while the server went on answering others. "+
			"The capture may have lost the rest.", textfmt.Count(slow.count, "request"), w.d.server(server))
	case !slow.sawAnswer && w.d.mayBeCaptureLoss(&slow.absence):
		out.cannotJudge("No answer was seen to %s at %s, but the capture was losing packets then.", textfmt.Count(slow.count, "request"), w.d.server(server))
	case w.d.cluster.Role(server) == ledger.NameServer && slow.unanswered >= hungAfter:
		w.reportHung(out, server, slow)
	default:
		w.reportSlow(out, server, slow)
	}
}

func (w *delays) reportHung(out *reporter, server netip.AddrPort, slow *delay) {
	f := out.add(nameServerDown, &slow.evidence, Subject{Address: server.String()})
	f.say("Name server %s hangs: its TCP acknowledged %s from %s, and it never answered %s.",
		server, textfmt.Count(slow.unanswered, "request"), slow.hosts, plural(slow.unanswered, "it", "them"))
	f.Key += " hangs"
	f.Advice = "The process is there but does not work: take a thread dump (jstack), look at its GC log and namesrv.log, and restart it. " +
		"It keeps its routes only in memory, so it knows no topic until the brokers register again, within 30 s. Until the restart, clients that pick it wait 3 s for each route."
	f.Filter = anyOf(slow.unansweredFilter(server), frames(w.d.introduction(server)))
	f.server = server
	f.explainedBy = func(cause *draft) bool { return cause.isA(nameServerDown) && cause.server == server }
}

// slowFilter shows the requests to a server that were slow or got no answer.
func (d *Doctor) slowFilter(server netip.AddrPort) string {
	isSlow := fmt.Sprintf("latency >= %gs", d.slow.Seconds())
	return all(at("server", server), "!poll", either(isSlow, "unanswered", "pending"))
}

func (w *delays) reportSlow(out *reporter, server netip.AddrPort, slow *delay) {
	var asked int64
	known := w.d.cluster.Server(server)
	if known != nil {
		asked = known.Requests
	}
	f := out.add(slowResponse, &slow.evidence, Subject{Address: server.String()})
	f.say("%s kept %s waiting for %s or more, at worst %s (%s from %s).", capital(w.d.server(server)),
		share(slow.count, asked, "request"), w.d.slowInWords(), textfmt.Duration(slow.worst), slow.requests, slow.hosts)
	if slow.unanswered > 0 {
		f.say("%s got no answer.", textfmt.Count(slow.unanswered, "request"))
	}
	f.say("Its TCP acknowledged %s within %s, so the delay is in the server and not in the network.",
		plural(slow.count, "the request", "each"), textfmt.Duration(slow.slowestAck))
	if w.d.cluster.Role(server) == ledger.Proxy {
		f.Advice = "Look on the proxy for what stopped it at those times: a long collection in its GC log, swapping, CPU throttling, " +
			"or in proxy.log a broker that is slow behind it. Raising the clients' timeout only hides the delay."
	}
	loss := w.lossy.Get(server)
	if loss != nil && slices.ContainsFunc(slow.hosts.list, loss.hosts.has) {
		f.say("Packets are lost on that path too, and near the client a lost answer looks like a late one. A capture on the server would tell.")
	}
	f.Severity = slow.severity()
	f.Filter = w.d.slowFilter(server)
	if slow.unanswered > 0 {
		f.Filter = slow.unansweredFilter(server)
	}
	f.server = server
	f.hosts = slow.hosts
	brokerBehindIsSlow := w.d.relayedFrom(slowResponse, server)
	f.explainedBy = func(cause *draft) bool {
		if cause.server != server {
			return brokerBehindIsSlow(cause)
		}
		return cause.isA(nameServerDown) || cause.isA(replicationWait) && cause.Count >= slow.count
	}
}

// unansweredFilter shows enough for an excerpt to prove that answers are missing.
// For a request that was still open at the end, that is all of its host's traffic.
func (d *delay) unansweredFilter(server netip.AddrPort) string {
	filters := []string{wholeConnections(server, d.hosts)}
	for _, host := range d.openAtEnd.list {
		filters = append(filters, "client_ip == "+host)
	}
	return anyOf(filters...)
}

func (d *delay) severity() Severity {
	if d.unanswered > 0 || d.worst >= timeoutAfter {
		return Error
	}
	return Warning
}

func (w *delays) reportLoss(out *reporter, server netip.AddrPort, loss *delay) {
	f := out.add(networkLoss, &loss.evidence, Subject{Address: server.String()})
	f.say("Packets are lost between %s and %s: %s waited %s or more, at worst %s, with up to %s each.", loss.hosts, w.d.server(server),
		textfmt.Count(loss.count, "request"), w.d.slowInWords(), textfmt.Duration(loss.worst), textfmt.Count(loss.retransmissions, "retransmission"))
	lost := textfmt.Count(loss.unanswered, "request")
	switch {
	case loss.unanswered == 0:
		f.say("For these requests the time went in the network, not in the server.")
	case loss.smallestBlocked > fullSegment:
		f.say("%s never got through, and each time it began with one of %s or more. The path may drop full-sized packets (an MTU black hole); "+
			"or else a host went away, or a firewall drops the connection's packets.", lost, textfmt.Size(loss.smallestBlocked))
	default:
		f.say("%s never got through: a host went away, or a firewall drops the connection's packets.", lost)
	}
	f.Severity = loss.severity()
	f.Filter = wholeConnections(server, loss.hosts)
	f.server = server
	f.hosts = loss.hosts
	f.explainedBy = func(cause *draft) bool {
		return cause.isA(brokerUnreachable, nameServerDown) && cause.server == server && loss.unanswered == loss.count
	}
}
