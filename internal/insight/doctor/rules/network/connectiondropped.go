package network

import (
	"net/netip"
	"time"

	"rmqsniff/internal/bounded"
	"rmqsniff/internal/insight/audit"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/insight/doctor/rules/phrase"
	"rmqsniff/internal/insight/show"
	"rmqsniff/internal/model"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
)

// ConnectionDropped is the rule connection-dropped.
var ConnectionDropped = &doctor.Rule{
	ID:       "connection-dropped",
	Severity: doctor.Error,
	Breaks:   []audit.Promise{audit.Connects, audit.Answers, audit.Stores},
	Meaning:  "A server, or something in front of it, ended a connection on which a client was waiting for an answer.",
	Fires:    "The server's side closes or resets first, with a request open.",
	Quiet: "A client that closes; idle connections; open polls; offset commits, unlocks, goodbyes and ends of transactions, " +
		"for whose answers clients do not wait.",
	Advice: "Find out whether the server crashed, was killed (dmesg shows the OOM killer) or was restarted at that time. " +
		"An open send may or may not have been stored, so sending it again can make a duplicate.",
	Watch: watchDrops,
}

const (
	// withoutAByte is the variant in which the server sent nothing on any of the connections.
	withoutAByte doctor.Variant = "without a byte"
	// A reset within promptReset of a request that follows a longSilence comes from something that has forgotten the connection.
	promptReset = time.Second
	longSilence = 10 * time.Second
	// javaMaxFrame is the largest frame that a server takes by default.
	javaMaxFrame = 16 << 20
)

// drops watches the connections that a server ends while a client waits.
type drops struct {
	*doctor.Pass
	// closes has the record of a server's FIN or reset, which comes before the requests are settled. It is only for citing.
	closes *bounded.Table[uint64, model.Mark]
	cases  *doctor.Cases[netip.AddrPort, drop]
	// malformed has the first such record from each connection's client.
	malformed *bounded.Table[uint64, malformedFrame]
}

type malformedFrame struct {
	model.Mark
	detail string
}

// drop is the dropped connections of one server. Its count is of requests.
type drop struct {
	absence
	conns, resets, mute int64
	// latest is the connection that was counted last. A connection's requests are settled together.
	latest          *record.Conn
	oldest, silence time.Duration
	largest         int
	hosts, requests prose.List
	malformed       malformedFrame
}

func watchDrops(p *doctor.Pass) {
	w := &drops{Pass: p, closes: doctor.NewTable[uint64, model.Mark](p, "closed connections", time.Minute)}
	w.malformed = doctor.NewTable[uint64, malformedFrame](p, "malformed frames", time.Minute)
	w.cases = doctor.NewCases(p, w.report)
	p.OnEvent(w.event)
	p.OnWait(w.waited)
	p.OnReview(w.review)
}

func (w *drops) event(r *record.Record) {
	if r.Type == record.Malformed && r.FromClient && w.malformed.Get(r.Conn.Serial) == nil {
		*w.malformed.Touch(r.Conn.Serial) = malformedFrame{Mark: w.Mark(r), detail: r.DetailIn(prose.Results())}
	}
	isEnd := r.Type == record.Closed || r.Type == record.Reset
	if isEnd && !r.FromClient && r.Size > 0 {
		*w.closes.Touch(r.Conn.Serial) = w.Mark(r)
	}
}

// clientWaitsFor reports whether an application notices if this request gets no answer.
func clientWaitsFor(r *record.Record) bool {
	switch r.Op.Action {
	case record.CommitOffset, record.Unregister, record.UnlockQueues, record.EndTransaction:
		return false
	}
	return r.FromClient && !model.IsPoll(r)
}

func (w *drops) waited(step *model.Step, _ model.Split) {
	r := step.Request
	conn := r.Conn
	wasOpenWhenServerClosed := conn.ClosedAt != 0 && !conn.ClosedByClient && r.Time <= conn.ClosedAt
	if step.Response != nil || !wasOpenWhenServerClosed || !clientWaitsFor(r) || !w.NeverAnswered(r) {
		return
	}
	sum := w.cases.Open(conn.Server)
	if sum.latest != conn {
		w.countConnection(sum, conn)
	}
	age := conn.ClosedAt.Sub(r.Time)
	sum.Add(w.Mark(r))
	sum.hosts.Add(phrase.Host(r))
	sum.requests.Add(phrase.Request(r))
	sum.oldest = max(sum.oldest, age)
	sum.largest = max(sum.largest, r.Length)
	if conn.WasReset && r.Acked == 0 && age < promptReset {
		sum.silence = max(sum.silence, w.silenceBefore(r))
	}
	sum.doubt(w.Model)
}

