package reading

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"rmqsniff/codec"
	"rmqsniff/internal/insight/audit"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/insight/doctor/rules/phrase"
	"rmqsniff/internal/insight/show"
	"rmqsniff/internal/model"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
)

// QueueStuck is the rule queue-stuck.
var QueueStuck = &doctor.Rule{
	ID:        "queue-stuck",
	Severity:  doctor.Error,
	Breaks:    []audit.Promise{audit.Finishes, audit.Delivers, audit.Once},
	IsSymptom: true,
	Meaning:   "A group's offset in a queue does not move, although messages wait. Usually one message never finishes.",
	Fires:     "A consumer commits the same offset for 30 s, while the backlog behind it grows by 10 or more. Its pulls may well go on.",
	Quiet: "An idle queue; broadcast and pop consumers; a queue whose commits are not in the capture; " +
		"messages that the group's filter rejects; a pull consumer that goes on reading and commits only at checkpoints, as Flink does; a group whose trouble another finding explains.",
	Advice: "Take a thread dump of that consumer, and see what its listener waits for. " +
		"An orderly consumer may be retrying one message without end. After a restart, everything from that offset on is delivered again.",
	Watch: watchStuckQueues,
}

const (
	// A consumer commits every 5 s, and a held pull can keep an offset from moving for 20 more.
	stuckAfter  = 30 * time.Second
	stuckGrowth = 10
)

// stuckQueues judges only by commits that were seen. A queue whose commits stop may have moved to a host that is not captured.
type stuckQueues struct {
	*doctor.Pass
	cases *doctor.Cases[doctor.Subject, stuckTopic]
}

// stuckTopic is the stuck queues of a group in one topic. Its count is of plateaus.
type stuckTopic struct {
	doctor.Evidence
	plateaus []plateau // the latest of each queue
}

// plateau is a run of commits of one offset, with messages waiting.
type plateau struct {
	model.Position
	first, last model.Sample
	offset      int64
	// message is the one at that offset, if its delivery was seen.
	message *model.Delivery
	// wasGiven is set unless the group's latest pull still asked for that message.
	wasGiven bool
}

func (p plateau) hasMovedOn() bool { return p.Latest().Done > p.last.Done }

func watchStuckQueues(p *doctor.Pass) {
	w := &stuckQueues{Pass: p}
	w.cases = doctor.NewCases(p, w.report)
	p.OnRequest(w.committed, record.Pull, record.CommitOffset)
	p.OnResponse(w.committed, record.QueryOffset)
	p.OnReview(w.review)
	p.OnReport(w.noteAbandoned)
	p.OnReport(w.noteUncommitted)
}

func (w *stuckQueues) committed(step *model.Step) {
	if !step.Committed {
		return
	}
	p := step.Position
	first, now := p.Waiting(), p.Latest()
	longEnough := first.Lag > 0 && now.Time.Sub(first.Time) >= stuckAfter-model.TimerJitter
	if !longEnough || now.Lag-first.Lag < stuckGrowth || p.OnlySkips(first.Time) {
		return
	}
	sum := w.cases.Open(doctor.Subject{Group: p.Group(), Topic: p.Queue().Topic})
	i := slices.IndexFunc(sum.plateaus, func(flat plateau) bool { return flat.Position == p })
	if i < 0 {
		i = len(sum.plateaus)
		sum.plateaus = append(sum.plateaus, plateau{})
	}
	flat := &sum.plateaus[i]
	if flat.first != first {
		*flat = plateau{Position: p, first: first, offset: p.Committed().Value}
		flat.message = p.InWork(flat.offset)
		sum.Add(first.Mark)
	}
	flat.last = now
	flat.wasGiven = flat.message != nil || !p.Pulled().Known || p.Pulled().Value > flat.offset
	sum.Cite(now.Mark)
}

func (w *stuckQueues) review() {
	for subject, sum := range w.cases.All() {
		if sum.worst().hasMovedOn() {
			w.cases.Close(subject)
		}
	}
}

