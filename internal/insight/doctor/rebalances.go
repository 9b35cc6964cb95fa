package doctor

import (
	"net/netip"
	"slices"
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/insight/ledger"
	"rmqsniff/internal/insight/recent"
	"rmqsniff/internal/record"
	"rmqsniff/internal/textfmt"
)

var rebalanceStorm = &Rule{
	ID:       "rebalance-storm",
	Severity: Warning,
	Meaning:  "A consumer keeps joining and leaving its group. Each time all members share out the queues anew, pause, and repeat messages.",
	Fires: "One host joins a group three times within 60 s, and leaves in between, under whatever id. " +
		"This is read from its heartbeats or, if those were not captured, from the member lists that others get.",
	Quiet: "Start-up, also of many consumers on one host, and a rolling deploy.",
	Advice: "Find out why the process on that host restarts or reconnects: a crash loop, the OOM killer, a failing liveness probe, " +
		"or code that starts a consumer for each task. If the other members can carry its load, stop it until then, and the group will settle.",
}

const (
	stormTime = time.Minute
	maxStays  = 32   // remembered for one host
	maxListed = 1024 // members of a group whose lists are compared
)

type rebalances struct {
	d     *Doctor
	stays *recent.Table[groupHost, []stay]
	// lists has a hash of the latest member list that each connection got, and versions has the lists.
	// All members of a group get the same one, so they share it.
	lists    *recent.Table[listReader, recent.Key]
	versions *recent.Table[recent.Key, []string]
	found    *recent.Table[groupHost, storm]
}

// groupHost is a host in a group. It is seen either in the heartbeats that one server gets,
// or in the member lists that one connection gets.
type groupHost struct {
	group, host string
	server      netip.AddrPort
	listConn    uint64
}

func (v groupHost) isSeenByHeartbeat() bool { return v.server.IsValid() }

// listReader is a connection that asks for a group's members.
type listReader struct {
	group string
	conn  uint64
}

// stay is the time from a member's joining to its leaving.
type stay struct {
	joined  ledger.Mark
	id      string
	member  *ledger.Member // if the stay is known from a heartbeat, and may not have ended
	left    capture.Time
	counted bool
}

func (s stay) endedBy(t capture.Time) bool { return s.left != 0 && s.left <= t }

type storm struct {
	evidence
	ids         names
	byHeartbeat bool
}

func watchRebalances(d *Doctor) {
	w := &rebalances{
		d:        d,
		stays:    newTable[groupHost, []stay](d, "joining consumers", stormTime),
		lists:    newTable[listReader, recent.Key](d, "readers of member lists", stormTime),
		versions: newTable[recent.Key, []string](d, "member lists", stormTime),
		found:    newFindings[groupHost, storm](d, rebalanceStorm),
	}
	d.onChange(w.changed, record.SendHeartbeat, record.ListMembers)
	d.onReport(w.report)
}

func (w *rebalances) changed(r *record.Record, change *ledger.Change) {
	for _, m := range change.Joined {
		who := groupHost{group: m.Group, host: m.Host().String(), server: r.Conn.Server}
		w.join(who, stay{joined: w.d.mark(r), id: m.ID, member: m})
	}
	if len(change.Listed) > 0 && len(change.Listed) <= maxListed {
		w.listed(r, change.Listed)
	}
}

// listed compares a member list with the one before it. Answers on different connections
// overtake each other, so each connection's are compared only among themselves.
func (w *rebalances) listed(r *record.Record, ids []string) {
	var hash recent.Key
	for _, id := range ids {
		hash = hash.Text(id)
	}
	kept := w.versions.Touch(hash)
	if *kept == nil {
		for _, id := range ids {
			*kept = append(*kept, record.KeepName(id))
		}
	}
	previous := w.lists.Touch(listReader{group: r.Group, conn: r.Conn.Serial})
	before := w.versions.Get(*previous)
	if before != nil && *previous != hash {
		w.compare(r, *before, *kept)
	}
	*previous = hash
}

