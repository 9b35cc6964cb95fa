package model

import (
	"iter"
	"net/netip"
	"slices"
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/names"
	"rmqsniff/internal/record"
)

const (
	// replicaLife is how long a silent link is remembered. An idle slave reports every 5 s.
	replicaLife = 10 * time.Minute
	// maxUnconfirmed and maxLags bound what is kept of one link.
	maxUnconfirmed = 256
	maxLags        = 64
	// longLag is the shortest wait for a confirmation that is kept.
	longLag = 30 * time.Millisecond
)

// Replica is how far a slave has confirmed its master's commit log. It outlasts a connection.
type Replica struct {
	record.Replica // after the latest message
	// Lags is the latest long waits for a confirmation that have ended.
	Lags []Period
	// unconfirmed is what the master has sent and the slave has not confirmed, oldest first.
	unconfirmed []sentPart
}

// sentPart is the commit log up to an offset, and when the master sent it.
type sentPart struct {
	upTo int64
	time capture.Time
}

// Period is a stretch of capture time.
type Period struct{ From, To capture.Time }

// Length returns how long it lasts.
func (p Period) Length() time.Duration { return p.To.Sub(p.From) }

// Replicated implements record.ReplicaSink.
func (m *Model) Replicated(now *record.Replica) {
	link := m.replicas.Touch(PathOf(now.Conn))
	if link.Conn != now.Conn {
		link.Replica = record.Replica{}
		link.unconfirmed = nil
	}
	if now.FromSlave {
		link.confirm(now)
	} else {
		link.send(now)
	}
	link.Replica = *now
}

func (r *Replica) send(now *record.Replica) {
	// Without an earlier offset, a master's heartbeat cannot be told from data.
	hasEarlierOffset := r.SentAt != 0 || r.ConfirmedAt != 0
	isNewData := hasEarlierOffset && now.Sent > max(r.Sent, r.Confirmed)
	if isNewData && len(r.unconfirmed) < maxUnconfirmed {
		r.unconfirmed = append(r.unconfirmed, sentPart{upTo: now.Sent, time: now.Time})
	}
}

func (r *Replica) confirm(now *record.Replica) {
	covered := 0
	for covered < len(r.unconfirmed) && r.unconfirmed[covered].upTo <= now.Confirmed {
		covered++
	}
	if covered == 0 {
		return
	}
	lag := Period{From: r.unconfirmed[0].time, To: now.Time}
	r.unconfirmed = slices.Delete(r.unconfirmed, 0, covered)
	if lag.Length() < longLag {
		return
	}
	if len(r.Lags) == maxLags {
		r.Lags = slices.Delete(r.Lags, 0, 1)
	}
	r.Lags = append(r.Lags, lag)
}

// OpenLag returns the wait for a confirmation that still goes on, if there is one.
func (r *Replica) OpenLag(now capture.Time) (Period, bool) {
	slaveIsCaptured := r.Conn.FromClient.Packets > 0
	if len(r.unconfirmed) == 0 || !slaveIsCaptured {
		return Period{}, false
	}
	return Period{From: r.unconfirmed[0].time, To: now}, true
}

// HasReplicas reports whether any replication link is in the capture.
func (m *Model) HasReplicas() bool { return m.replicas.Len() > 0 }

// Replicas yields the replication links.
func (m *Model) Replicas() iter.Seq[*Replica] { return m.replicas.Values() }

// MayCopy reports whether a link may lead to that master, whose port for replication is usually the next above its own.
func (m *Model) MayCopy(link *Replica, master netip.AddrPort) bool {
	port := link.Conn.Server
	if port.Addr() != master.Addr() {
		return false
	}
	name := m.Server(master).Name
	if name != "" && link.Broker != "" {
		return name == link.Broker
	}
	usualOwner := netip.AddrPortFrom(port.Addr(), port.Port()-names.ReplicationDistance)
	return usualOwner == master || m.servers.Get(usualOwner) == nil
}