// worst returns the plateau with the largest backlog, of those that still hold if any does.
func (s *stuckTopic) worst() plateau {
	rank := func(flat plateau) int64 {
		if flat.hasMovedOn() {
			return flat.last.Lag
		}
		return math.MaxInt64/2 + flat.last.Lag
	}
	return slices.MaxFunc(s.plateaus, func(a, b plateau) int { return cmp.Compare(rank(a), rank(b)) })
}

func (w *stuckQueues) report(subject doctor.Subject, sum *stuckTopic) {
	flat := sum.worst()
	queue := flat.Queue()
	f := w.Report(&sum.Evidence, subject)
	f.Say("Group %s is stuck in topic %s, %s: its commit stayed at offset %s for %s, while the backlog grew from %d to %d.",
		subject.Group, subject.Topic, phrase.Queues(queue), flat.offset, flat.last.Time.Sub(flat.first.Time), flat.first.Lag, flat.last.Lag)
	if flat.message != nil && flat.message.Name() != "" {
		f.Say("At that offset is message %s.", flat.message.Name())
		f.Message = flat.message.Name()
		f.Evidence = append(f.Evidence[:min(len(f.Evidence), model.MaxEvidence-1)], flat.message.Frame)
		slices.Sort(f.Evidence)
	}
	if flat.Consumer() != "" {
		f.Say("The queue is read by %s.", flat.Consumer())
	}
	if flat.hasMovedOn() {
		f.Say("It has moved on since.")
		f.Severity = doctor.Warning
	}
	if len(sum.plateaus) > 1 {
		var queues []model.Queue
		for _, other := range sum.plateaus {
			queues = append(queues, other.Queue())
		}
		f.Say("In all, %s were stuck.", phrase.Queues(queues...))
	}
	if flat.wasGiven {
		f.Offer("This asks each Java member for its threads, as jstack would, and saves them in a new folder where you run it:", "consumerStatus -g %s -s", subject.Group)
	} else {
		f.Say("It was not seen to be given the message at that offset.")
		f.AdviseInstead("Look at the group's pulls first: they may be refused, held on other queues, or absent. If it got the message before the capture began, its listener may still have it.")
	}
	broker := flat.Reading.Set.BrokerName()
	if broker != "" {
		f.Offer("This shows the message:", "queryMsgByOffset -t %s -b %s -i %s -o %s", queue.Topic, broker, fmt.Sprint(queue.ID), fmt.Sprint(flat.offset))
	}
	f.Filter = show.GroupAndSends(w.Model, subject.Group, subject.Topic)
}

// groupsWith returns the selected groups that have such a position.
func (w *stuckQueues) groupsWith(isSuch func(model.Position) bool) prose.List {
	var groups prose.List
	for reading := range w.Readings() {
		for p := range reading.Positions() {
			if p.IsSelected() && isSuch(p) {
				groups.Add(p.Group())
				break
			}
		}
	}
	return groups.Sorted()
}

// noteAbandoned notes the backlogs behind commits that are no longer seen. At a broker, other rules say what became of them.
func (w *stuckQueues) noteAbandoned() {
	if !w.Run.Final {
		return
	}
	groups := w.groupsWith(func(p model.Position) bool {
		isBehind := w.Now().Sub(p.Latest().Time) >= stuckAfter && p.Lag().Value >= stuckGrowth
		return isBehind && !codec.IsSystemTopic(p.Reading.Set.Topic) && !w.SeesAllClientsOf(p.Reading.Set.Server)
	})
	if !groups.IsEmpty() {
		w.CannotJudge("Messages wait in queues for which {>group|groups} %s stopped committing. The consumer is gone, "+
			"or the queues moved to a host that was not captured; see rmqsniff lag.", groups)
	}
}

// noteUncommitted notes the pull consumers that read on, and were never seen to commit anything new.
func (w *stuckQueues) noteUncommitted() {
	if !w.Run.Final {
		return
	}
	groups := w.groupsWith(func(p model.Position) bool {
		return p.AwaitsFirstCheckpoint(stuckAfter) && p.Latest().Done-p.Committed().Value >= stuckGrowth
	})
	if !groups.IsEmpty() {
		w.CannotJudge("The pull consumers of {>group|groups} %s read on, but their commits do not move. Either they commit at long checkpoints, "+
			"or the application has stopped polling; capture for longer than one checkpoint.", groups)
	}
}
