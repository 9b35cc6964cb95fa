package reading

import (
	"rmqsniff/internal/insight/audit"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/insight/doctor/rules/phrase"
	"rmqsniff/internal/insight/show"
	"rmqsniff/internal/model"
	"rmqsniff/internal/record"
)

// NeverCommits is the rule never-commits.
var NeverCommits = &doctor.Rule{
	ID:       "never-commits",
	Severity: doctor.Warning,
	Breaks:   []audit.Promise{audit.Once, audit.Finishes, audit.Delivers},
	Meaning:  "A pull consumer reads without committing, so after each restart it reads the same messages again.",
	Fires:    "A pull consumer repeats one commit for 30 s or more while it reads on, and then starts again from that offset. Or it starts from one offset again and again, with no commit in between.",
	Quiet:    "A consumer that was seen to commit something new, as at a checkpoint; one that is not restarted.",
	Advice: "Call commit() after handling the messages. With autoCommit on, messages that were polled and not yet handled are lost in a crash. " +
		"With Flink, check that checkpoints are on and succeed. Until then, the group's lag on the broker only grows.",
	Explains: []doctor.Link{{Effects: phrase.Backlog, Same: doctor.Group | doctor.Topic}},
	Watch:    watchRereads,
}

// rereading is a group's returns to an old offset in one topic. Its count is of messages.
type rereading struct {
	doctor.Evidence
	queue      model.Queue // of the latest
	from, back int64
}

func watchRereads(p *doctor.Pass) {
	cases := doctor.NewCases(p, func(subject doctor.Subject, sum *rereading) { sum.report(p, subject) })
	p.OnRequest(func(step *model.Step) {
		r, position := step.Record, step.Position
		if step.PulledBack < stuckGrowth || position.Pulled() != position.Committed() || !position.NeverCommitted(stuckAfter) {
			return
		}
		sum := cases.Open(doctor.Subject{Group: r.Group, Topic: r.Topic})
		sum.Cite(position.Latest().Mark)
		sum.Cite(p.Mark(r))
		sum.Count += step.PulledBack
		sum.queue = position.Queue()
		sum.back = position.Pulled().Value
		sum.from = sum.back + step.PulledBack
	}, record.Pull)
	p.OnBroken(audit.AgainFromOneOffset, func(row *audit.Row) {
		if cases.Get(row.Subject) == nil {
			p.View(row)
		}
	})
}

func (sum *rereading) report(p *doctor.Pass, subject doctor.Subject) {
	f := p.Report(&sum.Evidence, subject)
	f.Say("Group %s reads topic %s and was never seen to commit a new offset, so it started over and read %d messages again.", subject.Group, subject.Topic, sum.Count)
	f.Say("In %s it had reached offset %s, and went back to %s.", phrase.Queues(sum.queue), sum.from, sum.back)
	f.Offer("This shows the offsets that the broker has:", "consumerProgress -g %s", subject.Group)
	f.Filter = show.GroupAndSends(p.Model, subject.Group, subject.Topic)
}
