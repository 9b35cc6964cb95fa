package model

import (
	"net/netip"
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/bounded"
	"rmqsniff/internal/record"
)

// exchanges is the part of the model that knows who talks to whom, and how quickly.
type exchanges struct {
	links     *bounded.Table[uint64, Link]
	paths     *bounded.Table[Path, pathState]
	servers   *bounded.Table[netip.AddrPort, Server]
	hosts     *bounded.Table[netip.Addr, Host]
	clocks    *bounded.Table[ClockKey, HostClock]
	producers *bounded.Table[producerKey, newestBorn]
	replicas  *bounded.Table[Path, Replica]

	hubs commonHosts
	// lastGap is when the capture last lost packets.
	lastGap capture.Time
	// deadPeers counts the connections that are seen in one direction because the other end has gone.
	deadPeers int64
	// leftOvers counts the connections that only had the answers to a few polls, and not a packet from their client.
	leftOvers int64
	// cancelled is the latest call that its client gave up. Its request is settled next.
	cancelled     cancelledCall
	latestSending sending
}

type cancelledCall struct {
	conn   *record.Conn
	opaque int32
	waited time.Duration
}

func (m *Model) makeExchanges(shelf *bounded.Shelf) {
	m.paths = bounded.NewTable[Path, pathState](shelf, "clients' paths to servers", m.Lasting(Life))
	m.hosts = bounded.NewTable[netip.Addr, Host](shelf, "hosts", m.Lasting(Life))
	m.links = bounded.NewTable[uint64, Link](shelf, "connections' histories", Life)
	m.servers = bounded.NewTable[netip.AddrPort, Server](shelf, "servers", m.Lasting(Life))
	m.clocks = bounded.NewTable[ClockKey, HostClock](shelf, "producers' clocks", clockLife)
	m.producers = bounded.NewTable[producerKey, newestBorn](shelf, "producers", clockLife)
	m.replicas = bounded.NewTable[Path, Replica](shelf, "replication links", replicaLife)
	m.servers.Forgetting = func(s *Server) { s.forgotten = true }
}

func (m *Model) enterFrame(r *record.Record, step *Step) {
	link := m.linkOf(r)
	step.link = link
	if !r.FromClient && !link.isOpened {
		link.isOpened = true
		step.Opened = true
	}
	switch {
	case r.IsRequest() && r.FromClient:
		m.serverAsked(r, link)
		if r.Op.Action == record.Send {
			m.born(r, step)
		}
	case r.Type == record.Response && !r.FromClient:
		m.serverAnswered(r, link.server)
		link.path.answered(r)
	}
}

func (m *Model) enterEvent(r *record.Record) {
	if m.Now() == 0 { // an event's time may be long past, so only a first one sets the clock
		m.Clock.Advance(r.Time)
	}
	switch r.Type {
	case record.Gap:
		if r.Detail == record.GapLost {
			m.lastGap = max(m.lastGap, r.Time)
			m.hosts.Touch(r.Conn.Client.Addr()).lastLoss = r.Time
		}
	case record.Cancel:
		m.cancelled = cancelledCall{conn: r.Conn, opaque: r.Opaque, waited: r.Duration}
	case record.TLS, record.Foreign, record.Probe:
		m.paths.Touch(PathOf(r.Conn)).connected(r.Conn)
	}
	m.learnNames(r.Conn)
}

func (m *Model) enterSettled(r *record.Record, step *Step) { step.link = m.Link(r.Conn) }

func (m *Model) endConnection(conn *record.Conn) {
	m.links.Delete(conn.Serial)
	m.learnNames(conn) // a file may have its names at the end

	// A connection may have had no record, as when packets are cut short.
	if conn.Handshake > 0 && conn.Frames == 0 && m.paths.Get(PathOf(conn)) != nil {
		m.paths.Touch(PathOf(conn)).connected(conn)
	}
	// Only to a peer that is gone does TCP keep sending again. That tells it from a capture of one direction.
	clientIsGone := conn.FromClient.Packets == 0 && conn.FromServer.Retransmissions >= UnansweredResends
	serverIsGone := conn.FromServer.Packets == 0 && conn.FromClient.Retransmissions >= UnansweredResends
	if conn.Frames > 0 && (clientIsGone || serverIsGone) {
		m.deadPeers++
		return
	}
	const heldPolls = 16
	if conn.FromClient.Packets == 0 && conn.Frames > 0 && conn.Frames <= heldPolls && conn.Last.Sub(conn.First) > time.Second {
		m.leftOvers++
	}
}
