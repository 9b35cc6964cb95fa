// Package network has the rules about connections, and about servers that are slow or cannot be reached.
package network

import (
	"time"

	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/insight/doctor/rules/phrase"
	"rmqsniff/internal/model"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
)

const (
	// timeoutAfter is a client's usual timeout.
	timeoutAfter = 3 * time.Second
	// beyondDoubt is how many answers must be missing at one server for gaps in the capture to be an unlikely reason.
	beyondDoubt = 3
)

// absence is evidence that may rest on packets not having been seen.
type absence struct {
	doctor.Evidence
	// doubted is true if the capture was losing packets at the time.
	doubted bool
}

// doubt must be called at each review too, because a gap may come to light after the evidence.
func (a *absence) doubt(m *model.Model) { a.doubted = a.doubted || m.LostPacketsNear(a.First, a.Last) }

// mayBeCaptureLoss reports whether the packets that the capture lost could be all that is missing.
func (a *absence) mayBeCaptureLoss(run *record.Report) bool {
	const framesPerGap = 20
	losesMuch := run.Reassembly.Gaps*framesPerGap > run.Frames && !run.Capture.Excerpt
	return a.doubted && (a.Count < beyondDoubt || losesMuch)
}

// wait is what is kept of a request that took long.
type wait struct {
	model.Mark
	model.Split
	conn       *record.Conn
	name       string
	took       time.Duration
	unanswered bool
	sawAnswer  bool // a late answer or a cancellation is in the capture, so the wait does not rest on an absence
	sawMore    bool // more was seen of its connection
}

func waitOf(m *model.Model, step *model.Step, split model.Split, took time.Duration) wait {
	r := step.Last()
	latency, answered := r.Elapsed()
	if answered && !r.Poll && latency > took/2 { // quote the figure that the list of frames shows
		took = latency
	}
	// A client that waits in vain sends more or closes. Otherwise the capture may have lost the rest whole.
	endsWithAck := !answered && r.Conn.ClosedAt == 0 && r.Conn.Last.Sub(r.Acked) < time.Second
	return wait{
		Mark:       m.Mark(r),
		Split:      split,
		conn:       r.Conn,
		name:       phrase.Request(r),
		took:       took,
		unanswered: !answered,
		sawAnswer:  answered && !r.Poll || split.GivenUp,
		sawMore:    !endsWithAck || split.GivenUp,
	}
}

// waits is those at one server.
type waits struct {
	absence
	sawAnswer, sawMore bool // of some wait
	unanswered         int64
	resends            int32
	worst, slowestAck  time.Duration
	// basis is the least sure of theirs.
	basis           model.Basis
	hosts, requests prose.List
	// openAtEnd is the hosts that still waited when the capture ended.
	openAtEnd prose.List
}

func (w *waits) add(m *model.Model, one wait) {
	if one.took > w.worst { // the worst is always cited
		w.MakeRoom()
	}
	if w.Count == 0 || one.Basis < w.basis {
		w.basis = one.Basis
	}
	w.Add(one.Mark)
	w.hosts.Add(one.conn.Client.Addr().String())
	w.requests.Add(one.name)
	w.worst = max(w.worst, one.took)
	w.slowestAck = max(w.slowestAck, one.UntilAck)
	w.resends = max(w.resends, one.Resends)
	w.sawAnswer = w.sawAnswer || one.sawAnswer
	w.sawMore = w.sawMore || one.sawMore
	if one.unanswered {
		w.unanswered++
	}
	w.doubt(m)
}

func (w *waits) severity() doctor.Severity {
	if w.unanswered > 0 || w.worst >= timeoutAfter {
		return doctor.Error
	}
	return doctor.Warning
}

// isStalled reports whether a request's receiver has kept its window closed, which holds a request up without any loss.
func isStalled(request *record.Record, slow time.Duration) bool {
	receiver := &request.Conn.FromClient
	if request.FromClient {
		receiver = &request.Conn.FromServer
	}
	return receiver.LongestStall >= slow
}
