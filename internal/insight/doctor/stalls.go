package doctor

import (
	"fmt"
	"net/netip"
	"time"

	"rmqsniff/internal/insight/recent"
	"rmqsniff/internal/record"
	"rmqsniff/internal/textfmt"
)

var slowReader = &Rule{
	ID:       "slow-reader",
	Severity: Warning,
	Meaning:  "A process stopped reading its socket, so its peer could send it nothing more.",
	Fires:    "A receive window stays at zero for 1 s or more.",
	Quiet:    "A window that closes for moments during a large transfer.",
	Advice: "The process was paused or its network threads were blocked. Look at its GC log, take a thread dump (jstack), " +
		"and check for swapping or CPU throttling.",
}

// stalls watches the TCP windows that stay closed.
type stalls struct {
	d *Doctor
	// found has a server under its address, and a client's host under port 0.
	found *recent.Table[netip.AddrPort, stall]
}

type stall struct {
	evidence
	longest time.Duration
	worst   netip.AddrPort // whose window was closed for that long
	conn    int64          // the number of that connection
	peers   names
}

func watchStalls(d *Doctor) {
	w := &stalls{d: d, found: newFindings[netip.AddrPort, stall](d, slowReader)}
	d.onEvent(w.event)
	d.onReport(w.report)
}

func (w *stalls) event(r *record.Record) {
	// The pipeline reports a window that is closed for a second or more.
	belowRaisedLimit := w.d.slow > defaultSlow && r.Duration < w.d.slow
	if r.Type != record.ZeroWindow || belowRaisedLimit {
		return
	}
	reader := r.Src()
	if r.FromClient {
		reader = netip.AddrPortFrom(reader.Addr(), 0)
	}
	sum := w.found.Touch(reader)
	sum.add(w.d.mark(r))
	sum.peers.add(r.Dst().String())
	if r.Duration > sum.longest {
		sum.longest = r.Duration
		sum.worst = r.Src()
		sum.conn = r.Conn.Number
	}
}

func (w *stalls) report(out *reporter) {
	for reader, sum := range w.found.All() {
		address := reader.String()
		name := w.d.server(sum.worst)
		if reader.Port() == 0 {
			address = reader.Addr().String()
			name = "client " + sum.worst.String()
		}
		f := out.add(slowReader, &sum.evidence, Subject{Address: address})
		f.say("%s stopped reading: its TCP window was closed %s, for up to %s, while %s had data for it.",
			capital(name), times(sum.count), textfmt.Duration(sum.longest), sum.peers)
		f.Filter = anyOf(all("type == zero_window", "src == "+address), fmt.Sprint("conn == ", sum.conn))
	}
}
