package doctor

import (
	"cmp"
	"net/netip"
	"time"

	"rmqsniff/internal/insight/recent"
	"rmqsniff/internal/record"
	"rmqsniff/internal/textfmt"
)

var replicationWait = &Rule{
	ID:       "replication-wait",
	Severity: Warning,
	Meaning:  "Sends to a synchronous master are slow because it waits for its slave. The slave has stopped, or its link is slow.",
	Fires: "Sends are slow or get FLUSH_SLAVE_TIMEOUT while the master's other answers are quick, and on the replication link the slave's " +
		"reports stop, or each slow answer comes just after one. It is an error once a send waits 3 s or is never answered.",
	Quiet: "An asynchronous master, a master that is slow at everything, and a capture without the replication link (port 10912).",
	Advice: "Look at the slave and not at the master: its GC log, its disk, and the network between the two. " +
		"The master has stored these messages, so a producer that timed out and sends again makes duplicates.",
}

const (
	// A master that waits for a report answers within answerAfterReport of it.
	answerAfterReport = 100 * time.Millisecond
	// Waits below the slow time count once there are this many, over this long.
	minShortWaits     = 10
	minShortWaitsTime = 15 * time.Second
)

// replication watches for slow sends whose time went by while a slave had not confirmed.
type replication struct {
	d     *Doctor
	found *recent.Table[path, slaveWait] // by the slave's host and the master
	// others is how each master has answered the requests that need no slave, since a slave first lagged.
	others *recent.Table[netip.AddrPort, otherAnswers]
}

type slaveWait struct {
	evidence
	unanswered, timedOut int64
	worst, longestLag    time.Duration
	topics, hosts        names
}

type otherAnswers struct{ quick, slow int64 }

func watchReplication(d *Doctor) {
	d.replicas.links = newTable[path, replicaLink](d, "replication links", replicaLife)
	w := &replication{
		d:      d,
		found:  newFindings[path, slaveWait](d, replicationWait),
		others: newTable[netip.AddrPort, otherAnswers](d, "masters", findingLife),
	}
	d.onResponse(w.sendAnswered, record.Send)
	d.onResponse(w.otherAnswered, record.SendHeartbeat, record.QueryOffset, record.CommitOffset,
		record.ListMembers, record.QueryQueueEnd, record.LockQueues)
	d.onSettled(w.settled)
	d.onReport(w.report)
}

func (w *replication) sendAnswered(r *record.Record) {
	if w.d.replicas.links.Len() == 0 || r.Request.Outcome != record.Answered {
		return
	}
	waited := period{from: r.Request.Time, to: r.Start}
	timedOut := r.Refusal().Reason == record.SlaveTimeout
	if !timedOut && (waited.length() < w.d.slow/4 || !r.IsStored()) {
		return
	}
	sum := w.blame(r, waited, timedOut)
	if sum != nil && timedOut {
		sum.timedOut++
	}
}

func (w *replication) settled(r *record.Record) {
	if w.d.replicas.links.Len() == 0 || r.Op.Action != record.Send || r.Acked == 0 || !w.d.neverAnswered(r) {
		return
	}
	gaveUp := min(cmp.Or(r.Conn.ClosedAt, w.d.now()), r.Time.Add(max(timeoutAfter, w.d.slow)))
	waited := period{from: r.Time, to: gaveUp}
	if waited.length() < w.d.slow {
		return
	}
	sum := w.blame(r, waited, true)
	if sum != nil && r.Outcome == record.Unanswered {
		sum.unanswered++
	}
}

// blame counts a send against the slave that kept it waiting, and returns nil if there is none.
// If somebody gave up, the slave's report need not have come.
func (w *replication) blame(r *record.Record, waited period, gaveUp bool) *slaveWait {
	master := w.d.cluster.MainPort(r.Conn.Server)
	for way, link := range w.d.replicas.links.All() {
		if !w.isLinkOf(master, way, link) {
			continue
		}
		lag, found := link.lagBehind(waited, gaveUp)
		if !found {
			continue
		}
		sum := w.found.Touch(path{host: way.host, server: master})
		sum.add(w.d.mark(r))
		sum.worst = max(sum.worst, waited.length())
		sum.longestLag = max(sum.longestLag, lag.length())
		sum.topics.add(r.Topic)
		sum.hosts.add(host(r))
		return sum
	}
	return nil
}

// isLinkOf reports whether a link may lead to that master. Its port for replication is usually the next above its own.
func (w *replication) isLinkOf(master netip.AddrPort, way path, link *replicaLink) bool {
	known := w.d.cluster.Server(master)
	if known != nil && known.Name != "" && link.Broker != "" {
		return known.Name == link.Broker
	}
	usualOwner := netip.AddrPortFrom(way.server.Addr(), way.server.Port()-1)
	belongsToAnother := usualOwner != master && w.d.cluster.Server(usualOwner) != nil
	return way.server.Addr() == master.Addr() && !belongsToAnother
}

// lagBehind returns the wait for a confirmation that accounts for a send's wait.
func (l *replicaLink) lagBehind(waited period, gaveUp bool) (period, bool) {
	if gaveUp {
		lag, isOpen := l.openLag(waited.to)
		if isOpen && lag.covers(waited) {
			return lag, true
		}
	}
	for _, lag := range l.lags {
		afterReport := waited.to.Sub(lag.to)
		followsReport := afterReport >= 0 && afterReport <= answerAfterReport
		if lag.covers(waited) && (gaveUp || followsReport) {
			return lag, true
		}
	}
	return period{}, false
}

func (w *replication) otherAnswered(r *record.Record) {
	if w.found.Len() == 0 {
		return
	}
	master := w.d.cluster.MainPort(r.Conn.Server)
	for key, sum := range w.found.All() {
		if key.server != master || r.Request.Time.Sub(sum.last) > timeoutAfter {
			continue
		}
		answers := w.others.Touch(master)
		if timeInServer(r) < w.d.slow/4 {
			answers.quick++
		} else {
			answers.slow++
		}
		return
	}
}

func (w *replication) report(out *reporter) {
	for key, sum := range w.found.All() {
		others := w.others.Get(key.server)
		slowAtEverything := others != nil && others.slow > others.quick
		lasts := sum.count >= minShortWaits && sum.span() >= minShortWaitsTime
		isSlow := sum.worst >= w.d.slow || lasts
		if sum.timedOut > 0 || isSlow && !slowAtEverything {
			w.reportWait(out, key, sum)
		}
	}
}

func (w *replication) reportWait(out *reporter, key path, sum *slaveWait) {
	master := key.server
	f := out.add(replicationWait, &sum.evidence, Subject{Address: key.host.String()})
	f.say("Slave %s holds up its master, %s: it left what the master sent unconfirmed for up to %s, and %s%s from %s waited for it, at worst %s.",
		key.host, w.d.server(master), textfmt.Duration(sum.longestLag), textfmt.Count(sum.count, "send"), sum.topics.after(" to "),
		sum.hosts, textfmt.Duration(sum.worst))
	if sum.unanswered > 0 {
		f.say("%s got no answer before the producer gave up.", textfmt.Count(sum.unanswered, "send"))
	}
	if sum.unanswered > 0 || sum.worst >= timeoutAfter {
		f.Severity = Error
	}
	w.d.adviseOnSlaves(f, master)
	f.Key += " " + master.String()
	link := all("detail == replication", at("ip", key.host))
	f.Filter = anyOf(wholeConnections(master, sum.hosts), sum.byFrame(), link)
	f.server = master
	f.hosts = sum.hosts
	f.topics = sum.topics
}
