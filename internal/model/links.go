package model

import (
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/bounded"
	"rmqsniff/internal/record"
)

// minBackOff is how many retransmissions it takes for TCP's timeout to reach a second.
const minBackOff = 3

// Link is a connection that has carried a frame.
type Link struct {
	Conn *record.Conn
	// LastRequest is when the client last showed that it is alive.
	LastRequest capture.Time
	// Silence is the length of the latest pause of a second or more between two frames. It ended at Woke.
	Silence time.Duration
	Woke    capture.Time

	lastFrame capture.Time
	// serverEnd is where the server's latest frame ended, and serverGap when one last began somewhere else.
	serverEnd int64
	serverGap capture.Time
	// resent is the server's retransmissions until its latest frame.
	resent int32
	// backOff is the latest run of them between two frames. It ended at backedOff.
	backOff   int32
	backedOff capture.Time
	// sentInSilence is set once the server has sent something well after the client's last request.
	// clientPackets is how many packets the client had sent until then.
	sentInSilence bool
	clientPackets int64
	// pausedFrom and pausedUntil are the requests around the latest long pause of the client.
	pausedFrom, pausedUntil capture.Time

	// These save a look-up for each frame. They were last touched in their tables at refreshed.
	server    *Server
	client    *Client
	host      *Host
	path      *pathState
	refreshed capture.Time
	isOpened  bool
	// isClients is set if its latest request is of a kind that applications make.
	isClients bool
	// awaitsAcceptance is set while a member's first heartbeat has had no good answer.
	awaitsAcceptance bool
}

// Link returns an open connection that has carried a frame. It is nil for any other, or if memory was short.
func (m *Model) Link(conn *record.Conn) *Link { return m.links.Get(conn.Serial) }

// linkOf returns the link of a frame, having entered the frame in it.
func (m *Model) linkOf(r *record.Record) *Link {
	link := m.links.Admit(r.Conn.Serial, bounded.Urgent)
	if link == nil {
		link = &Link{}
	}
	if link.server == nil || link.server.forgotten || r.Time.Sub(link.refreshed).Abs() >= touchPause {
		link.server = m.serverAt(r.Conn.Server)
		link.host = m.hosts.Touch(r.Conn.Client.Addr())
		link.path = m.paths.Touch(PathOf(r.Conn))
		link.path.connected(r.Conn)
		m.learnNames(r.Conn)
		link.client = nil
		link.refreshed = r.Time
	}
	if link.Conn == nil {
		m.hubs.add(r.Conn)
	}
	pause := r.Time.Sub(link.lastFrame)
	if link.Conn != nil && pause >= time.Second {
		link.Silence = pause
		link.Woke = r.Time
	}
	link.Conn = r.Conn
	link.lastFrame = r.Time
	switch {
	case !r.FromClient:
		link.serverSent(r)
	case r.IsRequest():
		link.clientAsked(r.Time)
	}
	return link
}

func (l *Link) clientAsked(now capture.Time) {
	if l.LastRequest != 0 && now.Sub(l.LastRequest) >= touchPause {
		l.pausedFrom = l.LastRequest
		l.pausedUntil = now
	}
	l.LastRequest = now
	l.sentInSilence = false
}

// PauseAfter returns how long the client sent no request after the one at that time, if that was a long while. Otherwise it returns 0.
func (l *Link) PauseAfter(request capture.Time) time.Duration {
	if l.pausedFrom != request {
		return 0
	}
	return l.pausedUntil.Sub(l.pausedFrom)
}

func (l *Link) serverSent(r *record.Record) {
	if r.Offset != l.serverEnd {
		l.serverGap = r.Time
	}
	run := r.Conn.FromServer.Retransmissions - l.resent
	if run >= minBackOff {
		l.backOff = run
		l.backedOff = r.Time
	}
	if !l.sentInSilence && r.Time.Sub(l.LastRequest) > time.Second {
		l.sentInSilence = true
		l.clientPackets = r.Conn.FromClient.Packets
	}
	l.serverEnd = r.Offset + int64(r.Length)
	l.resent = r.Conn.FromServer.Retransmissions
}

// BackOff returns the length of a run of retransmissions that has kept the server
// from sending anything new since then, or 0. The link may be nil.
func (l *Link) BackOff(since capture.Time) int32 {
	if l == nil {
		return 0
	}
	run := l.Conn.FromServer.Retransmissions - l.resent
	if run >= minBackOff {
		return run
	}
	if l.backedOff > since {
		return l.backOff
	}
	return 0
}

// heardAll reports whether every byte that the server was seen to send since then was part of a decoded frame.
func (l *Link) heardAll(since capture.Time) bool {
	return l.serverGap < since && l.Conn.FromServer.Bytes <= l.serverEnd
}

// StillAcknowledges reports whether the client's TCP has answered what the server sent well after the last request.
func (l *Link) StillAcknowledges() bool {
	return l.sentInSilence && l.Conn.FromClient.Packets > l.clientPackets
}
