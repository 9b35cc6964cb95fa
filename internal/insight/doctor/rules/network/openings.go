package network

import (
	"net/netip"
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/bounded"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/insight/show"
	"rmqsniff/internal/model"
	"rmqsniff/internal/record"
	"rmqsniff/reassembly"
)

// lastBytes is how long after a close the other side may still send.
const lastBytes = 4 * time.Second

// openings follows each connection from its first record until it shows whether the server took to it.
// wrong-protocol and tls-mismatch each keep one.
type openings struct {
	*doctor.Pass
	followed   *bounded.Table[uint64, opening] // by connection
	turnedAway *doctor.Cases[attempt, doctor.Evidence]
	// tlsWorks is when each server last served a connection over TLS.
	tlsWorks *bounded.Table[netip.AddrPort, capture.Time]
}

type opening struct {
	model.Mark
	conn *record.Conn
}

// attempt is a host that speaks a protocol to a server.
type attempt struct {
	model.Path
	protocol reassembly.Protocol
}

func (a attempt) isHTTP() bool {
	return a.protocol == reassembly.HTTP || a.protocol == reassembly.HTTP2
}

func watchOpenings(p *doctor.Pass, report func(*openings, attempt, *doctor.Evidence)) {
	w := &openings{
		Pass:     p,
		followed: doctor.NewTable[uint64, opening](p, "opening connections", time.Hour),
		tlsWorks: doctor.NewTable[netip.AddrPort, capture.Time](p, "servers with TLS", 24*time.Hour),
	}
	w.turnedAway = doctor.NewCases(p, func(tried attempt, sum *doctor.Evidence) { report(w, tried, sum) })
	p.OnOpening(w.earlyFrame)
	p.OnEvent(w.event)
	p.OnReview(w.review)
}

func (w *openings) earlyFrame(r *record.Record) {
	conn := r.Conn
	isFirstFrame := conn.Frames == 1 && conn.Dialled && r.FromClient
	isFirstAnswer := conn.Frames == 2 && r.Type == record.Response && !conn.Encrypted
	if isFirstFrame {
		w.follow(r)
	} else if isFirstAnswer {
		w.followed.Delete(conn.Serial)
	}
}

func (w *openings) event(r *record.Record) {
	if r.Type == record.TLS || r.Type == record.Foreign {
		w.follow(r)
	}
	if r.Type == record.Malformed { // that is why the server will hang up
		w.followed.Delete(r.Conn.Serial)
	}
}

func (w *openings) follow(r *record.Record) {
	*w.followed.Touch(r.Conn.Serial) = opening{Mark: w.Mark(r), conn: r.Conn}
}

func (w *openings) review() {
	for serial, opened := range w.followed.All() {
		conn := opened.conn
		isOpen := conn.ClosedAt == 0
		if isOpen && !w.Certain(conn.First, model.OpeningTime) || !isOpen && !w.Certain(conn.ClosedAt, lastBytes) {
			continue
		}
		isTLS := conn.Protocol == reassembly.TLS || conn.Encrypted
		switch {
		case model.IsMute(conn):
			w.turnedAway.Open(attempt{Path: model.PathOf(conn), protocol: conn.Protocol}).Add(opened.Mark)
		case isTLS && isOpen && !w.Run.Final:
			*w.tlsWorks.Touch(conn.Server) = w.Now()
			continue // it goes on showing that TLS works
		case isTLS && conn.FromServer.Bytes > 0:
			worked := w.tlsWorks.Touch(conn.Server)
			*worked = max(*worked, conn.Last)
		}
		w.followed.Delete(serial)
	}
}

// begin starts a finding whose evidence is the records that the filter shows.
func (w *openings) begin(tried attempt, sum *doctor.Evidence, filter string) *doctor.Draft {
	f := w.Report(sum, doctor.Subject{Address: tried.Host.String()})
	f.Distinguish(tried.Server, tried.protocol)
	f.Server = tried.Server
	f.Clients.Add(tried.Host.String())
	own := show.All(show.At("client_ip", tried.Host), show.At("server", tried.Server), filter)
	f.Filter = show.Any(own, show.Introduction(w.Model, tried.Server))
	return f
}
