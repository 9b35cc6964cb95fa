package members

import (
	"slices"
	"time"

	"rmqsniff/codec"
	"rmqsniff/internal/bounded"
	"rmqsniff/internal/insight/audit"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/insight/doctor/rules/phrase"
	"rmqsniff/internal/insight/show"
	"rmqsniff/internal/model"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
)

// LockWait is the rule lock-wait.
var LockWait = &doctor.Rule{
	ID:       "lock-wait",
	Severity: doctor.Warning,
	Breaks:   []audit.Promise{audit.Accepts, audit.Delivers},
	Meaning:  "An orderly consumer cannot read queues because the broker keeps them locked for another.",
	Fires:    "A consumer's requests to lock a queue succeed without granting it, for 30 s or more.",
	Quiet:    "A hand-over that takes one rebalance.",
	Advice: "A consumer that is killed keeps its locks until they expire, after 60 s by default (-Drocketmq.broker.rebalance.lockMaxLiveTime), " +
		"so stop orderly consumers with shutdown(). If the wait goes on, the holder is alive and stuck in its listener.",
	Explains: []doctor.Link{{Effects: phrase.Backlog, Same: doctor.Group | doctor.Topic}},
	Watch:    watchLocks,
}

const (
	lockWaitAfter = 30 * time.Second
	// A consumer asks again every 20 s. After a longer pause it is a new wait.
	lockPause = 45 * time.Second
)

type locks struct {
	*doctor.Pass
	waits   *bounded.Table[lockClaim, doctor.Evidence]
	holders *bounded.Table[lock, string] // the client id
	cases   *doctor.Cases[doctor.Subject, lockout]
}

type lock struct {
	group string
	model.Queue
}

// lockClaim is a client's request for one queue.
type lockClaim struct {
	lock
	client string
}

func (l lock) subject() doctor.Subject { return doctor.Subject{Group: l.group, Topic: l.Topic} }

type lockout struct {
	doctor.Evidence
	longest          time.Duration
	queues           []model.Queue
	waiters, holders prose.List
	granted          bool
}

func watchLocks(p *doctor.Pass) {
	w := &locks{
		Pass:    p,
		waits:   doctor.NewTable[lockClaim, doctor.Evidence](p, "queues waited for", lockPause),
		holders: doctor.NewTable[lock, string](p, "locked queues", 2*lockPause),
	}
	w.cases = doctor.NewCases(p, w.report)
	p.OnResponse(w.answered, record.LockQueues)
}

func (w *locks) answered(step *model.Step) {
	r := step.Response
	grantedList, whole := r.Locks()
	if !whole {
		return
	}
	granted := map[model.Queue]bool{}
	for _, queue := range grantedList {
		granted[queue] = true
	}
	asked, _ := r.Request.Locks()
	for _, queue := range asked {
		kept := model.Queue{Topic: record.KeepName(queue.Topic), Broker: record.KeepName(queue.Broker), ID: queue.ID}
		claim := lockClaim{lock: lock{group: r.Group, Queue: kept}, client: r.ClientID}
		switch {
		case codec.IsSystemTopic(queue.Topic):
		case granted[queue]:
			w.grant(r, claim)
		default:
			w.refuse(r, claim)
		}
	}
}

func (w *locks) grant(r *record.Record, claim lockClaim) {
	*w.holders.Touch(claim.lock) = claim.client
	wait := w.waits.Get(claim)
	sum := w.cases.Get(claim.subject())
	if sum != nil && wait != nil && wait.Span() >= lockWaitAfter {
		sum.granted = true
		sum.longest = max(sum.longest, r.Time.Sub(wait.First))
	}
	w.waits.Delete(claim)
}

func (w *locks) refuse(r *record.Record, claim lockClaim) {
	wait := w.waits.Touch(claim)
	wait.Add(w.Mark(r))
	if wait.Span() < lockWaitAfter {
		return
	}
	sum := w.cases.Open(claim.subject())
	sum.Merge(wait)
	wait.Count = 0 // so that each refusal is added once
	sum.granted = false
	sum.longest = max(sum.longest, wait.Span())
	sum.waiters.Add(claim.client)
	if !slices.Contains(sum.queues, claim.Queue) {
		sum.queues = append(sum.queues, claim.Queue)
	}
	holder := w.holders.Get(claim.lock)
	if holder != nil && *holder != claim.client {
		sum.holders.Add(*holder)
	}
}

func (w *locks) report(subject doctor.Subject, sum *lockout) {
	f := w.Report(&sum.Evidence, subject)
	f.Say("In group %s, %s waited %s for the {>lock|locks} of %d {queue|queues} of topic %s.", subject.Group, sum.waiters, sum.longest, len(sum.queues), subject.Topic)
	if !sum.holders.IsEmpty() {
		f.Say("The broker had last granted them to %s.", sum.holders)
	}
	if sum.granted {
		f.Say("Then it got them.")
	} else {
		f.Say("It was still refused when it last asked.")
	}
	group := w.Group(subject.Group)
	if group != nil && group.Broadcasts {
		f.Say("The group broadcasts, so each member should get every message.")
		f.AdviseInstead("With an orderly listener, the members of a broadcasting group compete for the locks, and one that is shut out misses messages. " +
			"Use a concurrent listener, or give each member a clustering group of its own.")
	}
	f.Filter = show.All("action == lock", show.Is("group", subject.Group), "status == warning")
}