func (w *drops) countConnection(sum *drop, conn *record.Conn) {
	sum.latest = conn
	sum.conns++
	if conn.WasReset {
		sum.resets++
	}
	if model.IsMute(conn) {
		sum.mute++
	}
	malformed := w.malformed.Get(conn.Serial)
	if malformed != nil {
		sum.malformed = *malformed
		sum.Cite(malformed.Mark)
	}
	end := w.closes.Get(conn.Serial)
	if end != nil {
		sum.Cite(*end)
	}
}

// silenceBefore returns how long a request's connection had been idle, or 0.
func (w *drops) silenceBefore(r *record.Record) time.Duration {
	link := w.Link(r.Conn)
	if link != nil && r.Time == link.Woke {
		return link.Silence
	}
	if !r.Conn.Dialled && r.Time == r.Conn.First { // it has been silent for all of the capture
		return r.Time.Sub(w.Run.First)
	}
	return 0
}

func (w *drops) review() {
	for _, sum := range w.cases.All() {
		sum.doubt(w.Model)
	}
}

func (w *drops) report(server netip.AddrPort, sum *drop) {
	if sum.resets == 0 && sum.mayBeCaptureLoss(&w.Run) { // the client's FIN may be missing
		w.CannotJudge("%s seems to have closed a connection with a request open, but the capture was losing packets then.", w.Name(server))
		return
	}
	allMute := sum.mute == sum.conns && sum.malformed.Frame == 0
	if allMute && !w.Certain(sum.First, restartGrace) { // it may yet turn out to be about the protocol
		return
	}
	f := w.Report(&sum.Evidence, doctor.Subject{Address: server.String()})
	f.Server = server
	f.Clients = sum.hosts
	sentence := prose.Format("%s closed %d {connection|connections} from %s with %d {request|requests} unanswered (%s), the oldest after %s.")
	if sum.resets == sum.conns {
		sentence = "%s reset %d {connection|connections} from %s with %d {request|requests} unanswered (%s), the oldest after %s."
	}
	f.Say(sentence, w.Name(server), sum.conns, sum.hosts, sum.Count, sum.requests, sum.oldest)
	if allMute {
		f.Variant = withoutAByte
	}
	sum.explain(f)
	f.Filter = show.All(show.At("server", server), "(type in {closed reset malformed} || unanswered)")
	if sum.resets == 0 { // the finding rests on there being no FIN from the client before
		f.Filter = show.Connections(server, sum.hosts)
	}
}

func (sum *drop) explain(f *doctor.Draft) {
	switch {
	case sum.largest > javaMaxFrame:
		f.Say("One request had %s, which is more than a server accepts by default.", prose.Size(sum.largest))
		f.AdviseInstead("Send smaller messages or batches. Before you raise -Dcom.rocketmq.remoting.frameMaxLength and maxMessageSize on the server, " +
			"raise the first in every consumer: one that cannot take a stored message never gets past it.")
	case sum.malformed.Frame != 0:
		f.Say("The client had sent malformed bytes, in frame %s: %s.", sum.malformed.Frame, sum.malformed.detail)
		f.AdviseInstead("Correct the client's encoder: a server hangs up on a frame that it cannot read. A frame's first four bytes count all that " +
			"follows them. A send before the fault may have been stored, with a wrong end to its body.")
	case sum.silence >= longSilence:
		f.Say("A reset answered the first request after %s of silence, which points at a firewall, NAT or load balancer "+
			"that forgets idle connections.", sum.silence)
		f.AdviseInstead("Raise the idle timeout of whatever is in between to above 120 s, or lower the client's heartbeatBrokerInterval " +
			"and pollNameServerInterval below that timeout.")
	case f.Variant == withoutAByte:
		f.Say("It accepted each connection and sent not a byte.")
		f.AdviseInstead("Either the server enforces TLS (tls.server.mode=enforcing) and the client needs setUseTLS(true), " +
			"or a load balancer or published port has nothing behind it. The server's remoting.log tells which.")
	}
}
