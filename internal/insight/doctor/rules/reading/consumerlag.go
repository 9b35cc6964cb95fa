package reading

import (
	"fmt"

	"rmqsniff/internal/insight/audit"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/insight/doctor/rules/phrase"
	"rmqsniff/internal/insight/lag"
	"rmqsniff/internal/insight/show"
	"rmqsniff/internal/model"
	"rmqsniff/internal/prose"
)

// ConsumerLag is the rule consumer-lag.
var ConsumerLag = &doctor.Rule{
	ID:        "consumer-lag",
	Severity:  doctor.Warning,
	Breaks:    []audit.Promise{audit.Delivers, audit.Finishes},
	IsSymptom: true,
	Meaning:   "A group works, but more slowly than messages arrive.",
	Fires:     "Its commits advance, and its lag on a topic rises by 100 or more over 30 s to 2 minutes, in each third of that time.",
	Quiet:     "A backlog that is steady or shrinks, a burst, and a stuck queue.",
	Advice: "Make the listener faster, or add consumers with the same subscriptions, up to one for each queue. " + phrase.MoreConsumeThreads +
		" Check that pullInterval does not throttle it. rmqsniff lag shows whether all queues are behind or only one consumer's.",
	Watch: watchLag,
}

// inOneQueue is the variant in which nearly all of the rise is in one queue.
const inOneQueue doctor.Variant = "in one queue"

type laggingGroups struct {
	*doctor.Pass
	cases *doctor.Cases[doctor.Subject, lagging]
}

// lagging is a group that falls behind on a topic. Its count is of queues.
type lagging struct {
	doctor.Evidence
	latest    lag.Rise
	consumers prose.List
	recovered bool
}

func watchLag(p *doctor.Pass) {
	w := &laggingGroups{Pass: p}
	w.cases = doctor.NewCases(p, w.report)
	p.OnReview(w.review)
}

func (w *laggingGroups) review() {
	reviewed := map[doctor.Subject]bool{}
	for reading := range w.Readings() {
		subject := doctor.Subject{Group: reading.Group.Name, Topic: reading.Set.Topic}
		if reading.HasTraffic() && !reviewed[subject] {
			reviewed[subject] = true
			w.reviewTopic(subject, reading.Group)
		}
	}
}

func (w *laggingGroups) reviewTopic(subject doctor.Subject, group *model.Group) {
	positions, waiting := lag.FreshPositions(w.Now(), group, subject.Topic)
	known := w.cases.Get(subject)
	if known != nil && len(positions) > 0 {
		known.recovered = waiting < (known.latest.From+known.latest.To)/2
		if known.recovered && waiting < lag.LeastRise {
			w.cases.Close(subject)
		}
	}
	if waiting < lag.LeastRise {
		return
	}
	found, isSteady := lag.SteadyRise(positions...)
	if !isSteady {
		return
	}
	sum := w.cases.Open(subject)
	sum.Merge(&found.Commits)
	sum.Count = found.Queues
	sum.latest = found
	sum.recovered = false
	for _, p := range positions {
		sum.consumers.Add(p.Consumer())
	}
}

func (w *laggingGroups) report(subject doctor.Subject, sum *lagging) {
	found := &sum.latest
	perSecond := func(messages int64) string { return fmt.Sprintf("%.1f", float64(messages)/found.Took.Seconds()) }
	f := w.Report(&sum.Evidence, subject)
	f.Say("Group %s falls behind on topic %s: its lag rose from %d to %d in %s.", subject.Group, subject.Topic, found.From, found.To, found.Took)
	f.Say("It handles %s messages a second, while %s arrive.", perSecond(found.Consumed), perSecond(found.Consumed+found.To-found.From))
	if !sum.consumers.IsEmpty() {
		f.Say("Its queues are read by %s.", sum.consumers)
	}
	if sum.recovered {
		f.Say("The lag has fallen since.")
	}
	f.Filter = show.GroupAndSends(w.Model, subject.Group, subject.Topic)
	if float64(found.WorstRise) > hotShare*float64(found.To-found.From) {
		f.Variant = inOneQueue
		f.Say("Nearly all of that rise is in %s.", phrase.Queues(found.Worst))
		f.AdviseInstead("One member reads that queue alone, so more consumers will not help. Make its listener faster. " + phrase.MoreConsumeThreads +
			" Or have the producers spread their messages over more queues. " + phrase.OtherQueuesBreakOrder)
	}
}
