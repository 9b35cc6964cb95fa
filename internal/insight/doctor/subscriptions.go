package doctor

import (
	"cmp"
	"net/netip"
	"slices"
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/insight/ledger"
	"rmqsniff/internal/insight/recent"
	"rmqsniff/internal/record"
)

var subscriptionMismatch = &Rule{
	ID:       "subscription-mismatch",
	Severity: Error,
	Meaning:  "The members of a group subscribe differently. A broker keeps one subscription a group, so messages are skipped or never read.",
	Fires: "The heartbeats of two members that are active at the same time, for 3 s or more, differ in topics or filters. " +
		"Without those heartbeats, a run of pulls answered \"subscription not exist\" is enough.",
	Quiet: "The order and spacing of tags, subVersion, retry topics, heartbeats that leave out subscriptions, " +
		"and a member that replaces another with a new subscription.",
	Advice: "Give every member of the group the same topics and filters, or give each application a group of its own. " +
		"A new group has no offsets, and skips or repeats what is stored unless they are set before it starts. " +
		"Skipped messages come back only if the group's offsets are moved back, which also repeats those that it has handled since.",
}

// minOverlap lets all members change their subscription at about the same moment.
const minOverlap = 3 * time.Second

type subscriptions struct {
	d     *Doctor
	found *recent.Table[string, mismatch]
}

type mismatch struct {
	evidence
	// earlier and later are the first two members that differed, as they were then.
	earlier, later ledger.Member
}

type memberPair struct{ earlier, later *ledger.Member }

func watchSubscriptions(d *Doctor) {
	w := &subscriptions{d: d, found: newFindings[string, mismatch](d, subscriptionMismatch)}
	d.onReview(w.review)
	d.onReport(w.report)
}

// activeUntil rests on what the member was seen to send, as the capture may have missed its leaving.
func activeUntil(m *ledger.Member) capture.Time {
	if m.Left() == 0 {
		return m.Link.LastRequest
	}
	return min(m.Link.LastRequest, m.Left())
}

func (w *subscriptions) review() {
	for group := range w.d.cluster.Groups() {
		for _, pair := range differingPairs(group.Members) {
			w.differ(pair)
		}
	}
}

func (w *subscriptions) differ(pair memberPair) {
	sum := w.found.Touch(pair.later.Group)
	if sum.count == 0 {
		sum.earlier = *pair.earlier
		sum.later = *pair.later
	}
	sum.cite(pair.earlier.Heartbeat)
	sum.cite(pair.later.Heartbeat)
	sum.count = int64(len(sum.frames))
	sum.last = max(sum.last, min(activeUntil(pair.earlier), activeUntil(pair.later)))
}

// differingPairs returns a pair for each server at which the members differ.
// Groups of one name in two clusters have nothing to do with each other.
func differingPairs(members []*ledger.Member) []memberPair {
	if allAlike(members) {
		return nil
	}
	byServer := map[netip.AddrPort][]*ledger.Member{}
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

func allAlike(members []*ledger.Member) bool {
	var seen recent.Key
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
func differingPair(members []*ledger.Member) memberPair {
	slices.SortStableFunc(members, func(a, b *ledger.Member) int { return cmp.Compare(a.Since, b.Since) })
	var pair memberPair
	var longest, other *ledger.Member
	for _, m := range members {
		for _, earlier := range [...]*ledger.Member{longest, other} {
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
func conflict(earlier, later *ledger.Member) bool {
	sameClient := earlier.ID == later.ID && earlier.Host() == later.Host()
	overlap := min(activeUntil(earlier), activeUntil(later)).Sub(later.Since)
	return earlier.Fingerprint != later.Fingerprint && !sameClient && overlap >= minOverlap
}

func (w *subscriptions) report(out *reporter) {
	sameTopic := func(a, b ledger.Subscription) bool { return a.Topic == b.Topic }
	for group, sum := range w.found.All() {
		a, b := &sum.earlier, &sum.later
		f := out.add(subscriptionMismatch, &sum.evidence, Subject{Group: group})
		f.say("The members of group %s subscribe differently: %s to %s, but %s to %s.",
			group, memberName(a), difference(a, b), memberName(b), difference(b, a))
		if slices.EqualFunc(a.Subscriptions, b.Subscriptions, sameTopic) {
			f.say("The broker applies one filter to all of them, so messages are skipped without any error.")
		} else {
			f.say("Each heartbeat replaces the other's topics, and queues that fall to a member without the topic are never read.")
		}
		f.advise("This lists the members, and the subscriptions that the broker now applies: %s", w.d.clusterOfGroup(group).mqadmin("consumerConnection -g %s", group))
		f.Filter = all("heartbeat", "type in {request oneway}", is("group", group))
	}
}

// difference writes the subscriptions of m that other lacks.
func difference(m, other *ledger.Member) string {
	var own, whole names
	for _, s := range m.Subscriptions {
		otherFiltersIt := slices.ContainsFunc(other.Subscriptions, func(o ledger.Subscription) bool { return o.Topic == s.Topic && o != s })
		text := s.Topic
		if s.Filter != record.EveryTag || otherFiltersIt {
			text += " [" + s.Filter + "]"
		}
		whole.add(text)
		if !slices.Contains(other.Subscriptions, s) {
			own.add(text)
		}
	}
	if len(own.list) == 0 {
		return "only " + whole.String()
	}
	return own.String()
}
