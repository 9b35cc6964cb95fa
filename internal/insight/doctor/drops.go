package doctor

import (
	"net/netip"
	"time"

	"rmqsniff/internal/insight/ledger"
	"rmqsniff/internal/insight/recent"
	"rmqsniff/internal/record"
	"rmqsniff/internal/textfmt"
)

var connectionDropped = &Rule{
	ID:       "connection-dropped",
	Severity: Error,
	Meaning:  "A server, or something in front of it, ended a connection on which a client was waiting for an answer.",
	Fires:    "The server's side closes or resets first, with a request open.",
	Quiet: "A client that closes; idle connections; open polls; offset commits, unlocks, goodbyes and ends of transactions, " +
		"for whose answers clients do not wait.",
	Advice: "Find out whether the server crashed, was killed (dmesg shows the OOM killer) or was restarted at that time. " +
		"An open send may or may not have been stored, so sending it again can make a duplicate.",
}

const (
	// A reset within promptReset of a request that follows a longSilence comes from something that has forgotten the connection.
	promptReset = time.Second
	longSilence = 10 * time.Second
	// javaMaxFrame is the largest frame that a server takes by default.
	javaMaxFrame = 16 << 20
)

// drops watches the connections that a server ends while a client waits.
type drops struct {
	d *Doctor
	// closes has the record of a server's FIN or reset, which comes before the requests are settled. It is only for citing.
	closes  *recent.Table[uint64, ledger.Mark]
	dropped *recent.Table[netip.AddrPort, drop]
}

// drop is the dropped connections of one server. Its count is of requests.
type drop struct {
	absence
	conns, resets, mute int64
	// latest is the connection that was counted last. A connection's requests are settled together.
	latest          uint64
	oldest, silence time.Duration
	largest         int
	hosts, requests names
}

func watchDrops(d *Doctor) {
	w := &drops{
		d:       d,
		closes:  newTable[uint64, ledger.Mark](d, "closed connections", time.Minute),
		dropped: newFindings[netip.AddrPort, drop](d, connectionDropped),
	}
	d.onEvent(w.event)
	d.onSettled(w.settled)
	d.onEnded(func(conn *record.Conn) { w.closes.Delete(conn.Serial) })
	d.onReview(w.review)
	d.onReport(w.report)
}

func (w *drops) event(r *record.Record) {
	isEnd := r.Type == record.Closed || r.Type == record.Reset
	if isEnd && !r.FromClient && r.Size > 0 {
		*w.closes.Touch(r.Conn.Serial) = w.d.mark(r)
	}
}

// clientWaitsFor reports whether an application notices if this request gets no answer.
func clientWaitsFor(r *record.Record) bool {
	switch r.Op.Action {
	case record.CommitOffset, record.Unregister, record.UnlockQueues, record.EndTransaction:
		return false
	}
	return r.FromClient && !isPoll(r)
}

func (w *drops) settled(r *record.Record) {
	conn := r.Conn
	wasOpenWhenServerClosed := conn.ClosedAt != 0 && !conn.ClosedByClient && r.Time <= conn.ClosedAt
	if !wasOpenWhenServerClosed || !clientWaitsFor(r) || !w.d.neverAnswered(r) {
		return
	}
	sum := w.dropped.Touch(conn.Server)
	if sum.conns == 0 || sum.latest != conn.Serial {
		w.countConnection(sum, conn)
	}
	age := conn.ClosedAt.Sub(r.Time)
	sum.add(w.d.mark(r))
	sum.hosts.add(host(r))
	sum.requests.add(requestName(r))
	sum.oldest = max(sum.oldest, age)
	sum.largest = max(sum.largest, r.Length)
	if conn.WasReset && r.Acked == 0 && age < promptReset {
		sum.silence = max(sum.silence, w.silenceBefore(r))
	}
	w.d.doubt(&sum.absence)
}

func (w *drops) countConnection(sum *drop, conn *record.Conn) {
	sum.latest = conn.Serial
	sum.conns++
	if conn.WasReset {
		sum.resets++
	}
	if isMute(conn) {
		sum.mute++
	}
	end := w.closes.Get(conn.Serial)
	if end != nil {
		sum.cite(*end)
	}
}

// silenceBefore returns how long a request's connection had been idle, or 0.
func (w *drops) silenceBefore(r *record.Record) time.Duration {
	link := w.d.cluster.Link(r.Conn)
	if link != nil && r.Time == link.Woke {
		return link.Silence
	}
	if !r.Conn.Dialled && r.Time == r.Conn.First { // it has been silent for all of the capture
		return r.Time.Sub(w.d.run.First)
	}
	return 0
}

func (w *drops) review() {
	for _, sum := range w.dropped.All() {
		w.d.doubt(&sum.absence)
	}
}

func (w *drops) report(out *reporter) {
	for server, sum := range w.dropped.All() {
		clientsFinMayBeMissing := sum.resets == 0 && w.d.mayBeCaptureLoss(&sum.absence)
		mayYetBeAboutProtocol := sum.mute == sum.conns && !w.d.certain(sum.first, restartGrace)
		if clientsFinMayBeMissing {
			out.cannotJudge("%s seems to have closed a connection with a request open, but the capture was losing packets then.", capital(w.d.server(server)))
		} else if !mayYetBeAboutProtocol {
			w.reportDrop(out, server, sum)
		}
	}
}

func (w *drops) reportDrop(out *reporter, server netip.AddrPort, sum *drop) {
	verb := "closed"
	if sum.resets == sum.conns {
		verb = "reset"
	}
	allMute := sum.mute == sum.conns
	f := out.add(connectionDropped, &sum.evidence, Subject{Address: server.String()})
	f.say("%s %s %s from %s with %s unanswered (%s), the oldest after %s.", capital(w.d.server(server)), verb,
		textfmt.Count(sum.conns, "connection"), sum.hosts, textfmt.Count(sum.count, "request"), sum.requests, textfmt.Duration(sum.oldest))
	switch {
	case sum.largest > javaMaxFrame:
		f.say("One request had %s, which is more than a server accepts by default.", textfmt.Size(sum.largest))
		f.Advice = "Send smaller messages or batches. Before you raise -Dcom.rocketmq.remoting.frameMaxLength and maxMessageSize on the server, " +
			"raise the first in every consumer: one that cannot take a stored message never gets past it."
	case sum.silence >= longSilence:
		f.say("A reset answered the first request after %s of silence, which points at a firewall, NAT or load balancer "+
			"that forgets idle connections.", textfmt.Duration(sum.silence))
		f.Advice = "Raise the idle timeout of whatever is in between to above 120 s, or lower the client's heartbeatBrokerInterval " +
			"and pollNameServerInterval below that timeout."
	case allMute:
		f.say("It accepted %s and sent not a byte.", plural(sum.conns, "the connection", "each connection"))
		f.Advice = "Either the server enforces TLS (tls.server.mode=enforcing) and the client needs setUseTLS(true), " +
			"or a load balancer or published port has nothing behind it. The server's remoting.log tells which."
	}
	f.Filter = all(at("server", server), either("type in {closed reset}", "unanswered"))
	if sum.resets == 0 { // the finding rests on there being no FIN from the client before
		f.Filter = wholeConnections(server, sum.hosts)
	}
	f.server = server
	f.explainedBy = func(cause *draft) bool {
		return cause.server == server && (cause.isA(nameServerDown) || allMute && cause.isA(tlsMismatch, wrongProtocol))
	}
}
