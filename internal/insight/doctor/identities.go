package doctor

import (
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/insight/ledger"
	"rmqsniff/internal/insight/recent"
	"rmqsniff/internal/record"
	"rmqsniff/internal/textfmt"
)

var duplicateClientID = &Rule{
	ID:       "duplicate-client-id",
	Severity: Error,
	Meaning:  "Two consumers of a group have the same id. Both take the same queues, and others are left to nobody.",
	Fires:    "A broker's list of a group's members holds one id twice.",
	Quiet:    "One client on several brokers, and one that is listed twice for a moment as it reconnects.",
	Advice: "An id is the client's IP address and instanceName, and containers often share both. Give each consumer its own: " +
		"setInstanceName or -Drocketmq.client.name, or no fixed name at all with a client of 4.9 or later. " +
		"A broadcasting consumer in the same process keeps its offsets in a folder named after the id, and loses its place unless that is moved too.",
}

// reconnectTime is how long a broker may take to notice that a client's old connection is gone.
const reconnectTime = 5 * time.Second

type identities struct {
	d     *Doctor
	found *recent.Table[Subject, sharedID]
}

// sharedID is the member lists that hold one id more than once.
type sharedID struct {
	evidence
	most    int
	hosts   names
	cleared capture.Time // when a list last had the id only once
}

func watchIdentities(d *Doctor) {
	w := &identities{d: d, found: newFindings[Subject, sharedID](d, duplicateClientID)}
	d.onChange(w.changed, record.ListMembers)
	d.onReview(w.review)
	d.onReport(w.report)
}

func (w *identities) changed(r *record.Record, change *ledger.Change) {
	ids := change.Listed
	for len(ids) > 0 {
		repeats := 1
		for repeats < len(ids) && ids[repeats] == ids[0] {
			repeats++
		}
		w.listed(r, ids[0], repeats)
		ids = ids[repeats:]
	}
}

func (w *identities) listed(r *record.Record, id string, repeats int) {
	if repeats > 1 {
		sum := w.found.Touch(Subject{Group: r.Group, ClientID: record.KeepName(id)})
		sum.add(w.d.mark(r))
		sum.most = max(sum.most, repeats)
		return
	}
	sum := w.found.Get(Subject{Group: r.Group, ClientID: id})
	if sum != nil {
		sum.cleared = r.Time
	}
}

// review finds the hosts that use a shared id.
func (w *identities) review() {
	for subject, sum := range w.found.All() {
		group := w.d.cluster.Group(subject.Group)
		if group == nil {
			continue
		}
		for _, m := range group.Members {
			stayed := m.Left() == 0 || m.Left() > sum.first.Add(reconnectTime)
			if m.ID == subject.ClientID && stayed {
				sum.hosts.add(m.Host().String())
			}
		}
	}
}

func (w *identities) report(out *reporter) {
	for subject, sum := range w.found.All() {
		mayBeReconnect := len(sum.hosts.list) < 2 && sum.span() < reconnectTime
		isOverOrTooEarly := sum.cleared > sum.last || !w.d.certain(sum.first, overdue)
		if mayBeReconnect && isOverOrTooEarly {
			continue
		}
		f := out.add(duplicateClientID, &sum.evidence, subject)
		f.say("%d consumers of group %s share the client id %s%s, as %s from the broker %s.",
			sum.most, subject.Group, subject.ClientID, sum.hosts.after(", seen on "),
			textfmt.Count(sum.count, "member list"), plural(sum.count, "shows", "show"))
		f.say("They read the same queues, and other queues go unread.")
		f.Filter = memberListFilter(subject.Group)
	}
}

func memberListFilter(group string) string {
	return all("action == list_members", "type == response", is("group", group))
}
