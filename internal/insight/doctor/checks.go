package doctor

import (
	"fmt"
	"slices"
	"time"

	"rmqsniff/internal/insight/ledger"
	"rmqsniff/internal/textfmt"
)

// minConsumerSpan is the shortest capture in which the rules about consumers can fire.
const minConsumerSpan = heartbeatPeriod + reviewPause

// CheckState is what came of checking a promise.
type CheckState uint8

// The states.
const (
	Held       CheckState = iota
	Broken                // a finding says how, or names the cause
	NotVisible            // the capture lacks the traffic that would show it
)

// Check is one of the things that a working RocketMQ does, and what the capture shows of it.
type Check struct {
	Section string // such as "Sending"
	State   CheckState
	// Summary says what held, or why it is not visible and where to capture instead. It is empty if State is Broken.
	Summary string
}

// promise is a Check before it is judged. It is broken if one of its rules has a warning or an error.
type promise struct {
	section string
	rules   []*Rule
	// judge says what the capture shows, for the case that none has.
	judge func(*examined) (CheckState, string)
}

// examined is what the promises are judged by.
type examined struct {
	*Doctor
	overview *ledger.Overview
	span     time.Duration
}

var (
	memberRules = []*Rule{subscriptionMismatch, duplicateClientID, allocationClash, memberSilent, rebalanceStorm, unknownGroup, lockWait}
	retryRules  = []*Rule{retryLoop, deadLetter, popRedelivery}
)

func promises() []promise {
	readingRules := slices.DeleteFunc(slices.Clone(consumerRules), func(rule *Rule) bool {
		return slices.Contains(memberRules, rule) || slices.Contains(retryRules, rule)
	})
	return []promise{
		{
			section: "Connections",
			rules: []*Rule{
				networkLoss, slowReader, brokerUnreachable, vipPortBlocked, nameServerDown,
				connectionDropped, deliveryRefused, wrongProtocol, tlsMismatch, connectionChurn,
			},
			judge: (*examined).connections,
		},
		{section: "Answers", rules: []*Rule{slowResponse, slowdown, accessDenied, unsupportedRequest, requestFailed}, judge: (*examined).answers},
		{section: "Routes", rules: []*Rule{noRoute, nameServerSplit, brokerNameClash}, judge: (*examined).routes},
		{
			section: "Sending",
			rules:   []*Rule{brokerBusy, storeNotWritable, weakDurability, messageRejected, duplicateSend, transactionUnresolved},
			judge:   (*examined).sending,
		},
		{section: "Producers", rules: []*Rule{clientWait, clockSkew}, judge: (*examined).producers},
		{section: "Replication", rules: []*Rule{replicationWait}, judge: (*examined).replication},
		{section: "Members", rules: memberRules, judge: (*examined).members},
		{section: "Reading", rules: readingRules, judge: (*examined).reading},
		{section: "Retries", rules: retryRules, judge: (*examined).retries},
	}
}

// checks judges the promises. A symptom breaks its promise also where its cause is reported in its place.
func (d *Doctor) checks(drafts []*draft, overview *ledger.Overview) []Check {
	fired := map[string]bool{}
	for _, f := range drafts {
		fired[f.Rule] = fired[f.Rule] || f.Severity > Info
	}
	seen := &examined{Doctor: d, overview: overview, span: d.run.Now.Sub(d.run.First)}
	var checks []Check
	for _, p := range promises() {
		check := Check{Section: p.section, State: Broken}
		if !slices.ContainsFunc(p.rules, func(rule *Rule) bool { return fired[rule.ID] }) {
			check.State, check.Summary = p.judge(seen)
		}
		checks = append(checks, check)
	}
	return checks
}

func held(format string, args ...any) (CheckState, string) { return Held, fmt.Sprintf(format, args...) }

func notVisible(format string, args ...any) (CheckState, string) {
	return NotVisible, fmt.Sprintf(format, args...)
}

