package members

import (
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/insight/audit"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/insight/doctor/rules/phrase"
	"rmqsniff/internal/insight/show"
	"rmqsniff/internal/model"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
)

// DuplicateClientID is the rule duplicate-client-id.
var DuplicateClientID = &doctor.Rule{
	ID:       "duplicate-client-id",
	Severity: doctor.Error,
	Breaks:   []audit.Promise{audit.Agrees, audit.Once, audit.Delivers, audit.Finishes, audit.Steady},
	Meaning:  "Two consumers of a group have the same id. Both take the same queues, and others are left to nobody.",
	Fires:    "A broker's list of a group's members holds one id twice.",
	Quiet:    "One client on several brokers, and one that is listed twice for a moment as it reconnects.",
	Advice: "An id is the client's IP address and instanceName, and containers often share both. Give each consumer its own: " +
		"setInstanceName or -Drocketmq.client.name, or no fixed name at all with a client of 4.9 or later. " +
		"A broadcasting consumer in the same process keeps its offsets in a folder named after the id, and loses its place unless that is moved too.",
	Explains: []doctor.Link{
		{Effects: phrase.Backlog, Same: doctor.Group},
		{Effects: []string{"allocation-clash", "lock-wait"}, Same: doctor.Group},
	},
	Watch: watchIdentities,
}

// reconnectTime is how long a broker may take to notice that a client's old connection is gone.
const reconnectTime = 5 * time.Second

type identities struct {
	*doctor.Pass
	cases *doctor.Cases[doctor.Subject, sharedID]
}

// sharedID is the member lists that hold one id more than once.
type sharedID struct {
	doctor.Evidence
	most    int
	hosts   prose.List
	cleared capture.Time // when a list last had the id only once
}

func watchIdentities(p *doctor.Pass) {
	w := &identities{Pass: p}
	w.cases = doctor.NewCases(p, w.report)
	p.OnResponse(w.answered, record.ListMembers)
	p.OnReview(w.review)
}

func (w *identities) answered(step *model.Step) {
	ids := step.Listed
	for len(ids) > 0 {
		repeats := 1
		for repeats < len(ids) && ids[repeats] == ids[0] {
			repeats++
		}
		w.listed(step.Response, ids[0], repeats)
		ids = ids[repeats:]
	}
}

func (w *identities) listed(r *record.Record, id string, repeats int) {
	if repeats > 1 {
		sum := w.cases.Open(doctor.Subject{Group: r.Group, ClientID: record.KeepName(id)})
		sum.Add(w.Mark(r))
		sum.most = max(sum.most, repeats)
		return
	}
	sum := w.cases.Get(doctor.Subject{Group: r.Group, ClientID: id})
	if sum != nil {
		sum.cleared = r.Time
	}
}

// review finds the hosts that use a shared id.
func (w *identities) review() {
	for subject, sum := range w.cases.All() {
		for _, m := range w.MembersOf(subject.Group) {
			stayed := m.Left() == 0 || m.Left() > sum.First.Add(reconnectTime)
			if m.ID == subject.ClientID && stayed {
				sum.hosts.Add(m.Host().String())
			}
		}
	}
}

func (w *identities) report(subject doctor.Subject, sum *sharedID) {
	mayBeReconnect := sum.hosts.Len() < 2 && sum.Span() < reconnectTime
	isOverOrTooEarly := sum.cleared > sum.Last || !w.Certain(sum.First, model.HeartbeatPeriod)
	if mayBeReconnect && isOverOrTooEarly {
		return
	}
	f := w.Report(&sum.Evidence, subject)
	f.Say("%d consumers of group %s share the client id %s, as %d member {list from the broker shows|lists from the broker show}.",
		sum.most, subject.Group, subject.ClientID, sum.Count)
	if !sum.hosts.IsEmpty() {
		f.Say("That id was seen on %s.", sum.hosts)
	}
	f.Say("They read the same queues, and other queues go unread.")
	f.Filter = show.MemberLists(subject.Group)
}
