package doctor

import (
	"cmp"
	"fmt"
	"strings"

	"rmqsniff/internal/record"
	"rmqsniff/internal/textfmt"
)

var requestFailed = &Rule{
	ID:       "request-failed",
	Severity: Error,
	Meaning:  "A server refuses requests for a reason that no other rule covers.",
	Fires:    "Any other error answer. There is a finding for each request, code and remark, and whichever topic, group or server the remark names.",
	Quiet: "Codes that only say \"nothing there\"; \"not found\" in answer to an operator; and a pull or member list that overtakes a " +
		"heartbeat, unless it is refused three times in a row over 2 s. A pull that only the next heartbeat can put right must fail for over 30 s.",
	Advice: "The remark is the server's own explanation, and its log has more at the same time. rmqsniff codes describes the code.",
}

var unknownGroup = &Rule{
	ID:       "unknown-group",
	Severity: Error,
	Meaning:  "A consumer group was never created on a broker, so its consumers start without an error and receive nothing.",
	Fires: "A consumer is answered SUBSCRIPTION_GROUP_NOT_EXIST. Or, as on 5.x, a broker accepts the group's heartbeat " +
		"and yet twice says that it has no consumer.",
	Quiet: "A member list asked for just before the first heartbeat.",
	Advice: "The broker runs with autoCreateSubscriptionGroup=false. Check the group's spelling and namespace, and that this is the right cluster. " +
		"Then create it, only on the brokers that lack it. Depending on consumeFromWhere, it may skip what is stored there already, or read all of it.",
}

func (w *failures) report(out *reporter) {
	for key, sum := range w.failed.All() {
		if sum.reason == record.NotSubscribed {
			reportErasedSubscription(out, key.Subject, sum)
		} else {
			w.reportFailure(out, key, sum)
		}
	}
	for group, sum := range w.unknown.All() {
		w.reportUnknownGroup(out, group, sum)
	}
}

func (w *failures) reportUnknownGroup(out *reporter, group string, sum *failure) {
	f := out.add(unknownGroup, &sum.evidence, Subject{Group: group})
	f.say("Group %s does not exist on %s, so its consumers on %s receive nothing from there.", group, sum.servers, sum.hosts)
	if sum.reason == record.NoMembers {
		f.say("Their heartbeats succeed, yet %s for the member list got \"%s\".", textfmt.Count(sum.count, "request"), sum.remark)
	} else {
		f.say("%s got %s.", textfmt.Count(sum.count, "request"), sum.result)
	}
	f.hosts = sum.hosts
	f.Filter = all(sum.codes.filter(), either(is("group", group), contains("remark", group)))
	if sum.reason == record.NoMembers { // so that saved evidence shows the heartbeats too
		f.Filter += " || " + all("heartbeat", is("group", group))
	}
	f.advise("%s", updateSubGroupOverwrites)
}

// reportErasedSubscription infers a mismatch of topics from its effect, for when the heartbeats that would prove it were not captured.
func reportErasedSubscription(out *reporter, subject Subject, sum *failure) {
	f := out.add(subscriptionMismatch, &sum.evidence, subject)
	f.say("The members of group %s appear to subscribe to different topics: %s of %s by %s got \"%s\", as happens when another "+
		"member's heartbeat has erased the subscription.", subject.Group, textfmt.Count(sum.count, "pull"), sum.topics, sum.hosts, sum.remark)
	f.inferred = true
	f.Filter = all(is("group", subject.Group), sum.codes.filter())
	f.explainedBy = func(cause *draft) bool {
		return cause.isA(subscriptionMismatch) && cause.Subject == subject && !cause.inferred
	}
}

func (w *failures) reportFailure(out *reporter, key failureKey, sum *failure) {
	requests := textfmt.Count(sum.count, strings.TrimSpace(sum.request+" request"))
	if !sum.groups.isEmpty() {
		requests += " of " + sum.groups.of("group")
	}
	if !sum.topics.isEmpty() {
		requests += " for " + sum.topics.of("topic")
	}
	f := out.add(requestFailed, &sum.evidence, key.Subject)
	f.say("%s refused %s from %s with code %d (%s)%s.",
		capital(sum.servers.String()), requests, sum.hosts, key.code, cmp.Or(sum.result, "unknown"), quotation(sum.remark))
	if sum.span() >= minStreakTime {
		f.say("That went on for %s.", textfmt.Duration(sum.span()))
	}
	w.adviseOn(f, sum)

	about := at("server", sum.server)
	if key.Group != "" {
		about = is("group", key.Group)
	} else if key.Topic != "" {
		about = is("topic", key.Topic)
	}
	f.Key = fmt.Sprint(requestFailed.ID, key)
	f.variant = fmt.Sprint(key.request, key.code, sum.reason)
	f.Filter = all(about, sum.codes.filter())
	f.server = sum.server
	f.hosts = sum.hosts
	f.explainedBy = func(cause *draft) bool { return explainsFailure(cause, key, sum) }
}

func explainsFailure(cause *draft, key failureKey, sum *failure) bool {
	if sum.request == "" { // the same refusal is told better where its request was seen
		sameRefusal := cause.server == sum.server && strings.Contains(cause.Summary, sum.remark)
		return cause.isA(requestFailed) && cause.Subject.Address == "" && sameRefusal
	}
	if cause.isA(brokerNameClash) && cause.brokers.has(sum.server.String()) && sum.reason.IsNotFound() {
		return true
	}
	if !needsHeartbeat(sum.reason) && sum.action != record.ListMembers {
		return false
	}
	groupAtFault := cause.isA(subscriptionMismatch, unknownGroup, deliveryRefused) && cause.Subject.Group == key.Group
	heartbeatDenied := cause.isA(accessDenied) && sum.hosts.has(cause.Subject.Address)
	return groupAtFault || heartbeatDenied
}
