package doctor

import (
	"slices"
	"time"

	"rmqsniff/internal/insight/overview"
	"rmqsniff/internal/model"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
)

// minConsumerSpan is the shortest capture in which the rules about consumers can fire.
const minConsumerSpan = model.HeartbeatPeriod + model.ReviewPause

// Section is one of the things that a working RocketMQ does.
type Section prose.Format

// The sections.
const (
	Connections Section = "Connections"
	Answers     Section = "Answers"
	Routes      Section = "Routes"
	Sending     Section = "Sending"
	Producers   Section = "Producers"
	Replication Section = "Replication"
	Members     Section = "Members"
	Reading     Section = "Reading"
	Retries     Section = "Retries"
)

// CheckState is what came of checking a Section.
type CheckState uint8

// The states.
const (
	Held       CheckState = iota
	Broken                // a finding says how, or names the cause
	NotVisible            // the capture lacks the traffic that would show it
)

// Check is what the capture shows of a Section.
type Check struct {
	Section Section
	State   CheckState
	// Summary says what held, or why it is not visible and where to capture instead. It is empty if State is Broken.
	Summary string
}

// tally counts the traffic on which the checks rest.
type tally struct {
	answers         int64 // to requests that are not polls
	slowest         time.Duration
	stored, refused int64 // sends
	withBornTime    int64 // sends
	routes          int64
	notFound        prose.List // the topics that a look-up did not find
	deliveries      int64
}

func (t *tally) count(step *model.Step) {
	if step.Birth.Clock != nil && !step.Birth.InWholeSeconds {
		t.withBornTime++
	}
	r := step.Response
	if r == nil || r.Request == nil || r.FromClient {
		return
	}
	if !model.IsPoll(r) {
		took, _ := r.Elapsed()
		t.answers++
		t.slowest = max(t.slowest, took)
	}
	action := r.Op.Action
	switch {
	case action == record.QueryRoute:
		t.routes++
		if r.Status == record.Error {
			t.notFound.Add(r.Topic)
		}
	case r.Relayed, r.AsksToRepeat(), r.IsHousekeeping():
	case action == record.Send && r.Status == record.Error:
		t.refused++
	case action == record.Send:
		t.stored++
	case r.IsDelivery():
		t.deliveries++
	}
}

// checks judges each section by the findings of its rules, or else by the traffic.
func (d *Doctor) checks(drafts []*Draft, seen *overview.Overview) []Check {
	checks := []Check{
		checkConnections(seen),
		d.tally.checkAnswers(),
		d.tally.checkRoutes(),
		d.tally.checkSending(),
		d.tally.checkProducers(),
		checkReplication(seen),
		checkMembers(seen),
		checkReading(seen, d.model.Run.Now.Sub(d.model.Run.First)),
		d.tally.checkRetries(),
	}
	for i, check := range checks {
		breaks := func(f *Draft) bool { return f.rule.Breaks == check.Section && f.Severity > Info }
		if slices.ContainsFunc(drafts, breaks) {
			checks[i] = Check{Section: check.Section, State: Broken}
		}
	}
	return checks
}

func (s Section) held(format prose.Format, args ...any) Check {
	return Check{Section: s, State: Held, Summary: prose.Sprintf(format, args...)}
}

func (s Section) notVisible(why prose.Format) Check {
	return Check{Section: s, State: NotVisible, Summary: why.String()}
}

func count[T any](list []T, counts func(T) bool) int {
	n := 0
	for _, item := range list {
		if counts(item) {
			n++
		}
	}
	return n
}

func checkConnections(seen *overview.Overview) Check {
	answering := count(seen.Servers, func(s overview.Server) bool { return s.Answered })
	if answering == 0 {
		return Connections.notVisible("No server's answer is in the capture. Capture both directions.")
	}
	return Connections.held("%d {server|servers} answered. No connection was dropped with a request open, and no request waited long for lost packets.", answering)
}

func (t *tally) checkAnswers() Check {
	if t.answers == 0 {
		return Answers.notVisible("No request with its answer is in the capture, apart from polls.")
	}
	return Answers.held("%d {request|requests} got an answer, the slowest after %s.", t.answers, t.slowest)
}

func (t *tally) checkRoutes() Check {
	switch {
	case t.routes == 0:
		return Routes.notVisible("No look-up of a route passes here. Capture on a client's host, or on a name server.")
	case !t.notFound.IsEmpty():
		return Routes.held("%d {look-up|look-ups}. Some did not find {>topic|topics} %s, but no client kept asking in vain.", t.routes, t.notFound)
	}
	return Routes.held("%d {look-up|look-ups}. No client was left without a route.", t.routes)
}

func (t *tally) checkSending() Check {
	switch {
	case t.refused > 0: // a rule of another section tells why
		return Check{Section: Sending, State: Broken}
	case t.stored == 0:
		return Sending.notVisible("No send with its answer is in the capture. Capture on a broker, or on a producer's host.")
	}
	return Sending.held("%d {send was|sends were} stored. None was refused, or stored twice.", t.stored)
}

func (t *tally) checkProducers() Check {
	const enough = 10
	if t.withBornTime < enough {
		return Producers.notVisible("There are too few sends to judge waits inside producers, or their clocks.")
	}
	return Producers.held("%d {send|sends}. No producer kept holding messages back.", t.withBornTime)
}

func checkReplication(seen *overview.Overview) Check {
	if len(seen.Replicas) == 0 {
		return Replication.notVisible("No replication link is in the capture. If there are slaves, capture on the master, with port 10912.")
	}
	return Replication.held("%d {link|links}. No send waited long for a slave.", len(seen.Replicas))
}

func checkMembers(seen *overview.Overview) Check {
	heard := count(seen.Groups, func(g overview.Group) bool { return g.Subscribed })
	if heard == 0 {
		return Members.notVisible("No consumer's heartbeat with its subscriptions is in the capture. Capture on a broker for a minute or more.")
	}
	return Members.held("%d {group|groups}. The members that were seen agree on their subscriptions.", heard)
}

func checkReading(seen *overview.Overview, span time.Duration) Check {
	followed := count(seen.Groups, func(g overview.Group) bool { return g.Lag.Known })
	partly := count(seen.Groups, func(g overview.Group) bool { return g.Lag.Known && !g.Whole })
	switch {
	case followed == 0:
		return Reading.notVisible("No group's offsets are in the capture. Pop and broadcasting consumers send none. For the others, capture on a broker.")
	case span < minConsumerSpan:
		return Reading.notVisible("Stuck and unread queues and rising lag take over 30 s to show. Capture a minute or more.")
	case partly > 0:
		return Reading.held("%d {group|groups}. No queue that was seen is stuck, and no lag kept rising. Members outside the capture "+
			"may read other queues of %d {group|groups}; a capture on the broker would show whether all are read.", followed, partly)
	}
	return Reading.held("%d {group|groups}. No queue was stuck or left unread, and no lag kept rising.", followed)
}

func (t *tally) checkRetries() Check {
	if t.deliveries == 0 {
		return Retries.notVisible("No delivery is in the capture. Capture on a broker, or on a consumer's host.")
	}
	return Retries.held("%d {poll|polls} brought messages. None kept failing, or went to a dead-letter topic.", t.deliveries)
}
