package reading

import (
	"cmp"
	"net/netip"
	"slices"
	"time"

	"rmqsniff/capture"
	"rmqsniff/codec"
	"rmqsniff/internal/insight/audit"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/insight/doctor/rules/phrase"
	"rmqsniff/internal/model"
	"rmqsniff/internal/record"
)

// PollsInTurn is the rule polls-in-turn.
var PollsInTurn = &doctor.Rule{
	ID:       "polls-in-turn",
	Severity: doctor.Warning,
	Breaks:   []audit.Promise{audit.Delivers},
	Meaning:  "A consumer has one long poll open at a time. While that waits on an empty queue or broker, messages lie in the others.",
	Fires:    "Messages come over 10 s late to a group whose polls never overlap, and a poll of another place brings some just after one that was held empty for 5 s or more.",
	Quiet:    "Messages that come in time; messages that wait for an earlier one of their message group.",
	Advice: "The listener is not slow. Keep a poll open for each queue or broker, with a thread for each or with a push consumer. " +
		"Or make the long poll much shorter: that is awaitDuration in a SimpleConsumer.",
	Explains: []doctor.Link{{Effects: phrase.Backlog, Same: doctor.Group | doctor.Topic}},
	Watch:    watchTurns,
}

const longHold = 5 * time.Second

// pollers keeps the polls that a proxy gets apart from those that it makes.
type pollers struct {
	doctor.Subject
	atProxy bool
}

// turns is a group's polls of one topic.
type turns struct {
	// These describe the latest. held is 0 unless it was held for long, and came back empty.
	ended capture.Time
	place pollPlace
	held  time.Duration

	overlap bool
	// missed counts the times that messages lay elsewhere during such a poll.
	missed  int64
	longest time.Duration
}

type pollPlace struct {
	server netip.AddrPort
	queue  int32
}

func watchTurns(p *doctor.Pass) {
	polls := doctor.NewTable[pollers, turns](p, "polling groups", p.Lasting(model.JudgementLife))
	p.OnResponse(func(step *model.Step) {
		if step.Request != nil && !step.Request.Forwarded && !codec.IsSystemTopic(step.Request.Topic) {
			subject := doctor.Subject{Group: step.Request.Group, Topic: step.Request.Topic}
			polls.Touch(pollers{Subject: subject, atProxy: model.IsFromSDK(step.Request)}).take(step)
		}
	}, record.Pull, record.Pop)
	p.OnBroken(nil, func(row *audit.Row) {
		isLate := slices.Contains(row.Faults, audit.DeliveredLate) || slices.Contains(row.Faults, audit.NotDelivered)
		seen := cmp.Or(polls.Get(pollers{Subject: row.Subject, atProxy: true}), polls.Get(pollers{Subject: row.Subject}))
		if !isLate || seen == nil || seen.overlap || seen.missed == 0 {
			return
		}
		f := p.View(row)
		f.Say("It never had more than one poll open. %d {time|times} that poll waited on an empty queue or broker, for up to %s, while messages lay in another.",
			seen.missed, seen.longest)
	})
}

func (t *turns) take(step *model.Step) {
	request, response := step.Request, step.Response
	took, _ := response.Elapsed()
	place := pollPlace{server: request.Conn.Server, queue: request.QueueID}
	wereWaiting := len(step.Moves) > 0 && step.Moves[0].Kind == model.Delivered && step.Moves[0].Delivery.OrderKey == 0 && took < time.Second
	if t.held > 0 && wereWaiting && place != t.place {
		t.missed++
		t.longest = max(t.longest, t.held)
	}
	t.overlap = t.overlap || request.Time < t.ended
	t.ended = response.Time
	t.place = place
	t.held = 0
	if response.Status == record.Empty && took >= longHold {
		t.held = took
	}
}
