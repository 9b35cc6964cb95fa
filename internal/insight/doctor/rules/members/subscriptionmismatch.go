// Package members has the rules about the members of a consumer group, and how they share its queues.
package members

import (
	"cmp"
	"net/netip"
	"slices"
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/bounded"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/insight/doctor/rules/phrase"
	"rmqsniff/internal/insight/doctor/rules/refusals"
	"rmqsniff/internal/insight/doctor/show"
	"rmqsniff/internal/model"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
)

// SubscriptionMismatch is the rule subscription-mismatch.
var SubscriptionMismatch = &doctor.Rule{
	ID:       "subscription-mismatch",
	Severity: doctor.Error,
	Breaks:   doctor.Members,
	Meaning:  "The members of a group subscribe differently. A broker keeps one subscription a group, so messages are skipped or never read.",
	Fires: "The heartbeats of two members that are active at the same time, for 3 s or more, differ in topics or filters. " +
		"Without those heartbeats, a run of pulls answered \"subscription not exist\" is enough.",
	Quiet: "The order and spacing of tags, subVersion, retry topics, heartbeats that leave out subscriptions, " +
		"and a member that replaces another with a new subscription.",
	Advice: "Give every member of the group the same topics and filters, or give each application a group of its own. " +
		"A new group has no offsets, and skips or repeats what is stored unless they are set before it starts. " +
		"Skipped messages come back only if the group's offsets are moved back, which also repeats those that it has handled since.",
	Requires: model.Topology,
	Explains: []doctor.Link{
		{Effects: []string{"subscription-mismatch"}, Variant: inferred, Same: doctor.Group},
		{Effects: phrase.Backlog, Same: doctor.Group},
		{Effects: []string{"filter-matches-nothing"}, Same: doctor.Group},
		{Effects: []string{"request-failed"}, Variant: refusals.NeedsHeartbeat, Same: doctor.Group},
	},
	Watch: watchSubscriptions,
}

// inferred is the variant of a finding from its effects, for when the heartbeats that would prove it were not captured.
const inferred doctor.Variant = "inferred"

// minOverlap lets all members change their subscription at about the same moment.
const minOverlap = 3 * time.Second

type subscriptions struct {
	*doctor.Pass
	cases   *doctor.Cases[string, mismatch]
	streaks *refusals.Streaks
	erased  *doctor.Cases[string, refusals.Refused]
}

type mismatch struct {
	doctor.Evidence
	// earlier and later are the first two members that differed, as they were then.
	earlier, later model.Member
}

type memberPair struct{ earlier, later *model.Member }

func watchSubscriptions(p *doctor.Pass) {
	w := &subscriptions{Pass: p, streaks: refusals.NewStreaks(p)}
	w.cases = doctor.NewCases(p, w.report)
	w.erased = doctor.NewCases(p, w.reportErased)
	p.OnReview(w.review)
	p.OnRefusal(w.refused)
}

func (w *subscriptions) refused(r *record.Record, refusal *record.Refusal) bool {
	if refusal.Reason != record.NotSubscribed || r.Group == "" || refusals.IsOfSystemGroup(r, refusal) {
		return false
	}
	run := w.streaks.Extend(r)
	if run.Outlasts(refusal.Reason) {
		run.MoveTo(w.erased.Open(r.Group), w.Pass, r)
	}
	return true
}

// activeUntil rests on what the member was seen to send, as the capture may have missed its leaving.
func activeUntil(m *model.Member) capture.Time {
	if m.Left() == 0 {
		return m.Link.LastRequest
	}
	return min(m.Link.LastRequest, m.Left())
}

func (w *subscriptions) review() {
	for group := range w.Groups() {
		for _, pair := range differingPairs(group.Members) {
			sum := w.cases.Open(group.Name)
			if sum.Count == 0 {
				sum.earlier = *pair.earlier
				sum.later = *pair.later
			}
			sum.Cite(pair.earlier.Heartbeat)
			sum.Cite(pair.later.Heartbeat)
			sum.Count = int64(len(sum.Frames()))
			sum.Last = max(sum.Last, min(activeUntil(pair.earlier), activeUntil(pair.later)))
		}
	}
}

