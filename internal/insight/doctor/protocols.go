package doctor

import (
	"net/netip"
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/insight/ledger"
	"rmqsniff/internal/insight/recent"
	"rmqsniff/internal/record"
	"rmqsniff/internal/textfmt"
	"rmqsniff/reassembly"
)

var wrongProtocol = &Rule{
	ID:       "wrong-protocol",
	Severity: Warning,
	Meaning:  "Something speaks HTTP or gRPC to a port that only speaks Remoting.",
	Fires:    "A connection to a RocketMQ port begins with an HTTP request or the HTTP/2 preface, and the server closes it without a byte.",
	Quiet:    "gRPC at a proxy, replication, and connections that carry nothing.",
	Advice: "Point a gRPC client (the 5.x SDKs) at a proxy, by default on port 8081. Make an HTTP health check a plain TCP one, and scrape " +
		"metrics from metricsPromExporterPort, by default 5557.",
}

var tlsMismatch = &Rule{
	ID:       "tls-mismatch",
	Severity: Error,
	Meaning:  "A client and a server disagree on whether to use TLS.",
	Fires: "A server closes two or more connections without a byte, after a TLS ClientHello, or after a plain frame although TLS works " +
		"there; and it has answered no connection of that kind since.",
	Quiet: "One port that serves both kinds, as it does by default.",
	Advice: "Make the client's useTLS agree with the server's tls.server.mode, by turning TLS on where it is off. " +
		"With permissive, the server takes both, so any client can then do without encryption.",
}

const (
	minTLSFailures = 2
	// A server that disagrees closes at once, so a connection that lasts for openingTime works.
	openingTime = 10 * time.Second
	// lastBytes is how long after a close the other side may still send.
	lastBytes = 4 * time.Second
)

// protocols follows each connection from its first record until it shows whether the server took to it.
type protocols struct {
	d          *Doctor
	openings   *recent.Table[uint64, opening] // by connection
	turnedAway *recent.Table[attempt, evidence]
	// tlsWorks is when each server last served a connection over TLS.
	tlsWorks *recent.Table[netip.AddrPort, capture.Time]
}

type opening struct {
	ledger.Mark
	conn *record.Conn
}

// attempt is a host that speaks a protocol to a server.
type attempt struct {
	path
	protocol reassembly.Protocol
}

// ofAnyHost leaves the host out.
func (a attempt) ofAnyHost() attempt {
	a.host = netip.Addr{}
	return a
}

func watchProtocols(d *Doctor) {
	w := &protocols{
		d:          d,
		openings:   newTable[uint64, opening](d, "opening connections", time.Hour),
		turnedAway: newTable[attempt, evidence](d, "connections turned away", findingLife),
		tlsWorks:   newTable[netip.AddrPort, capture.Time](d, "servers with TLS", findingLife),
	}
	d.onOpening(w.earlyFrame)
	d.onEvent(w.event)
	d.onReview(w.review)
	d.onReport(w.report)
}

func (w *protocols) earlyFrame(r *record.Record) {
	conn := r.Conn
	isFirstFrame := conn.Frames == 1 && conn.Dialled && r.IsFrame() && r.FromClient
	isFirstAnswer := conn.Frames == 2 && r.Type == record.Response && !conn.Encrypted
	if isFirstFrame {
		w.follow(r)
	} else if isFirstAnswer {
		w.openings.Delete(conn.Serial)
	}
}

func (w *protocols) event(r *record.Record) {
	if r.Type == record.TLS || r.Type == record.Foreign {
		w.follow(r)
	}
}

func (w *protocols) follow(r *record.Record) {
	*w.openings.Touch(r.Conn.Serial) = opening{Mark: w.d.mark(r), conn: r.Conn}
}

func (w *protocols) review() {
	for serial, opened := range w.openings.All() {
		conn := opened.conn
		if !w.isOutcomeKnown(conn) {
			continue
		}
		isStillOpen := conn.ClosedAt == 0 && !w.d.run.Final
		isTLS := conn.Protocol == reassembly.TLS || conn.Encrypted
		switch {
		case isMute(conn):
			w.turnedAway.Touch(attempt{path: pathOf(conn), protocol: conn.Protocol}).add(opened.Mark)
		case isTLS && isStillOpen:
			*w.tlsWorks.Touch(conn.Server) = w.d.now()
			continue // it goes on showing that TLS works
		case isTLS && conn.FromServer.Bytes > 0:
			worked := w.tlsWorks.Touch(conn.Server)
			*worked = max(*worked, conn.Last)
		}
		w.openings.Delete(serial)
	}
}

