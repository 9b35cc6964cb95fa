package network

import (
	"fmt"
	"net/netip"
	"time"

	"rmqsniff/internal/insight/audit"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/insight/show"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
)

// SlowReader is the rule slow-reader.
var SlowReader = &doctor.Rule{
	ID:       "slow-reader",
	Severity: doctor.Warning,
	Breaks:   []audit.Promise{audit.Answers, audit.Delivers, audit.Finishes},
	Meaning:  "A process stopped reading its socket, so its peer could send it nothing more.",
	Fires:    "A receive window stays at zero for 1 s or more.",
	Quiet:    "A window that closes for moments during a large transfer.",
	Advice: "The process was paused or its network threads were blocked. Look at its GC log, take a thread dump (jstack), " +
		"and check for swapping or CPU throttling.",
	Explains: []doctor.Link{{Effects: []string{"client-wait"}, Same: doctor.Server}},
	Watch:    watchStalls,
}

// stalls watches the TCP windows that stay closed.
type stalls struct {
	*doctor.Pass
	// cases has a server under its address, and a client's host under port 0.
	cases *doctor.Cases[netip.AddrPort, stall]
}

type stall struct {
	doctor.Evidence
	longest time.Duration
	worst   *record.Conn // whose window was closed for that long
	peers   prose.List
}

func watchStalls(p *doctor.Pass) {
	w := &stalls{Pass: p}
	w.cases = doctor.NewCases(p, w.report)
	p.OnEvent(w.event)
}

func (w *stalls) event(r *record.Record) {
	// The pipeline reports a window that is closed for a second or more.
	belowRaisedLimit := w.Slow > doctor.DefaultSlow && r.Duration < w.Slow
	if r.Type != record.ZeroWindow || belowRaisedLimit {
		return
	}
	reader := r.Src()
	if r.FromClient {
		reader = netip.AddrPortFrom(reader.Addr(), 0)
	}
	sum := w.cases.Open(reader)
	sum.Add(w.Mark(r))
	sum.peers.Add(r.Dst().String())
	if r.Duration >= sum.longest {
		sum.longest = r.Duration
		sum.worst = r.Conn
	}
}

func (w *stalls) report(reader netip.AddrPort, sum *stall) {
	address := reader.String()
	name := w.Name(reader)
	if reader.Port() == 0 {
		address = reader.Addr().String()
		name = prose.Phrase(prose.Sprintf("client %s", sum.worst.Client))
	}
	f := w.Report(&sum.Evidence, doctor.Subject{Address: address})
	f.Server = reader
	f.Say("%s stopped reading: its TCP window was closed %d {time|times}, for up to %s, while %s had data for it.",
		name, sum.Count, sum.longest, sum.peers)
	f.Filter = show.Any(show.All("type == zero_window", "src == "+address), fmt.Sprint("conn == ", sum.worst.Number))
}
