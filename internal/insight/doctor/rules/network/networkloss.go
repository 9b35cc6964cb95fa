package network

import (
	"cmp"
	"net/netip"
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/bounded"
	"rmqsniff/internal/insight/audit"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/insight/doctor/rules/phrase"
	"rmqsniff/internal/insight/show"
	"rmqsniff/internal/model"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
)

// Loss is the rule network-loss.
var Loss = &doctor.Rule{
	ID:       "network-loss",
	Severity: doctor.Warning,
	Breaks:   []audit.Promise{audit.Answers, audit.Connects, audit.Stores},
	Meaning:  "Packets are lost between a client and a server, and requests wait for TCP to send them again.",
	Fires: "A request is retransmitted, and takes 1 s or more to be acknowledged, or to be answered after a retransmission timeout. " +
		"It is an error once that takes 3 s, or if no acknowledgement ever comes. Or a server has to send an answer again four times or more. " +
		"With a capture from each end, it is enough that an exchange spent 1 s or more in the network.",
	Quiet: "Quick retransmissions, packets captured twice, a sender held up by a closed window, and a server that cannot be reached at all.",
	Advice: "Check the path, not RocketMQ: drops and errors on both hosts (ip -s link, nstat), mtr between them, a full conntrack table, " +
		"and the MTU if only large messages suffer.",
	Explains: []doctor.Link{{Effects: []string{"client-wait"}, Same: doctor.Server}},
	Watch:    watchLoss,
}

const (
	// nothingGetsThrough is the variant in which no request that waited ever arrived.
	nothingGetsThrough doctor.Variant = "nothing gets through"
	// fullSegment is the most that one packet carries on any usual path, tunnels included.
	fullSegment = 1200
	// Losses that are repaired at once cost each segment a retransmission or two. With
	// spareResends more, TCP has been doubling its timeout, and a second or more has passed.
	spareResends = 2
)

type losses struct {
	*doctor.Pass
	cases   *doctor.Cases[netip.AddrPort, loss]
	flights *bounded.Table[uint64, flight] // by connection
}

// loss is what was lost on the way to and from one server.
type loss struct {
	waits
	// smallestBlocked is the size of the smallest request that was the first on its connection never to be acknowledged.
	smallestBlocked int
	lastBlocked     *record.Conn // the latest such connection
	// answers is those that were lost beyond the point of capture. Near the server, their requests look promptly answered.
	answers     doctor.Evidence
	answerHosts prose.List
	mostResent  int32
}

// flight is a server's latest frames on a connection, which came too close together to be told apart by a timeout.
type flight struct {
	model.Mark // of the last of them
	segments   int32
	before     int32 // the server's retransmissions until then
}

func watchLoss(p *doctor.Pass) {
	w := &losses{Pass: p, flights: doctor.NewTable[uint64, flight](p, "answering connections", 3*time.Minute)}
	w.cases = doctor.NewCases(p, w.report)
	p.OnWait(w.waited)
	p.OnRecord(w.record)
	p.OnEnded(w.ended)
	p.OnReview(w.review)
}

func (w *losses) waited(step *model.Step, split model.Split) {
	request := step.Request
	needed := int32(1)
	if request.Poll || request.Acked == 0 { // the capture may have missed a prompt acknowledgement
		needed = 2
	}
	requestWasLost := split.UntilAck >= w.Slow && request.Retransmissions >= needed
	hasEvidence := split.Resends > 0 || split.Basis == model.BothEnds
	switch {
	case isStalled(request, w.Slow):
	case step.Response == nil:
		w.neverArrived(step, split, requestWasLost)
	case requestWasLost, hasEvidence && split.InNetwork >= w.Slow && !step.IsMeantToWait():
		took := split.InNetwork
		if request.Poll {
			took = split.UntilAck
		}
		w.cases.Open(request.Conn.Server).add(w.Model, waitOf(w.Model, step, split, took))
	}
}

func (w *losses) neverArrived(step *model.Step, split model.Split, wasLost bool) {
	r := step.Request
	sawBothDirections := r.Conn.FromClient.Packets > 0 && r.Conn.FromServer.Packets > 0
	answerMayBeMissed := r.Acked != 0 && r.Outcome == record.Unseen
	if !wasLost || !sawBothDirections || answerMayBeMissed {
		return
	}
	lost := waitOf(w.Model, step, split, split.UntilAck)
	lost.unanswered = r.Acked == 0
	sum := w.cases.Open(r.Conn.Server)
	sum.add(w.Model, lost)
	if lost.unanswered && sum.lastBlocked != r.Conn {
		sum.smallestBlocked = min(cmp.Or(sum.smallestBlocked, r.Length), r.Length)
		sum.lastBlocked = r.Conn
	}
}

