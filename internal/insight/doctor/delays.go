package doctor

import (
	"cmp"
	"net/netip"
	"time"

	"rmqsniff/internal/insight/ledger"
	"rmqsniff/internal/insight/recent"
	"rmqsniff/internal/record"
)

const (
	// timeoutAfter is a client's usual timeout.
	timeoutAfter = 3 * time.Second
	// overdue is when the pipeline settles a request whose connection stays open.
	overdue = 30 * time.Second
	// An acknowledgement that took retransmissionTimeout, with retransmissions before it, waited for one of them.
	retransmissionTimeout = 200 * time.Millisecond
)

// delays splits the time that each request waits into two parts. Until the server's
// TCP has acknowledged the request, it is in the network. From then on it is in the server.
type delays struct {
	d           *Doctor
	slow, lossy *recent.Table[netip.AddrPort, delay] // by server
	// pending is the requests that were open when their connection was let go.
	// That counts only at the end of the capture, so each review empties it.
	pending []wait
	// unplaced counts the slow exchanges of which the capture does not show where the time went.
	unplaced int64
	// cancelled is the latest call that its client gave up. Its request is settled next.
	cancelled cancelledCall
}

type cancelledCall struct {
	conn   *record.Conn
	opaque int32
	waited time.Duration
}

// wait is what is kept of a request that took long.
type wait struct {
	ledger.Mark
	conn            *record.Conn
	name            string
	took, ack       time.Duration
	retransmissions int32
	unanswered      bool
	sawAnswer       bool // a late answer or a cancellation is in the capture, so the wait does not rest on an absence
	sawMore         bool // more was seen of its connection
}

// delay is the waits at one server.
type delay struct {
	absence
	sawAnswer, sawMore          bool // of some wait
	unanswered, retransmissions int64
	worst, slowestAck           time.Duration
	hosts, requests             names
	// openAtEnd is the hosts that still waited when the capture ended.
	openAtEnd names
	// smallestBlocked is the size of the smallest request that was the first on its connection never to be acknowledged.
	smallestBlocked int
	lastBlocked     *record.Conn // the latest such connection
}

func watchDelays(d *Doctor) {
	w := &delays{
		d:     d,
		slow:  newFindings[netip.AddrPort, delay](d, slowResponse),
		lossy: newFindings[netip.AddrPort, delay](d, networkLoss),
	}
	d.onAnyResponse(w.answered)
	d.onEvent(w.event)
	d.onSettled(w.settled)
	d.onReview(w.review)
	d.onReport(w.report)
}

func (w *delays) answered(r *record.Record) {
	request := r.Request
	if request == nil || r.Time.Sub(request.Start) < w.d.slow {
		return
	}
	if request.Outcome == record.Answered { // otherwise it was judged when it became overdue
		w.answeredLate(r)
	}
}

func (w *delays) answeredLate(r *record.Record) {
	request := r.Request
	acked := cmp.Or(request.Acked, r.Start)
	ack := acked.Sub(request.Start)
	inServer := r.Start.Sub(acked)
	switch {
	case w.lostPackets(request, ack):
		w.note(w.lossy, w.newWait(r, ack, ack))
	case isMeantToWait(r):
	case request.Retransmissions > 0 && ack >= retransmissionTimeout:
		// On a path that loses packets, the answer may have been lost too.
		w.note(w.lossy, w.newWait(r, r.Time.Sub(request.Start), ack))
	case inServer >= w.d.slow && w.backOff(request) > 0:
		// The answer may have been ready, behind an earlier one that would not get through.
		held := w.newWait(r, inServer, ack)
		held.retransmissions = w.backOff(request)
		w.note(w.lossy, held)
	case inServer >= w.d.slow:
		w.note(w.slow, w.newWait(r, inServer, ack))
	case ack >= w.d.slow && !w.isStalled(request):
		w.unplaced++
	}
}

// backOff returns the length of a run of retransmissions that has kept the server from answering a request, or 0.
func (w *delays) backOff(request *record.Record) int32 {
	return w.d.cluster.Link(request.Conn).BackOff(request.Time)
}

// isMeantToWait reports whether a response is late on purpose, or itself says what it waited for.
func isMeantToWait(r *record.Record) bool {
	if !r.Request.FromClient || mayWait(r.Request) {
		return true
	}
	reason := r.Refusal().Reason
	return reason == record.FlushTimeout || reason == record.SlaveTimeout
}

// mayWait reports whether a server takes its time over such a request on purpose.
func mayWait(request *record.Record) bool { return isPoll(request) || request.AsksConsumer() }

// isStalled reports whether a request's receiver has kept its window closed, which holds a request up without any loss.
func (w *delays) isStalled(request *record.Record) bool {
	receiver := &request.Conn.FromClient
	if request.FromClient {
		receiver = &request.Conn.FromServer
	}
	return receiver.LongestStall >= w.d.slow
}

