package model

import (
	"net/netip"
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/record"
)

// quickAck is the longest that an acknowledgement takes when its sender does not hold it back.
// Linux holds one back for 40 ms or more, in the hope of an answer to go with it.
const quickAck = 35 * time.Millisecond

// Path is one host's way to one server.
type Path struct {
	Host   netip.Addr
	Server netip.AddrPort
}

// PathOf returns the path of a connection.
func PathOf(conn *record.Conn) Path { return Path{Host: conn.Client.Addr(), Server: conn.Server} }

type pathState struct {
	workedAt capture.Time
	// roundTrip is the least time in which the server's TCP has acknowledged a request.
	roundTrip    time.Duration
	hasRoundTrip bool
	// trusted is set once an acknowledgement has come promptly and alone. One that
	// comes with the response includes the server's time.
	trusted bool
}

// WorkedAt returns when a path last carried a handshake or an answer, or 0.
func (m *Model) WorkedAt(way Path) capture.Time {
	state := m.paths.Get(way)
	if state == nil {
		return 0
	}
	return state.workedAt
}

// Watch asks that a path be followed also through connections that have no record.
func (m *Model) Watch(way Path) { m.paths.Touch(way) }

func (p *pathState) connected(conn *record.Conn) {
	if conn.Handshake > 0 {
		p.workedAt = max(p.workedAt, conn.First.Add(conn.Handshake))
	}
}

func (p *pathState) answered(response *record.Record) {
	p.workedAt = max(p.workedAt, response.Time)
	request := response.Request
	if request == nil || request.Acked == 0 {
		return
	}
	took := max(0, request.Acked.Sub(request.Time))
	if !p.hasRoundTrip || took < p.roundTrip {
		p.roundTrip = took
		p.hasRoundTrip = true
	}
	if request.Acked < response.Start && took < quickAck {
		p.trusted = true
	}
}
