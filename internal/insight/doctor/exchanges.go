package doctor

import (
	"fmt"
	"net/netip"
	"time"

	"rmqsniff/internal/insight/ledger"
	"rmqsniff/internal/insight/recent"
	"rmqsniff/internal/record"
)

// This file has what several rules ask of a record or its connection.

// path is one host's way to one server.
type path struct {
	host   netip.Addr
	server netip.AddrPort
}

func pathOf(conn *record.Conn) path { return path{host: conn.Client.Addr(), server: conn.Server} }

// host returns the address of a record's client, without the port.
func host(r *record.Record) string { return r.Conn.Client.Addr().String() }

// requestName returns the name of the request of r's exchange, or "" if it was not seen.
func requestName(r *record.Record) string {
	switch {
	case !r.HasRequest():
		return ""
	case r.Op.Name == "":
		return fmt.Sprint("request ", r.RequestCode)
	}
	return r.Op.Name
}

// isPoll reports whether r belongs to a kind of request that a broker may hold.
func isPoll(r *record.Record) bool {
	isUnknownCall := r.Stateful && r.Op.Name == "" // a gRPC call whose method was lost may be one
	return r.Poll || isUnknownCall || ledger.MayBeHeld(r.Op.Action)
}

// isCallToProxy reports whether r belongs to a request that only a proxy serves, as those of gRPC are.
func isCallToProxy(r *record.Record) bool { return r.Parties().To == record.ProxyParty }

// timeInServer returns how long a server took over an answer. What passed before its TCP's acknowledgement was the network's.
func timeInServer(r *record.Record) time.Duration {
	took := r.Start.Sub(r.Request.Time)
	if r.Request.Acked == 0 {
		return took
	}
	inNetwork := r.Request.Acked.Sub(r.Request.Time) - delayedAck
	return took - max(0, inNetwork)
}

// isMute reports whether a server accepted a connection, and closed it without having sent anything.
func isMute(conn *record.Conn) bool {
	closedByServer := conn.ClosedAt != 0 && !conn.ClosedByClient
	closedAtOnce := conn.Dialled && conn.ClosedAt.Sub(conn.First) < openingTime
	return closedByServer && closedAtOnce && conn.FromServer.Bytes+conn.FromServer.LostBytes == 0
}

func addressKey(address netip.AddrPort) recent.Key {
	ip := address.Addr().As16()
	return recent.Key(address.Port()).Bytes(ip[:])
}