func (w *protocols) isOutcomeKnown(conn *record.Conn) bool {
	if conn.ClosedAt == 0 {
		return w.d.certain(conn.First, openingTime)
	}
	return w.d.certain(conn.ClosedAt, lastBytes)
}

func (w *protocols) report(out *reporter) {
	failures := map[attempt]int64{}
	for tried, sum := range w.turnedAway.All() {
		failures[tried.ofAnyHost()] += sum.count
	}
	for tried, sum := range w.turnedAway.All() {
		if tried.protocol == reassembly.HTTP || tried.protocol == reassembly.HTTP2 {
			w.reportForeign(out, tried, sum)
		} else if failures[tried.ofAnyHost()] >= minTLSFailures {
			w.reportMismatch(out, tried, sum)
		}
	}
}

func (w *protocols) reportMismatch(out *reporter, tried attempt, sum *evidence) {
	server := w.d.cluster.Server(tried.server)
	tlsWorked := w.tlsWorks.Get(tried.server)
	tlsWorkedSince := tlsWorked != nil && *tlsWorked >= sum.first
	plainWorkedSince := server != nil && server.LastAnswer >= sum.first
	switch {
	case tried.protocol == reassembly.TLS && !tlsWorkedSince:
		f := w.begin(out, tlsMismatch, tried, sum, "type == tls")
		f.Filter = anyOf("type == tls", frames(w.d.introduction(tried.server))) // other hosts' show that TLS works for none
		f.say("%s uses TLS, but %s does not: it closed %s right after the ClientHello.",
			tried.host, w.d.server(tried.server), textfmt.Count(sum.count, "connection"))
		f.Advice = "Give the server a certificate and tls.server.mode=permissive, which takes a restart. Or turn TLS off in the client " +
			"(setUseTLS(false), -Dtls.enable=false), if its messages and its access key may cross the network unencrypted."
	case tried.protocol == reassembly.Remoting && tlsWorked != nil && !plainWorkedSince:
		f := w.begin(out, tlsMismatch, tried, sum, "type in {request oneway}")
		f.Filter = anyOf(f.Filter, "type == tls", all(at("server", tried.server), "encrypted"))
		f.say("%s does not use TLS, but %s insists on it: it closed %s after the first plain frame, and serves others over TLS.",
			tried.host, w.d.server(tried.server), textfmt.Count(sum.count, "connection"))
		f.Advice = "Turn TLS on in the client (setUseTLS(true), -Dtls.enable=true). " +
			"tls.server.mode=permissive on the server would let every client do without encryption. " +
			"A broker may have stored the sends that failed in this way, so expect duplicates."
	}
}

func (w *protocols) reportForeign(out *reporter, tried attempt, sum *evidence) {
	if w.d.cluster.Role(tried.server) == ledger.Stranger {
		return
	}
	f := w.begin(out, wrongProtocol, tried, sum, either("type == foreign", "protocol == grpc"))
	spoken := "HTTP/2 (gRPC)"
	f.Advice = "A gRPC client, as the 5.x SDKs are, must connect to a proxy, by default on port 8081. " +
		"Name servers and brokers need a Remoting client (rocketmq-client)."
	if tried.protocol == reassembly.HTTP {
		spoken = "HTTP"
		f.Advice = "If this is a health check, make it a plain TCP one. If it scrapes metrics, point it at " +
			"metricsPromExporterPort, by default 5557. The dashboard is a program of its own."
	}
	f.say("%s speaks %s to %s, which only speaks Remoting and closed %s without a byte.",
		tried.host, spoken, w.d.server(tried.server), textfmt.Count(sum.count, "connection"))
}

// begin starts a finding whose evidence is the records that the filter shows.
func (w *protocols) begin(out *reporter, rule *Rule, tried attempt, sum *evidence, filter string) *draft {
	f := out.add(rule, sum, Subject{Address: tried.host.String()})
	f.Key += " " + tried.server.String() + " " + tried.protocol.String()
	f.Filter = anyOf(all(at("client_ip", tried.host), at("server", tried.server), filter), frames(w.d.introduction(tried.server)))
	f.server = tried.server
	return f
}
