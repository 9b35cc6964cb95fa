package doctor

import (
	"time"

	"rmqsniff/codec"
	"rmqsniff/internal/insight/ledger"
	"rmqsniff/internal/insight/recent"
	"rmqsniff/internal/record"
	"rmqsniff/internal/textfmt"
)

var lockWait = &Rule{
	ID:       "lock-wait",
	Severity: Warning,
	Meaning:  "An orderly consumer cannot read queues because the broker keeps them locked for another.",
	Fires:    "A consumer's requests to lock a queue succeed without granting it, for 30 s or more.",
	Quiet:    "A hand-over that takes one rebalance.",
	Advice: "A consumer that is killed keeps its locks until they expire, after 60 s by default (-Drocketmq.broker.rebalance.lockMaxLiveTime), " +
		"so stop orderly consumers with shutdown(). If the wait goes on, the holder is alive and stuck in its listener.",
}

const (
	lockWaitAfter = 30 * time.Second
	// A consumer asks again every 20 s. After a longer pause it is a new wait.
	lockPause = 45 * time.Second
)

type locks struct {
	d       *Doctor
	waits   *recent.Table[lockClaim, evidence]
	holders *recent.Table[groupQueue, string] // the client id
	found   *recent.Table[Subject, lockout]
}

type groupQueue struct {
	group string
	ledger.Queue
}

// lockClaim is a client's request for one queue.
type lockClaim struct {
	groupQueue
	client string
}

func (claim lockClaim) subject() Subject { return Subject{Group: claim.group, Topic: claim.Topic} }

type lockout struct {
	evidence
	longest                  time.Duration
	queues, waiters, holders names
	granted                  bool
}

func watchLocks(d *Doctor) {
	w := &locks{
		d:       d,
		waits:   newTable[lockClaim, evidence](d, "queues waited for", lockPause),
		holders: newTable[groupQueue, string](d, "locked queues", 2*lockPause),
		found:   newFindings[Subject, lockout](d, lockWait),
	}
	d.onResponse(w.answered, record.LockQueues)
	d.onReport(w.report)
}

func (w *locks) answered(r *record.Record) {
	grantedList, whole := r.Locks()
	if !whole {
		return
	}
	granted := map[ledger.Queue]bool{}
	for _, queue := range grantedList {
		granted[queue] = true
	}
	asked, _ := r.Request.Locks()
	for _, queue := range asked {
		if codec.IsSystemTopic(queue.Topic) {
			continue
		}
		kept := ledger.Queue{Topic: record.KeepName(queue.Topic), Broker: record.KeepName(queue.Broker), ID: queue.ID}
		claim := lockClaim{groupQueue: groupQueue{group: r.Group, Queue: kept}, client: r.ClientID}
		if granted[queue] {
			w.grant(r, claim)
		} else {
			w.refuse(r, claim)
		}
	}
}

func (w *locks) grant(r *record.Record, claim lockClaim) {
	*w.holders.Touch(claim.groupQueue) = claim.client
	wait := w.waits.Get(claim)
	sum := w.found.Get(claim.subject())
	if sum != nil && wait != nil && wait.span() >= lockWaitAfter {
		sum.granted = true
		sum.longest = max(sum.longest, r.Time.Sub(wait.first))
	}
	w.waits.Delete(claim)
}

func (w *locks) refuse(r *record.Record, claim lockClaim) {
	wait := w.waits.Touch(claim)
	wait.add(w.d.mark(r))
	if wait.span() < lockWaitAfter {
		return
	}
	sum := w.found.Touch(claim.subject())
	sum.merge(wait)
	wait.count = 0 // so that each refusal is added once
	sum.granted = false
	sum.longest = max(sum.longest, wait.span())
	sum.queues.add(queueName(claim.Queue))
	sum.waiters.add(claim.client)
	holder := w.holders.Get(claim.groupQueue)
	if holder != nil && *holder != claim.client {
		sum.holders.add(*holder)
	}
}

func (w *locks) report(out *reporter) {
	for subject, sum := range w.found.All() {
		queues := len(sum.queues.list)
		f := out.add(lockWait, &sum.evidence, subject)
		f.say("In group %s, %s waited %s for the %s of %s of topic %s%s.",
			subject.Group, sum.waiters, textfmt.Duration(sum.longest), plural(queues, "lock", "locks"),
			textfmt.Count(queues, "queue"), subject.Topic, sum.holders.after(", last granted to "))
		if sum.granted {
			f.say("Then it got them.")
		} else {
			f.say("It was still refused when it last asked.")
		}
		f.Filter = all("action == lock", is("group", subject.Group), "status == warning")
		f.explainedBy = hasGroupFinding(duplicateClientID, subject.Group)
	}
}
