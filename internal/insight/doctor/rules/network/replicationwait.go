package network

import (
	"net/netip"
	"time"

	"rmqsniff/internal/bounded"
	"rmqsniff/internal/insight/audit"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/insight/doctor/rules/phrase"
	"rmqsniff/internal/insight/show"
	"rmqsniff/internal/model"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
)

// ReplicationWait is the rule replication-wait.
var ReplicationWait = &doctor.Rule{
	ID:       "replication-wait",
	Severity: doctor.Warning,
	Breaks:   []audit.Promise{audit.Answers, audit.Stores},
	Meaning:  "Sends to a synchronous master are slow because it waits for its slave. The slave has stopped, or its link is slow.",
	Fires: "Sends are slow or get FLUSH_SLAVE_TIMEOUT while the master's other answers are quick, and on the replication link the slave's " +
		"reports stop, or each slow answer comes just after one. It is an error once a send waits 3 s or is never answered.",
	Quiet: "An asynchronous master, a master that is slow at everything, waits under 250 ms that were never shorter, and a capture without the replication link (port 10912).",
	Advice: "Look at the slave and not at the master: its GC log, its disk, and the network between the two. " +
		"The master has stored these messages, so a producer that timed out and sends again makes duplicates.",
	Explains: []doctor.Link{
		{Effects: []string{"slow-response"}, Same: doctor.Server, Covers: 1},
		{Effects: []string{"slowdown"}, Same: doctor.Server, Covers: 0.5},
	},
	Watch: watchReplication,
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
	*doctor.Pass
	cases *doctor.Cases[model.Path, slaveWait] // by the slave's host and the master
	// wasQuick has the masters that have stored a send at once. A link that was always a little slow is taken for a long one.
	wasQuick *bounded.Table[netip.AddrPort, struct{}]
}

type slaveWait struct {
	doctor.Evidence
	unanswered, timedOut int64
	worst, longestLag    time.Duration
	topics, hosts        prose.List
	// quick and slow count the master's answers meanwhile to requests that need no slave.
	quick, slow int64
}

func watchReplication(p *doctor.Pass) {
	w := &replication{Pass: p, wasQuick: doctor.NewTable[netip.AddrPort, struct{}](p, "quick masters", p.Lasting(model.JudgementLife))}
	w.cases = doctor.NewCases(p, w.report)
	p.OnResponse(w.sendAnswered, record.Send)
	p.OnResponse(w.otherAnswered, record.SendHeartbeat, record.QueryOffset, record.CommitOffset,
		record.ListMembers, record.QueryQueueEnd, record.LockQueues)
	p.OnWait(w.waited)
}

func (w *replication) sendAnswered(step *model.Step) {
	r := step.Response
	if !w.HasReplicas() || step.Late {
		return
	}
	waited := model.Period{From: r.Request.Time, To: r.Start}
	timedOut := r.Refusal().Reason == record.SlaveTimeout
	if !timedOut && (waited.Length() < w.Slow/10 || !r.IsStored()) {
		if r.IsStored() && waited.Length() < w.Slow/20 {
			w.wasQuick.Touch(w.MainPort(r.Conn.Server))
		}
		return
	}
	sum := w.blame(r, waited, timedOut)
	if sum != nil && timedOut {
		sum.timedOut++
	}
}

func (w *replication) waited(step *model.Step, split model.Split) {
	r := step.Request
	if step.Response != nil || r.Op.Action != record.Send || r.Acked == 0 || !w.NeverAnswered(r) {
		return
	}
	waited := model.Period{From: r.Time, To: r.Time.Add(min(split.Total(), max(timeoutAfter, w.Slow)))}
	if waited.Length() < w.Slow {
		return
	}
	sum := w.blame(r, waited, true)
	if sum != nil && r.Outcome == record.Unanswered {
		sum.unanswered++
	}
}

// blame counts a send against the slave that kept it waiting, and returns nil if there is none.
// If somebody gave up, the slave's report need not have come.
func (w *replication) blame(r *record.Record, waited model.Period, gaveUp bool) *slaveWait {
	master := w.MainPort(r.Conn.Server)
	for link := range w.Replicas() {
		lag, found := lagBehind(link, waited, gaveUp)
		if !found || !w.MayCopy(link, master) {
			continue
		}
		sum := w.cases.Open(model.Path{Host: link.Conn.Client.Addr(), Server: master})
		sum.Add(w.Mark(r))
		sum.worst = max(sum.worst, waited.Length())
		sum.longestLag = max(sum.longestLag, lag.Length())
		sum.topics.Add(r.Topic)
		sum.hosts.Add(phrase.Host(r))
		return sum
	}
	return nil
}

// lagBehind returns the wait for a confirmation that accounts for most of a send's wait.
func lagBehind(link *model.Replica, waited model.Period, gaveUp bool) (model.Period, bool) {
	covers := func(lag model.Period) bool {
		return 10*min(lag.To, waited.To).Sub(max(lag.From, waited.From)) >= 7*waited.Length()
	}
	lag, isOpen := link.OpenLag(waited.To)
	if gaveUp && isOpen && covers(lag) {
		return lag, true
	}
	for _, lag := range link.Lags {
		afterReport := waited.To.Sub(lag.To)
		followsReport := afterReport >= 0 && afterReport <= answerAfterReport
		if covers(lag) && (gaveUp || followsReport) {
			return lag, true
		}
	}
	return model.Period{}, false
}

func (w *replication) otherAnswered(step *model.Step) {
	for way, sum := range w.cases.All() {
		switch {
		case way.Server != w.MainPort(step.Request.Conn.Server) || step.Request.Time.Sub(sum.Last) > timeoutAfter:
		case w.Split(step).SurelyInServer() < w.Slow/4:
			sum.quick++
		default:
			sum.slow++
		}
	}
}

func (w *replication) report(way model.Path, sum *slaveWait) {
	lasts := sum.Count >= minShortWaits && sum.Span() >= minShortWaitsTime
	isNotable := sum.worst >= w.Slow/4 || w.wasQuick.Get(way.Server) != nil
	isSlow := sum.worst >= w.Slow || lasts && isNotable
	slowAtEverything := sum.slow > sum.quick
	if sum.timedOut == 0 && (!isSlow || slowAtEverything) {
		return
	}
	f := w.Report(&sum.Evidence, doctor.Subject{Address: way.Host.String()})
	f.Distinguish(way.Server)
	f.Server = way.Server
	f.Clients = sum.hosts
	f.Topics = sum.topics
	f.Say("Slave %s holds up its master, %s: it left what the master sent unconfirmed for up to %s, "+
		"and %d {send|sends} to %s from %s waited for it, at worst %s.",
		way.Host, w.Name(way.Server), sum.longestLag, sum.Count, sum.topics, sum.hosts, sum.worst)
	if sum.unanswered > 0 {
		f.Say("%d {send|sends} got no answer before the producer gave up.", sum.unanswered)
	}
	if sum.unanswered > 0 || sum.worst >= timeoutAfter {
		f.Severity = doctor.Error
	}
	phrase.OfferSlaves(w.Model, f)
	link := show.All("detail == replication", show.At("ip", way.Host))
	f.Filter = show.Any(show.Connections(way.Server, sum.hosts), show.Frames(sum.Frames()...), link)
}