// differingPairs returns a pair for each server at which the members differ.
// Groups of one name in two clusters have nothing to do with each other.
func differingPairs(members []*model.Member) []memberPair {
	if allAlike(members) {
		return nil
	}
	byServer := map[netip.AddrPort][]*model.Member{}
	for _, m := range members {
		if m.Fingerprint != 0 {
			byServer[m.Link.Conn.Server] = append(byServer[m.Link.Conn.Server], m)
		}
	}
	var pairs []memberPair
	for _, atServer := range byServer {
		pair := differingPair(atServer)
		if pair.later != nil {
			pairs = append(pairs, pair)
		}
	}
	slices.SortFunc(pairs, func(a, b memberPair) int { return cmp.Compare(a.later.Heartbeat.Frame, b.later.Heartbeat.Frame) })
	return pairs
}

func allAlike(members []*model.Member) bool {
	var seen bounded.Key
	for _, m := range members {
		if seen != 0 && m.Fingerprint != 0 && m.Fingerprint != seen {
			return false
		}
		seen = cmp.Or(seen, m.Fingerprint)
	}
	return true
}

// differingPair sweeps through the members in the order of their coming. Each is compared
// with the earlier one that stayed longest, and the longest of those that differ from that.
func differingPair(members []*model.Member) memberPair {
	slices.SortStableFunc(members, func(a, b *model.Member) int { return cmp.Compare(a.Since, b.Since) })
	var pair memberPair
	var longest, other *model.Member
	for _, m := range members {
		for _, earlier := range [...]*model.Member{longest, other} {
			if earlier != nil && conflict(earlier, m) {
				pair = memberPair{earlier: earlier, later: m}
			}
		}
		switch {
		case longest == nil:
			longest = m
		case activeUntil(m) > activeUntil(longest):
			if longest.Fingerprint != m.Fingerprint {
				other = longest
			}
			longest = m
		case m.Fingerprint != longest.Fingerprint && (other == nil || activeUntil(m) > activeUntil(other)):
			other = m
		}
	}
	return pair
}

// conflict reports whether two clients were active at the same time with different subscriptions.
func conflict(earlier, later *model.Member) bool {
	sameClient := earlier.ID == later.ID && earlier.Host() == later.Host()
	overlap := min(activeUntil(earlier), activeUntil(later)).Sub(later.Since)
	return earlier.Fingerprint != later.Fingerprint && !sameClient && overlap >= minOverlap
}

func (w *subscriptions) report(group string, sum *mismatch) {
	a, b := &sum.earlier, &sum.later
	f := w.Report(&sum.Evidence, doctor.Subject{Group: group})
	f.Server = b.Link.Conn.Server
	f.Say("The members of group %s subscribe differently: %s to %s, but %s to %s.",
		group, phrase.Member(a), difference(a, b), phrase.Member(b), difference(b, a))
	sameTopic := func(a, b model.Subscription) bool { return a.Topic == b.Topic }
	if slices.EqualFunc(a.Subscriptions, b.Subscriptions, sameTopic) {
		f.Say("The broker applies one filter to all of them, so messages are skipped without any error.")
	} else {
		f.Say("Each heartbeat replaces the other's topics, and queues that fall to a member without the topic are never read.")
	}
	f.Offer("This lists the members, and the subscriptions that the broker now applies:", "consumerConnection -g %s", group)
	f.Filter = show.All("heartbeat", "type in {request oneway}", show.Is("group", group))
}

// difference writes the subscriptions of m that other lacks.
func difference(m, other *model.Member) string {
	var own, whole prose.List
	for _, s := range m.Subscriptions {
		otherFiltersIt := slices.ContainsFunc(other.Subscriptions, func(o model.Subscription) bool { return o.Topic == s.Topic && o != s })
		text := s.Topic
		if s.Filter != record.EveryTag || otherFiltersIt {
			text += " [" + s.Filter + "]"
		}
		whole.Add(text)
		if !slices.Contains(other.Subscriptions, s) {
			own.Add(text)
		}
	}
	if own.IsEmpty() {
		return prose.Sprintf("only %s", whole)
	}
	return own.String()
}

func (w *subscriptions) reportErased(group string, sum *refusals.Refused) {
	f := sum.Report(w.Pass, doctor.Subject{Group: group}, show.Is("group", group))
	f.Distinguish(inferred)
	f.Variant = inferred
	f.Say(`The members of group %s appear to subscribe to different topics: %d pulls of %s by %s got "%s", `+
		"as happens when another member's heartbeat has erased the subscription.", group, sum.Count, sum.Topics, sum.Hosts, sum.Remark)
}