// compare takes two sorted lists.
func (w *rebalances) compare(r *record.Record, before, now []string) {
	hostOf := func(id string) groupHost {
		return groupHost{group: r.Group, host: ledger.HostOfID(id), listConn: r.Conn.Serial}
	}
	for _, id := range before {
		_, stillThere := slices.BinarySearch(now, id)
		if !stillThere {
			w.leave(hostOf(id), id, r.Time)
		}
	}
	for _, id := range now {
		_, wasThere := slices.BinarySearch(before, id)
		if !wasThere {
			w.join(hostOf(id), stay{joined: w.d.mark(r), id: id})
		}
	}
}

func (w *rebalances) leave(who groupHost, id string, now capture.Time) {
	stays := w.stays.Get(who)
	if stays == nil {
		return
	}
	for i := range *stays {
		s := &(*stays)[i]
		if s.id == id && s.left == 0 {
			s.left = now
		}
	}
}

func (w *rebalances) join(who groupHost, latest stay) {
	kept := w.stays.Touch(who)
	stays := slices.DeleteFunc(*kept, func(s stay) bool { return latest.joined.Time.Sub(s.joined.Time) > stormTime })
	for i := range stays {
		s := &stays[i]
		if s.member != nil && s.member.Left() != 0 {
			s.left = s.member.Left()
			s.member = nil
		}
	}
	if len(stays) == maxStays {
		stays = stays[1:]
	}
	stays = append(stays, latest)
	*kept = stays
	if !followsTwoOthers(latest, stays) {
		return
	}
	sum := w.found.Touch(who)
	sum.byHeartbeat = who.isSeenByHeartbeat()
	for i := range stays {
		s := &stays[i]
		if !s.counted {
			s.counted = true
			sum.add(s.joined)
			sum.ids.add(s.id)
		}
	}
}

// followsTwoOthers reports whether a stay began after another had ended, which began after a third had ended.
// Three consumers that run side by side on one host are no storm.
func followsTwoOthers(latest stay, stays []stay) bool {
	for _, second := range stays {
		if !second.endedBy(latest.joined.Time) {
			continue
		}
		for _, first := range stays {
			if first.joined.Frame < second.joined.Frame && first.endedBy(second.joined.Time) {
				return true
			}
		}
	}
	return false
}

func (s *storm) isFullerThan(other *storm) bool {
	if s.byHeartbeat != other.byHeartbeat {
		return s.byHeartbeat
	}
	return s.count > other.count
}

func (w *rebalances) report(out *reporter) {
	// Every broker, and every member that asks, sees the same storm. The fullest view of it is told.
	fullest := map[Subject]*storm{}
	for who, sum := range w.found.All() {
		subject := Subject{Group: who.group, Address: who.host}
		if fullest[subject] == nil || sum.isFullerThan(fullest[subject]) {
			fullest[subject] = sum
		}
	}
	for subject, sum := range fullest {
		sum.report(out, subject)
	}
}

func (s *storm) report(out *reporter, subject Subject) {
	f := out.add(rebalanceStorm, &s.evidence, subject)
	f.say("A consumer on %s joined group %s %s in %s, and left in between. Each change makes the whole group rebalance.",
		subject.Address, subject.Group, textfmt.Count(s.count, "time"), textfmt.Duration(s.span()))
	if len(s.ids.list) > 1 {
		f.say("Its client id changes, as that of a restarted process does.")
	}
	if s.byHeartbeat {
		f.Filter = all("action in {heartbeat unregister}", "type in {request oneway}", is("group", subject.Group), "client_ip == "+subject.Address)
	} else { // the address in an id need not be the one that the host connects from
		f.Filter = memberListFilter(subject.Group)
		f.inferred = true
	}
	f.explainedBy = func(cause *draft) bool {
		sameGroup := cause.Subject.Group == subject.Group
		if cause.isA(rebalanceStorm) {
			return sameGroup && f.inferred && !cause.inferred
		}
		// A consumer that cannot start is started again and again.
		refusedAtMostStarts := cause.isA(requestFailed, unknownGroup) && sameGroup && cause.Count*2 >= s.count
		return (refusedAtMostStarts || cause.isA(accessDenied)) && cause.hosts.has(subject.Address)
	}
}
