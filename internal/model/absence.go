package model

import (
	"net/netip"
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/record"
)

// Absence proves something only where presence would have been seen. This file says when that is so for an answer.

const (
	// A gap in any stream, or a drop by the kernel, casts doubt on what is absent from the others, for gapReach before and after.
	gapReach = time.Minute
	// UnansweredResends is how many retransmissions show that a host does not answer.
	UnansweredResends = 2
	// OpeningTime is how long a connection must last to show that its server took to it.
	OpeningTime = 10 * time.Second
)

// NeverAnswered reports whether nothing on a settled request's connection could hide an answer to it.
func (m *Model) NeverAnswered(r *record.Record) bool {
	if r.Outcome != record.Unanswered && r.Outcome != record.Pending {
		return false
	}
	// A request with bytes missing is timed by the end of the wait for them, which may be after its answer.
	if r.Incomplete() {
		return false
	}
	if !m.Run.Capture.HasAllOfHost(r.Conn.Client.Addr()) { // the gaps are whole exchanges that were left out, and each that was saved has its answer
		return r.Outcome == record.Unanswered
	}
	if r.Stateful { // its frames are not all of the stream's bytes, so only a stream that is whole will do
		return r.Conn.Dialled && r.Conn.FromServer.LostBytes == 0
	}
	link := m.Link(r.Conn)
	if link == nil { // memory was short
		return r.Conn.WasReset && r.Conn.FromServer.LostBytes == 0
	}
	return link.heardAll(r.Start)
}

// LostPacketsNear reports whether the capture's latest loss was during a period, or close to it.
// Ask again later, because a gap may come to light after the period.
func (m *Model) LostPacketsNear(first, last capture.Time) bool {
	return m.lastGap != 0 && first.Sub(m.lastGap) <= gapReach && m.lastGap.Sub(last) <= gapReach
}

// OneSided counts the connections of which the capture lacks one direction.
func (m *Model) OneSided() int64 { return max(0, m.Run.Reassembly.OneSided-m.deadPeers) }

// MayHideWork reports whether a connection that lacks one direction may have carried a client's work.
// One that has only a few answers does not: its client died with some polls open.
func (m *Model) MayHideWork() bool { return m.OneSided() > m.leftOvers }

// IsMute reports whether a server accepted a connection, and closed it without having sent anything.
func IsMute(conn *record.Conn) bool {
	closedByServer := conn.ClosedAt != 0 && !conn.ClosedByClient
	closedAtOnce := conn.Dialled && conn.ClosedAt.Sub(conn.First) < OpeningTime
	return closedByServer && closedAtOnce && conn.FromServer.Bytes+conn.FromServer.LostBytes == 0
}

// LastLossOf returns when the capture last lost packets of one of a client's connections, or 0.
func (m *Model) LastLossOf(client netip.Addr) capture.Time { return m.host(client).lastLoss }
