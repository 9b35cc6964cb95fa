package doctor

import (
	"net/netip"
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/insight/recent"
	"rmqsniff/internal/record"
)

// dialling watches the attempts to connect that fail.
type dialling struct {
	d       *Doctor
	outages *recent.Table[path, outage]
	// overflow has, for each server, the hosts for which outages has no room. That keeps the totals exact.
	overflow *recent.Table[netip.AddrPort, outage]
	// reached is when each path last worked. A timeout is reported seconds late, so this is kept before any failure.
	reached *recent.Table[path, capture.Time]
}

// outage is a run of failed connections. Its count is of SYNs.
type outage struct {
	evidence
	kinds, hosts names
	began, ended capture.Time
	// selective is true if the server answered others meanwhile, so that their success says nothing of this path.
	selective bool
}

// failureKinds completes the sentence "The SYNs were".
var failureKinds = map[record.Type]string{
	record.Refused:     "refused",
	record.Unreachable: "rejected by ICMP",
	record.Timeout:     "unanswered",
}

func watchDialling(d *Doctor) {
	w := &dialling{
		d:        d,
		outages:  newTable[path, outage](d, "failing connections", findingLife),
		overflow: newTable[netip.AddrPort, outage](d, "unreachable servers", findingLife),
		reached:  newTable[path, capture.Time](d, "working connections", time.Minute),
	}
	d.onOpening(w.opened)
	d.onAnyResponse(w.answered)
	d.onEvent(w.event)
	d.onEnded(w.ended)
	d.onReview(w.review)
	d.onReport(w.report)
}

func (w *dialling) answered(r *record.Record) { w.worked(pathOf(r.Conn), r.Time) }

func (w *dialling) opened(r *record.Record) {
	switch r.Type {
	case record.Request, record.Oneway, record.TLS, record.Foreign, record.Probe:
		if r.Conn.Handshake > 0 && r.Conn.Frames <= 1 {
			w.connected(r.Conn)
		}
	}
}

func (w *dialling) event(r *record.Record) {
	if r.Type.IsFailedConnect() {
		w.failed(r)
	}
}

// ended takes the handshake of a connection that may have had no record, as when packets are cut short.
func (w *dialling) ended(conn *record.Conn) {
	if conn.Handshake > 0 && w.outages.Get(pathOf(conn)) != nil {
		w.connected(conn)
	}
}

func (w *dialling) connected(conn *record.Conn) {
	w.worked(pathOf(conn), conn.First.Add(conn.Handshake))
}

func (w *dialling) worked(way path, when capture.Time) {
	last := w.reached.Touch(way)
	*last = max(*last, when)
	if w.outages.Len() == 0 {
		return
	}
	down := w.outages.Get(way)
	if down != nil && down.ended == 0 && when > down.last {
		down.ended = when
	}
}

func (w *dialling) failed(r *record.Record) {
	way := pathOf(r.Conn)
	down := w.outages.Admit(way, recent.Routine)
	if down == nil {
		down = w.overflow.Touch(way.server)
	}
	failsAgain := down.ended != 0 && r.Time > down.ended
	if down.count == 0 || failsAgain {
		*down = outage{began: r.Conn.First}
	}
	down.cite(w.d.mark(r))
	down.count += r.Size
	down.kinds.add(failureKinds[r.Type])
	down.hosts.add(host(r))

	worked := w.reached.Get(way)
	if worked != nil && *worked > down.last {
		down.ended = *worked
	}
	server := w.d.cluster.Server(way.server)
	if server != nil && server.LastAnswer.Sub(down.began) > time.Second && server.LastAnswer < r.Time {
		down.selective = true
	}
}

// review ends the outages of hosts that never tried again, once the server is back for others.
func (w *dialling) review() {
	for address, down := range w.allOutages {
		if down.ended != 0 || down.selective {
			continue
		}
		server := w.d.cluster.Server(address)
		if server != nil && server.LastAnswer > down.last {
			down.ended = server.LastAnswer
		}
	}
}

// allOutages yields each outage with its server.
func (w *dialling) allOutages(yield func(netip.AddrPort, *outage) bool) {
	for way, down := range w.outages.All() {
		if !yield(way.server, down) {
			return
		}
	}
	for server, down := range w.overflow.All() {
		if !yield(server, down) {
			return
		}
	}
}

// outagesByServer is the outages of all hosts, added up for each server.
type outagesByServer map[netip.AddrPort]*outage

func (sums outagesByServer) add(server netip.AddrPort, one *outage) {
	sum := sums[server]
	if sum == nil {
		sum = &outage{began: one.began}
		sums[server] = sum
	}
	sum.merge(&one.evidence)
	sum.kinds.addAll(one.kinds)
	sum.hosts.addAll(one.hosts)
	sum.began = min(sum.began, one.began)
	sum.ended = max(sum.ended, one.ended)
	sum.selective = sum.selective || one.selective
}