func (e *examined) connections() (CheckState, string) {
	answering := 0
	for _, server := range e.overview.Servers {
		if server.Answered {
			answering++
		}
	}
	if answering == 0 {
		return notVisible("No server's answer is in the capture. Capture both directions.")
	}
	return held("%s answered. No connection was dropped with a request open, and no request waited long for lost packets.", textfmt.Count(answering, "server"))
}

func (e *examined) answers() (CheckState, string) {
	if e.tally.answers == 0 {
		return notVisible("No request with its answer is in the capture, apart from polls.")
	}
	return held("%s got an answer, the slowest after %s.", textfmt.Count(e.tally.answers, "request"), textfmt.Duration(e.tally.slowest))
}

func (e *examined) routes() (CheckState, string) {
	if e.tally.routes == 0 {
		return notVisible("No look-up of a route passes here. Capture on a client's host, or on a name server.")
	}
	if !e.tally.notFound.isEmpty() {
		return held("%s. Some did not find %s, but no client kept asking in vain.", textfmt.Count(e.tally.routes, "look-up"), e.tally.notFound.of("topic"))
	}
	return held("%s. No client was left without a route.", textfmt.Count(e.tally.routes, "look-up"))
}

func (e *examined) sending() (CheckState, string) {
	switch {
	case e.tally.refused > 0: // another rule tells why
		return Broken, ""
	case e.tally.stored == 0:
		return notVisible("No send with its answer is in the capture. Capture on a broker, or on a producer's host.")
	}
	return held("%s stored. None was refused, or stored twice.", textfmt.Count(e.tally.stored, "send")+plural(e.tally.stored, " was", " were"))
}

func (e *examined) producers() (CheckState, string) {
	if e.tally.withBornTime < minLateSends {
		return notVisible("There are too few sends to judge waits inside producers, or their clocks.")
	}
	return held("%s. No producer kept holding messages back.", textfmt.Count(e.tally.withBornTime, "send"))
}

func (e *examined) replication() (CheckState, string) {
	links := e.replicas.links.Len()
	if links == 0 {
		return notVisible("No replication link is in the capture. If there are slaves, capture on the master, with port 10912.")
	}
	return held("%s. No send waited long for a slave.", textfmt.Count(links, "link"))
}

func (e *examined) countGroups(counts func(*ledger.Group) bool) int {
	n := 0
	for i := range e.overview.Groups {
		if counts(&e.overview.Groups[i]) {
			n++
		}
	}
	return n
}

func (e *examined) members() (CheckState, string) {
	heard := e.countGroups(func(g *ledger.Group) bool { return g.Subscribed })
	if heard == 0 {
		return notVisible("No consumer's heartbeat with its subscriptions is in the capture. Capture on a broker for a minute or more.")
	}
	return held("%s. The members that were seen agree on their subscriptions.", textfmt.Count(heard, "group"))
}

func (e *examined) reading() (CheckState, string) {
	followed := e.countGroups(func(g *ledger.Group) bool { return g.Lag.Known })
	switch {
	case followed == 0:
		return notVisible("No group's offsets are in the capture. Pop and broadcasting consumers send none. For the others, capture on a broker.")
	case e.span < minConsumerSpan:
		return notVisible("Stuck and unread queues and rising lag take over 30 s to show. Capture a minute or more.")
	}
	whole := e.countGroups(func(g *ledger.Group) bool { return g.Lag.Known && g.Whole })
	if whole < followed {
		return held("%s. No queue that was seen is stuck, and no lag kept rising. Members outside the capture may read other queues of %s; "+
			"a capture on the broker would show whether all are read.", textfmt.Count(followed, "group"), textfmt.Count(followed-whole, "group"))
	}
	return held("%s. No queue was stuck or left unread, and no lag kept rising.", textfmt.Count(followed, "group"))
}

func (e *examined) retries() (CheckState, string) {
	if e.tally.deliveries == 0 {
		return notVisible("No delivery is in the capture. Capture on a broker, or on a consumer's host.")
	}
	return held("%s brought messages. None kept failing, or went to a dead-letter topic.", textfmt.Count(e.tally.deliveries, "poll"))
}
