package doctor

import (
	"net/netip"
	"strings"
	"time"

	"rmqsniff/internal/insight/ledger"
	"rmqsniff/internal/insight/recent"
	"rmqsniff/internal/record"
	"rmqsniff/internal/textfmt"
)

var connectionChurn = &Rule{
	ID:       "connection-churn",
	Severity: Warning,
	Meaning:  "An application makes a new producer for each message. Every send pays for a start-up, and producers that are not shut down pile up.",
	Fires:    "One host opens 20 or more connections a minute that each carry about one send, and closes them or leaves them open under new client ids.",
	Quiet:    "Many clients that start together, health checks and mqadmin.",
	Advice:   "Start one producer when the process starts, share it between threads, and shut it down when the process ends.",
}

const (
	// A connection is used once if it has at most fewSends. One with more than fewFrames is not looked at.
	fewSends  = 2
	fewFrames = 16
	// An open connection is abandoned after abandonedAfter without a send, or after half of that when the capture ends.
	abandonedAfter = heartbeatPeriod + reviewPause
	// Churn is at least this many such connections, at this rate, over this long.
	minChurned     = 15
	minChurnRate   = 20 // a minute
	minChurnedTime = 20 * time.Second
)

// churn watches for connections that are opened for a single send.
type churn struct {
	d     *Doctor
	young *recent.Table[uint64, youngConn]
	runs  *recent.Table[netip.Addr, churned]
	found *recent.Table[netip.Addr, churned]
}

// youngConn is a new connection that has had a send or two.
type youngConn struct {
	ledger.Mark // of its first send
	conn        *record.Conn
	group       string
	sends       int
}

// churned is a host's connections that were used once.
type churned struct {
	evidence
	leftOpen          int64
	groups, clientIDs names
}

func watchChurn(d *Doctor) {
	w := &churn{
		d:     d,
		young: newTable[uint64, youngConn](d, "new connections", 2*abandonedAfter),
		runs:  newTable[netip.Addr, churned](d, "hosts with short connections", time.Minute),
		found: newFindings[netip.Addr, churned](d, connectionChurn),
	}
	d.onRequest(w.sent, record.Send)
	d.onReview(w.review)
	d.onReport(w.report)
}

func (w *churn) sent(r *record.Record) {
	if !r.Conn.Dialled || r.Conn.Frames > fewFrames || r.Forwarded || isToolsGroup(r.Group) {
		return
	}
	young := w.young.Touch(r.Conn.Serial)
	if young.sends == 0 {
		*young = youngConn{Mark: w.d.mark(r), conn: r.Conn, group: r.Group}
	}
	young.sends++
}

// isToolsGroup reports whether RocketMQ or mqadmin made a producer group up. mqadmin names its own after the time.
func isToolsGroup(group string) bool {
	isNumber := group != "" && strings.Trim(group, "0123456789") == ""
	return isNumber || record.IsSystemGroup(group)
}

func (w *churn) review() {
	for serial, young := range w.young.All() {
		conn := young.conn
		idle := w.d.now().Sub(young.Time)
		isAbandoned := idle >= abandonedAfter || w.d.run.Final && idle >= abandonedAfter/2
		switch {
		case young.sends > fewSends || conn.Frames > fewFrames:
			if !isAbandoned {
				continue // or its next send would look like a first
			}
		case conn.ClosedAt != 0:
			if conn.ClosedByClient {
				w.usedOnce(young)
			}
		case !isAbandoned:
			continue
		case conn.ClientID != "":
			w.usedOnce(young)
		}
		w.young.Delete(serial)
	}
}

func (w *churn) usedOnce(young *youngConn) {
	conn := young.conn
	host := conn.Client.Addr()
	run := w.runs.Touch(host)
	if run.span() > 2*time.Minute && !run.isChurn() {
		*run = churned{}
	}
	if conn.ClosedAt == 0 {
		if run.clientIDs.has(conn.ClientID) { // one client has a connection to each broker
			return
		}
		run.clientIDs.add(conn.ClientID)
		run.leftOpen++
	}
	run.add(young.Mark)
	run.groups.add(young.group)
	if run.isChurn() {
		*w.found.Touch(host) = *run
	}
}

func (c *churned) isChurn() bool {
	return c.count >= minChurned && c.span() >= minChurnedTime && float64(c.count) >= minChurnRate*c.span().Minutes()
}

func (w *churn) report(out *reporter) {
	for host, sum := range w.found.All() {
		f := out.add(connectionChurn, &sum.evidence, Subject{Address: host.String()})
		f.say("%s opened %s in %s for about one send each%s.",
			host, textfmt.Count(sum.count, "connection"), textfmt.Duration(sum.span()), sum.groups.after(", as producer group "))
		if 2*sum.leftOpen > sum.count {
			f.say("It leaves them open, each under a new client id, so its threads and the broker's connections pile up.")
		} else {
			f.say("It closes each one afterwards.")
		}
		f.Subject.Group = sum.groups.only()
		f.Filter = all(at("client_ip", host), "(send || heartbeat)", among("group", sum.groups))
	}
}
