// Package audit accounts for every message, and measures what RocketMQ promises.
//
// It knows no cause, and imports no rule. Each promise has a file, which declares its faults and counts its
// good cases, its bad ones, and those that cannot be seen. A row is one promise for one subject.
package audit

import (
	"maps"
	"math/rand/v2"
	"net/netip"
	"slices"
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/bounded"
	"rmqsniff/internal/insight/events"
	"rmqsniff/internal/model"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
)

// recentEvents is how many are kept, to find what changed before a fault and to show.
const recentEvents = 1000

// Audit is a model.Reader. What its methods return is a copy, and may be handed to another goroutine.
type Audit struct {
	model *model.Model
	slow  time.Duration
	shelf *bounded.Shelf

	byName    *bounded.Table[names, account]
	byAddress *bounded.Table[netip.AddrPort, account]
	// troubled has the accounts with tallies, and past the rows of the episodes that have ended.
	troubled *bounded.Table[*account, struct{}]
	past     *bounded.Table[int64, Row]
	episodes int64

	goodSamples [promiseCount]reservoir
	random      *rand.Rand
	events      []events.Event
	eventCounts map[events.Kind]int64

	books
	answering
	accepting
	storing
	transacting
	broadcasting
	repeating
	ordering
	finishing
	agreeing
	steadiness
}

// New returns an Audit that reads a model. slow is how long a wait must be to count as slow.
func New(m *model.Model, slow time.Duration) *Audit {
	shelf := m.NewShelf(bounded.Rules, "some promises were not measured for everybody")
	life := m.Lasting(model.Life)
	a := &Audit{
		model:       m,
		slow:        slow,
		shelf:       shelf,
		byName:      bounded.NewTable[names, account](shelf, "accounts of topics and groups", life),
		byAddress:   bounded.NewTable[netip.AddrPort, account](shelf, "accounts of servers and hosts", life),
		troubled:    bounded.NewTable[*account, struct{}](shelf, "broken promises", bounded.Forever),
		past:        bounded.NewTable[int64, Row](shelf, "broken promises that have ended", m.Lasting(model.JudgementLife)),
		random:      rand.New(rand.NewPCG(1, 1)), // so that a file always gives the same result
		eventCounts: map[events.Kind]int64{},
	}
	isTroubled := func(of *account) bool { return len(of.tallies) > 0 }
	a.byName.Needed = isTroubled
	a.byAddress.Needed = isTroubled
	a.troubled.Cheap = func(*struct{}) bool { return false }
	a.openBooks()
	a.watchAnswers()
	a.watchRefusals()
	a.watchStores()
	a.watchTransactions()
	a.watchBroadcasts()
	a.watchRepeats()
	a.watchOrder()
	a.watchFinishing()
	a.watchAgreement()
	a.watchSteadiness()

	events.New(m).Listen(a.changed)
	m.Add(a, model.Messages)
	m.OnEnded(a.connectionEnded)
	m.OnReview(a.reviewTallies)
	return a
}

func newTable[K comparable, V any](a *Audit, what prose.Format, life time.Duration) *bounded.Table[K, V] {
	return bounded.NewTable[K, V](a.shelf, what, life)
}

// Step implements model.Reader.
func (a *Audit) Step(step *model.Step) {
	r := step.Record
	switch {
	case r == nil:
		a.gaveUp(step)
	case r.Type.IsFailedConnect():
		a.failedToConnect(r)
	case !r.IsFrame() || r.IsHousekeeping():
		return
	case r.IsRequest():
		a.asked(step)
	case step.Request != nil && !r.FromClient:
		a.answered(step)
	}
	if step.Opened {
		a.good(a.at(r.Conn.Server), Connects, r)
	}
	for i := range step.Moves {
		a.moved(step, &step.Moves[i])
	}
}

func (a *Audit) asked(step *model.Step) {
	if step.Birth.Clock != nil {
		a.leftProducer(step)
	}
	r := step.Record
	if r.Op.Action == record.Pull && step.Position.Exists() {
		a.compareNamespaces(step)
		a.checkResumption(step)
	}
	if r.Op.Action != record.Send || r.Topic == "" {
		return
	}
	a.topicOf(r.Topic).topicBook.sentAt = r.Time
	if r.Conn.Frames <= fewFrames {
		a.sentAtOnce(r)
	}
}

func (a *Audit) answered(step *model.Step) {
	r := step.Response
	a.timeAnswer(step)
	if r.Relayed {
		return
	}
	a.judgeAnswer(r)
	switch r.Op.Action {
	case record.QueryRoute:
		a.compareRoute(r)
	case record.ListMembers:
		a.compareIDs(step)
	case record.Pull:
		a.passedOver(step)
		a.movedOn(step)
	case record.QueryOffset:
		a.offsetGiven(step)
	}
}

func (a *Audit) moved(step *model.Step, move *model.Move) {
	if move.Delivery != nil {
		a.book(step, move)
	}
	if move.Repeat {
		return
	}
	switch move.Kind {
	case model.Stored:
		a.enter(move)
		a.stored(move)
	case model.NotStored, model.Unconfirmed:
		a.notStored(move)
	case model.StoredAgain:
		a.storedAgain(move)
	case model.Checked, model.Undecided, model.Committed, model.RolledBack:
		a.decide(move)
		a.transacted(move)
	case model.Recalled:
		a.decide(move)
	case model.Delivered, model.Finished, model.HandedBack, model.DeadLettered, model.Denied:
		a.consumed(move)
	}
}

// consumed takes a move between a broker and a group that is known.
func (a *Audit) consumed(move *model.Move) {
	d := move.Delivery
	if d == nil || d.Group == "" || record.IsSystemGroup(d.Group) {
		return
	}
	of := a.named(d.Topic, d.Group)
	if d.Invisible > 0 {
		a.checkPopRepeat(of, move)
	}
	if d.OrderKey != 0 {
		a.checkOrder(of, move)
	}
	a.checkFinishing(of, move)
}

func (a *Audit) changed(event events.Event) {
	if len(a.events) == 2*recentEvents {
		a.events = slices.Delete(a.events, 0, recentEvents)
	}
	a.events = append(a.events, event)
	a.eventCounts[event.Kind]++
	a.noteReset(event)
	a.countChange(event)
}

// Events returns the latest that the model selects, in order, and how many of each kind there have been.
func (a *Audit) Events() ([]events.Event, map[events.Kind]int64) {
	latest := slices.SortedFunc(slices.Values(a.events), events.Compare)
	return slices.DeleteFunc(latest, func(e events.Event) bool { return !e.Selected }), maps.Clone(a.eventCounts)
}

// eventBefore returns the latest event of the two minutes before a time that concerns an account or a server. It is empty if there is none.
func (a *Audit) eventBefore(of *account, server netip.AddrPort, at capture.Time) events.Event {
	const reach = 2 * time.Minute
	subject := of.subject()
	var latest events.Event
	for _, event := range a.events {
		about := event.Subject
		isOtherGroup := about.Group != "" && about.Group != subject.Group
		isOtherTopic := about.Topic != "" && about.Topic != subject.Topic
		concerns := !isOtherGroup && (about.Group != "" || about.Topic != "" && !isOtherTopic)
		if about.Group == "" && about.Topic == "" {
			concerns = event.Kind == events.Admin || about.Address == subject.Address || about.Address == server.String()
		}
		isStartUp := event.Kind == events.MemberJoined && event.Time.Sub(a.model.Run.First) < model.ReviewPause
		if concerns && !isStartUp && event.Time < at && at.Sub(event.Time) <= reach && event.Time >= latest.Time {
			latest = event
		}
	}
	return latest
}
