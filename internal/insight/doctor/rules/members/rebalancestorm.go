package members

import (
	"net/netip"
	"slices"
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/bounded"
	"rmqsniff/internal/insight/audit"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/insight/show"
	"rmqsniff/internal/model"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
)

// RebalanceStorm is the rule rebalance-storm.
var RebalanceStorm = &doctor.Rule{
	ID:       "rebalance-storm",
	Severity: doctor.Warning,
	Breaks:   []audit.Promise{audit.Steady, audit.Once, audit.Delivers, audit.Finishes},
	Meaning:  "A consumer keeps joining and leaving its group. Each time all members share out the queues anew, pause, and repeat messages.",
	Fires: "One host joins a group three times within 60 s, and leaves in between, under whatever id. " +
		"This is read from its heartbeats or, if those were not captured, from the member lists that others get.",
	Quiet: "Start-up, also of many consumers on one host, and a rolling deploy.",
	Advice: "Find out why the process on that host restarts or reconnects: a crash loop, the OOM killer, a failing liveness probe, " +
		"or code that starts a consumer for each task. If the other members can carry its load, stop it until then, and the group will settle.",
	Explains: []doctor.Link{
		{Effects: []string{"rebalance-storm"}, Variant: inferred, Same: doctor.Group},
		{Effects: []string{"allocation-clash", "group-gone"}, Same: doctor.Group},
	},
	Watch: watchRebalances,
}

const (
	stormTime = time.Minute
	maxStays  = 32   // remembered for one host
	maxListed = 1024 // members of a group whose lists are compared
)

type rebalances struct {
	*doctor.Pass
	stays *bounded.Table[witnessed, []stay]
	// lists has a hash of the latest member list that each connection got, and versions has the lists.
	// All members of a group get the same one, so they share it.
	lists    *bounded.Table[listReader, bounded.Key]
	versions *bounded.Table[bounded.Key, []string]
	// storms has each witness's view. Every broker, and every member that asks, sees the same storm, and the fullest view is the case.
	storms *bounded.Table[witnessed, storm]
	cases  *doctor.Cases[doctor.Subject, storm]
}

// witnessed is a host in a group. It is seen either in the heartbeats that one server gets,
// or in the member lists that one connection gets.
type witnessed struct {
	group, host string
	server      netip.AddrPort
	listConn    uint64
}

// listReader is a connection that asks for a group's members.
type listReader struct {
	group string
	conn  uint64
}

// stay is the time from a member's joining to its leaving.
type stay struct {
	joined  model.Mark
	id      string
	member  *model.Member // if the stay is known from a heartbeat, and may not have ended
	left    capture.Time
	counted bool
}

func (s stay) endedBy(t capture.Time) bool { return s.left != 0 && s.left <= t }

type storm struct {
	doctor.Evidence
	ids         prose.List
	byHeartbeat bool
}

func watchRebalances(p *doctor.Pass) {
	w := &rebalances{
		Pass:     p,
		stays:    doctor.NewTable[witnessed, []stay](p, "joining consumers", stormTime),
		lists:    doctor.NewTable[listReader, bounded.Key](p, "readers of member lists", stormTime),
		versions: doctor.NewTable[bounded.Key, []string](p, "member lists", stormTime),
		storms:   doctor.NewTable[witnessed, storm](p, "consumers that keep joining", time.Hour),
	}
	w.cases = doctor.NewCases(p, w.report)
	p.OnRequest(w.announced, record.SendHeartbeat)
	p.OnResponse(w.listed, record.ListMembers)
}

func (w *rebalances) announced(step *model.Step) {
	for _, m := range step.Joined {
		who := witnessed{group: m.Group, host: m.Host().String(), server: step.Record.Conn.Server}
		w.join(who, stay{joined: w.Mark(step.Record), id: m.ID, member: m})
	}
}

// listed compares a member list with the one before it. Answers on different connections
// overtake each other, so each connection's are compared only among themselves.
func (w *rebalances) listed(step *model.Step) {
	r := step.Response
	if len(step.Listed) == 0 || len(step.Listed) > maxListed {
		return
	}
	var hash bounded.Key
	for _, id := range step.Listed {
		hash = hash.Text(id)
	}
	kept := w.versions.Touch(hash)
	if *kept == nil {
		for _, id := range step.Listed {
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
	hostOf := func(id string) witnessed {
		return witnessed{group: r.Group, host: model.HostOfID(id), listConn: r.Conn.Serial}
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
			w.join(hostOf(id), stay{joined: w.Mark(r), id: id})
		}
	}
}

func (w *rebalances) leave(who witnessed, id string, now capture.Time) {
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

func (w *rebalances) join(who witnessed, latest stay) {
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
	*kept = append(stays, latest)
	if followsTwoOthers(latest, *kept) {
		w.count(who, *kept)
	}
}

func (w *rebalances) count(who witnessed, stays []stay) {
	view := w.storms.Touch(who)
	view.byHeartbeat = who.server.IsValid()
	for i := range stays {
		s := &stays[i]
		if !s.counted {
			s.counted = true
			view.Add(s.joined)
			view.ids.Add(s.id)
		}
	}
	fullest := w.cases.Open(doctor.Subject{Group: who.group, Address: who.host})
	isAsSure := view.byHeartbeat == fullest.byHeartbeat
	if isAsSure && view.Count > fullest.Count || !isAsSure && view.byHeartbeat {
		*fullest = *view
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

func (w *rebalances) report(subject doctor.Subject, sum *storm) {
	f := w.Report(&sum.Evidence, subject)
	f.Clients.Add(subject.Address)
	f.Say("A consumer on %s joined group %s %d times in %s, and left in between. Each change makes the whole group rebalance.",
		subject.Address, subject.Group, sum.Count, sum.Span())
	if sum.ids.Len() > 1 {
		f.Say("Its client id changes, as that of a restarted process does.")
	}
	f.Filter = show.All("action in {heartbeat unregister}", "type in {request oneway}", show.Is("group", subject.Group), "client_ip == "+subject.Address)
	if !sum.byHeartbeat { // the address in an id need not be the one that the host connects from
		f.Filter = show.MemberLists(subject.Group)
		f.Variant = inferred
	}
}
