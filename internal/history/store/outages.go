package store

import (
	"net/netip"

	"rmqsniff/capture"
	"rmqsniff/internal/record"
)

// path is one host's way to one server.
type path struct {
	host   netip.Addr
	server netip.AddrPort
}

func pathOf(conn *record.Conn) path { return path{host: conn.Client.Addr(), server: conn.Server} }

// outages holds the time of the latest chosen failure to connect, until that host reaches that server again.
type outages map[path]capture.Time

func (o outages) addFailure(r *record.Record) {
	if len(o) < maxFollowed {
		o[pathOf(r.Conn)] = r.Time
	}
}

// keepEnd chooses a connection's handshake if that ended a run of failures. Without it, the server would seem to have stayed away.
func (o outages) keepEnd(conn *record.Conn, selection *Selection) {
	failedAt, hasFailed := o[pathOf(conn)]
	if hasFailed && conn.Handshake > 0 && conn.First.Add(conn.Handshake) > failedAt {
		selection.addHandshake(conn)
		delete(o, pathOf(conn))
	}
}