func (w *delays) lostPackets(request *record.Record, ack time.Duration) bool {
	needed := int32(1)
	if request.Poll || request.Acked == 0 { // the capture may have missed a prompt acknowledgement
		needed = 2
	}
	return ack >= w.d.slow && request.Retransmissions >= needed && !w.isStalled(request)
}

func (w *delays) event(r *record.Record) {
	if r.Type == record.Cancel {
		w.cancelled = cancelledCall{conn: r.Conn, opaque: r.Opaque, waited: r.Duration}
	}
}

func (w *delays) settled(r *record.Record) {
	conn := r.Conn
	ack := cmp.Or(r.Acked, conn.ClosedAt, conn.Last).Sub(r.Start)
	sawBothDirections := conn.FromClient.Packets > 0 && conn.FromServer.Packets > 0
	answerMayBeMissed := r.Acked != 0 && r.Outcome == record.Unseen
	if sawBothDirections && !answerMayBeMissed && w.lostPackets(r, ack) {
		w.lostOnTheWay(r, ack)
		return
	}
	// A broker does not answer the end of a transaction that is still undecided.
	expectsAnswer := r.FromClient && !mayWait(r) && r.Op.Action != record.EndTransaction
	switch {
	case r.Acked == 0 || !expectsAnswer:
	case w.cancelled.conn == conn && w.cancelled.opaque == r.Opaque:
		w.givenUp(r, ack)
	case w.d.neverAnswered(r) && w.backOff(r) == 0:
		w.leftUnanswered(r, ack)
	}
}

// givenUp takes a call that its client cancelled. That shows, as an answer would, how long it had waited.
func (w *delays) givenUp(r *record.Record, ack time.Duration) {
	if w.cancelled.waited-ack < w.d.slow {
		return
	}
	call := w.newWait(r, w.cancelled.waited, ack)
	call.unanswered = true
	call.sawAnswer = true
	call.sawMore = true
	w.note(w.slow, call)
}

func (w *delays) lostOnTheWay(r *record.Record, ack time.Duration) {
	lost := w.newWait(r, ack, ack)
	lost.unanswered = r.Acked == 0
	sum := w.note(w.lossy, lost)
	if lost.unanswered && sum.lastBlocked != r.Conn {
		sum.smallestBlocked = min(cmp.Or(sum.smallestBlocked, r.Length), r.Length)
		sum.lastBlocked = r.Conn
	}
}

func (w *delays) leftUnanswered(r *record.Record, ack time.Duration) {
	conn := r.Conn
	open := w.newWait(r, w.d.now().Sub(r.Acked), ack)
	open.unanswered = true
	waited := conn.ClosedAt.Sub(r.Time)
	waitedInServer := conn.ClosedAt.Sub(r.Acked)
	switch {
	case r.Outcome == record.Pending:
		w.pending = append(w.pending, open)
	case conn.ClosedAt == 0:
		open.took = max(open.took, overdue)
		w.note(w.slow, open)
	case conn.ClosedByClient && waited >= w.d.slow && waitedInServer >= w.d.slow-retransmissionTimeout:
		open.took = waited
		w.note(w.slow, open)
	}
}

func (w *delays) review() {
	for _, open := range w.pending {
		if w.d.run.Final && open.took >= max(timeoutAfter, w.d.slow) {
			w.note(w.slow, open).openAtEnd.add(open.conn.Client.Addr().String())
		}
	}
	w.pending = w.pending[:0]
	for _, sum := range w.slow.All() {
		w.d.doubt(&sum.absence)
	}
	for _, sum := range w.lossy.All() {
		w.d.doubt(&sum.absence)
	}
}

// newWait describes a wait by its response, or by its request if there was none.
func (w *delays) newWait(r *record.Record, took, ack time.Duration) wait {
	latency, _ := r.Elapsed()
	if latency >= w.d.slow && !r.Poll { // quote the figure that the list of frames shows
		took = latency
	}
	return wait{
		Mark:            w.d.mark(r),
		conn:            r.Conn,
		name:            requestName(r),
		took:            took,
		ack:             ack,
		retransmissions: r.Asked().Retransmissions,
		sawAnswer:       r.Request != nil && !r.Poll,
		sawMore:         !isLastSeen(r),
	}
}

func (w *delays) note(table *recent.Table[netip.AddrPort, delay], one wait) *delay {
	sum := table.Touch(one.conn.Server)
	if one.took > sum.worst && len(sum.frames) == maxEvidence { // the worst is always cited
		sum.frames = sum.frames[:maxEvidence-1]
	}
	sum.add(one.Mark)
	sum.hosts.add(one.conn.Client.Addr().String())
	sum.requests.add(one.name)
	sum.worst = max(sum.worst, one.took)
	sum.slowestAck = max(sum.slowestAck, one.ack)
	sum.retransmissions = max(sum.retransmissions, int64(one.retransmissions))
	sum.sawAnswer = sum.sawAnswer || one.sawAnswer
	sum.sawMore = sum.sawMore || one.sawMore
	if one.unanswered {
		sum.unanswered++
	}
	w.d.doubt(&sum.absence)
	return sum
}
