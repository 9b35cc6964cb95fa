package refusals

import (
	"cmp"

	"rmqsniff/internal/filter"
	"rmqsniff/internal/insight/audit"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/insight/doctor/rules/phrase"
	"rmqsniff/internal/insight/show"
	"rmqsniff/internal/record"
)

// UnknownGroup is the rule unknown-group.
var UnknownGroup = &doctor.Rule{
	ID:       "unknown-group",
	Severity: doctor.Error,
	Breaks:   []audit.Promise{audit.Accepts, audit.Delivers},
	Meaning:  "A consumer group was never created on a broker, so its consumers start without an error and receive nothing.",
	Fires: "A consumer is answered SUBSCRIPTION_GROUP_NOT_EXIST. Or, as on 5.x, a broker accepts the group's heartbeat " +
		"and yet twice says that it has no consumer.",
	Quiet: "A member list asked for just before the first heartbeat.",
	Advice: "The broker runs with autoCreateSubscriptionGroup=false. Check the group's spelling and namespace, and that this is the right cluster. " +
		"Then create it, only on the brokers that lack it. Depending on consumeFromWhere, it may skip what is stored there already, or read all of it.",
	Explains: []doctor.Link{
		{Effects: phrase.Backlog, Same: doctor.Group},
		{Effects: []string{"request-failed"}, Variant: NeedsHeartbeat, Same: doctor.Group},
		// A consumer that cannot start is started again and again.
		{Effects: []string{"rebalance-storm"}, Same: doctor.Group | doctor.Client, Covers: 0.5},
	},
	Watch: watchUnknownGroups,
}

// minUnregistered is how often a broker must deny knowing a group whose heartbeat it took.
const minUnregistered = 2

type unknownGroups struct {
	*doctor.Pass
	streaks *Streaks
	cases   *doctor.Cases[string, unknownGroup]
}

type unknownGroup struct {
	Refused
	tookHeartbeats bool
}

func watchUnknownGroups(p *doctor.Pass) {
	w := &unknownGroups{Pass: p, streaks: NewStreaks(p)}
	w.cases = doctor.NewCases(p, w.report)
	p.OnRefusal(w.refused)
}

func (w *unknownGroups) refused(r *record.Record, refusal *record.Refusal) bool {
	group := cmp.Or(r.Group, refusal.Group)
	switch {
	case group == "" || IsOfSystemGroup(r, refusal) || r.Request != nil && !r.Op.IsApplications():
		return false
	case refusal.Reason == record.NoSuchGroup:
		w.cases.Open(group).Take(w.Pass, r)
		return true
	case refusal.Reason != record.NoMembers || !w.heartbeatWasAccepted(r):
		return false
	}
	run := w.streaks.Extend(r)
	if run.Count >= minUnregistered {
		sum := w.cases.Open(group)
		sum.tookHeartbeats = true
		run.MoveTo(&sum.Refused, w.Pass, r)
	}
	return true
}

// heartbeatWasAccepted reports whether the broker had taken the asker as a member before r's request.
func (w *unknownGroups) heartbeatWasAccepted(r *record.Record) bool {
	member := w.Member(r.Group, r.Conn)
	return member != nil && member.Accepted != 0 && member.Accepted < r.Request.Start && member.Left() == 0
}

func (w *unknownGroups) report(group string, sum *unknownGroup) {
	f := sum.Report(w.Pass, doctor.Subject{Group: group}, show.Either(show.Is("group", group), "remark contains "+filter.Quote(group)))
	f.Say("Group %s does not exist on %s, so its consumers on %s receive nothing from there.", group, sum.Servers, sum.Hosts)
	if sum.tookHeartbeats {
		f.Say(`Their heartbeats succeed, yet %d requests got "%s".`, sum.Count, sum.Remark)
		f.Filter = show.Any(f.Filter, show.All("heartbeat", show.Is("group", group)))
	} else {
		f.Say("%d {request|requests} got %s.", sum.Count, sum.Result)
	}
	f.Advise(phrase.UpdateSubGroupOverwrites)
}