func (w *losses) record(r *record.Record) {
	w.judgeFlight(r.Conn, r.Time)
	if !r.IsFrame() || r.FromClient {
		return
	}
	latest := w.flights.Touch(r.Conn.Serial)
	if r.Time.Sub(latest.Time) > model.RetransmissionTimeout {
		latest.segments = 0
	}
	latest.Mark = w.Mark(r)
	latest.segments += int32(r.Length/fullSegment) + 1
	latest.before = r.Conn.FromServer.Retransmissions
}

func (w *losses) ended(conn *record.Conn) {
	w.judgeFlight(conn, conn.Last)
	w.flights.Delete(conn.Serial)
}

func (w *losses) judgeFlight(conn *record.Conn, now capture.Time) {
	finMayBeResent := conn.ClosedAt != 0 && conn.ClosedAt < now
	if conn.FromServer.Retransmissions == 0 || finMayBeResent || conn.FromClient.Packets == 0 || conn.FromClient.ZeroWindows > 0 {
		return
	}
	latest := w.flights.Get(conn.Serial)
	if latest == nil {
		return
	}
	again := conn.FromServer.Retransmissions - latest.before
	if again < 2*latest.segments+spareResends || now.Sub(latest.Time) < w.Slow {
		return
	}
	sum := w.cases.Open(conn.Server)
	sum.answers.Add(latest.Mark)
	sum.answerHosts.Add(conn.Client.Addr().String())
	sum.mostResent = max(sum.mostResent, again)
	w.flights.Delete(conn.Serial)
}

func (w *losses) review() {
	for _, sum := range w.cases.All() {
		sum.doubt(w.Model)
	}
}

func (w *losses) report(server netip.AddrPort, sum *loss) {
	var f *doctor.Draft
	subject := doctor.Subject{Address: server.String()}
	switch {
	case sum.Count > 0 && (sum.sawAnswer || !sum.doubted):
		f = w.Report(&sum.Evidence, subject)
		w.describeWaits(f, server, sum)
	case sum.answers.Count > 0:
		f = w.Report(&sum.answers, subject)
		f.Say("Packets are lost on the way to or from %s. The client had to wait, or has gone away.", w.Name(server))
		f.Filter = show.Frames(sum.answers.Frames()...)
		f.Variant = nothingGetsThrough
	default:
		return
	}
	f.Server = server
	if sum.answers.Count > 0 {
		f.Say("The server's TCP had to send %d {answer|answers} again, up to %d {time|times}, because no acknowledgement came from %s.",
			sum.answers.Count, sum.mostResent, sum.answerHosts)
	}
}

func (w *losses) describeWaits(f *doctor.Draft, server netip.AddrPort, sum *loss) {
	f.Severity = sum.severity()
	f.Clients = sum.hosts
	f.Filter = show.Connections(server, sum.hosts)
	if sum.resends == 0 {
		f.Say("The network between %s and %s loses packets or holds them up: %d {request|requests} waited %s or more, at worst %s.",
			sum.hosts, w.Name(server), sum.Count, phrase.Threshold(w.Slow), sum.worst)
	} else {
		f.Say("Packets are lost between %s and %s: %d {request|requests} waited %s or more, at worst %s, with up to %d {retransmission|retransmissions} each.",
			sum.hosts, w.Name(server), sum.Count, phrase.Threshold(w.Slow), sum.worst, sum.resends)
	}
	switch {
	case sum.unanswered == 0:
		f.Say("For these requests the time went in the network, not in the server.")
	case sum.smallestBlocked > fullSegment:
		f.Say("%d {request|requests} never got through, and each time it began with one of %s or more. The path may drop full-sized packets "+
			"(an MTU black hole); or else a host went away, or a firewall drops the connection's packets.", sum.unanswered, prose.Size(sum.smallestBlocked))
	default:
		f.Say("%d {request|requests} never got through: a host went away, or a firewall drops the connection's packets.", sum.unanswered)
	}
	if sum.unanswered == sum.Count {
		f.Variant = nothingGetsThrough
	}
}
