package doctor

import (
	"fmt"
	"net/netip"
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/insight/ledger"
	"rmqsniff/internal/insight/recent"
	"rmqsniff/internal/record"
	"rmqsniff/internal/textfmt"
)

const (
	// fullSegment is the most that one packet carries on any usual path, tunnels included.
	fullSegment = 1200
	// Losses that are repaired at once cost each segment a retransmission or two. With
	// spareResends more, TCP has been doubling its timeout, and a second or more has passed.
	spareResends = 2
)

// resends watches for answers that are lost beyond the point of capture. Near
// the server, each request then looks promptly acknowledged and answered.
type resends struct {
	d       *Doctor
	flights *recent.Table[uint64, flight] // by connection
	found   *recent.Table[netip.AddrPort, resent]
}

// flight is a server's latest frames on a connection, which came too close together to be told apart by a timeout.
type flight struct {
	ledger.Mark // of the last of them
	segments    int32
	before      int32 // the server's retransmissions until then
}

type resent struct {
	evidence
	most  int32
	hosts names
}

func watchResends(d *Doctor) {
	w := &resends{
		d:       d,
		flights: newTable[uint64, flight](d, "answering connections", 3*time.Minute),
		found:   newFindings[netip.AddrPort, resent](d, networkLoss),
	}
	d.onRecord(w.record)
	d.onEnded(w.ended)
	d.onReport(w.report)
}

func (w *resends) record(r *record.Record) {
	w.judge(r.Conn, r.Time)
	if !r.IsFrame() || r.FromClient {
		return
	}
	latest := w.flights.Touch(r.Conn.Serial)
	if r.Time.Sub(latest.Time) > retransmissionTimeout {
		latest.segments = 0
	}
	latest.Mark = w.d.mark(r)
	latest.segments += int32(r.Length/fullSegment) + 1
	latest.before = r.Conn.FromServer.Retransmissions
}

func (w *resends) ended(conn *record.Conn) {
	w.judge(conn, conn.Last)
	w.flights.Delete(conn.Serial)
}

func (w *resends) judge(conn *record.Conn, now capture.Time) {
	if conn.FromServer.Retransmissions == 0 {
		return
	}
	finMayBeResent := conn.ClosedAt != 0 && conn.ClosedAt < now
	clientUnseen := conn.FromClient.Packets == 0
	if finMayBeResent || clientUnseen || conn.FromClient.ZeroWindows > 0 {
		return
	}
	latest := w.flights.Get(conn.Serial)
	if latest == nil {
		return
	}
	again := conn.FromServer.Retransmissions - latest.before
	if again < 2*latest.segments+spareResends || now.Sub(latest.Time) < w.d.slow {
		return
	}
	sum := w.found.Touch(conn.Server)
	sum.add(latest.Mark)
	sum.hosts.add(conn.Client.Addr().String())
	sum.most = max(sum.most, again)
	w.flights.Delete(conn.Serial)
}

// report must follow that of delays, to whose finding it adds.
func (w *resends) report(out *reporter) {
	for server, sum := range w.found.All() {
		text := fmt.Sprintf("had to send %s again, up to %s, because no acknowledgement came from %s.",
			textfmt.Count(sum.count, "answer"), times(int64(sum.most)), sum.hosts)
		known := out.find(networkLoss, server)
		if known != nil {
			known.say("The server's TCP %s", text)
			continue
		}
		f := out.add(networkLoss, &sum.evidence, Subject{Address: server.String()})
		f.say("Packets are lost on the way to or from %s: its TCP %s The client had to wait, or has gone away.", w.d.server(server), text)
		f.Filter = sum.byFrame()
		f.server = server
		f.explainedBy = func(cause *draft) bool { return cause.server == server && cause.isA(brokerUnreachable, nameServerDown) }
	}
}
