// Package delivery has the rules about messages that come at the wrong time, or again and again.
package delivery

import (
	"net/netip"
	"strconv"
	"time"

	"rmqsniff/internal/insight/audit"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/insight/show"
	"rmqsniff/internal/prose"
)

// TimerStalled is the rule timer-stalled.
var TimerStalled = &doctor.Rule{
	ID:       "timer-stalled",
	Severity: doctor.Error,
	Breaks:   []audit.Promise{audit.Delivers},
	Meaning:  "A broker stores timer messages, and does not put them into their queues when they are due.",
	Fires: "Three or more timer messages of a topic are 10 s overdue, and pulls show that their queues have not grown. " +
		"For delay levels, whose lengths an operator may have changed, it is only information, or a warning if another level comes on time.",
	Quiet: "Messages that are not yet due, and queues that nobody in the capture pulls.",
	Advice: "The consumers are not at fault. On the broker, check that timerStopEnqueue is false, look in store.log for errors of " +
		"TimerMessageStore, and check its clock. Do not send the messages again: they are stored, and come when the timer runs.",
	Watch: watchStalledTimers,
}

const (
	// timerSlack is how far from its due time a message may come. The timer's own precision is 1 s.
	timerSlack = 10 * time.Second
	minOverdue = 3
)

// overdueTimers is the timer messages of a topic that have not come. Its count is of those that were followed.
type overdueTimers struct {
	doctor.Evidence
	server    netip.AddrPort
	longest   time.Duration
	hasTimers bool // and not only delay levels
	levels    prose.List
}

func watchStalledTimers(p *doctor.Pass) {
	cases := doctor.NewCases(p, func(topic string, sum *overdueTimers) { sum.report(p, topic) })
	p.OnReview(func() {
		byTopic := map[string]overdueTimers{}
		for timer, absentAt := range p.AbsentTimers() {
			late := absentAt.Sub(timer.Due)
			if late < timerSlack {
				continue
			}
			sum := byTopic[timer.Set.Topic]
			sum.Add(timer.Stored)
			sum.Last = max(sum.Last, absentAt)
			sum.server = timer.Server
			sum.longest = max(sum.longest, late)
			if timer.Delay.IsLevel() {
				sum.levels.Add(strconv.FormatInt(timer.Delay.Level(), 10))
			} else {
				sum.hasTimers = true
			}
			byTopic[timer.Set.Topic] = sum
		}
		for topic, sum := range byTopic {
			if sum.Count >= minOverdue {
				*cases.Open(topic) = sum
			}
		}
	})
}

func (sum *overdueTimers) report(p *doctor.Pass, topic string) {
	f := p.Report(&sum.Evidence, doctor.Subject{Topic: topic, Address: sum.server.String()})
	f.Server = sum.server
	f.Say("%s stored timer messages for topic %s, and did not deliver them when they were due.", p.Name(sum.server), topic)
	f.Say("At least %d messages were overdue, by up to %s, while pulls found nothing new in their queues.", sum.Count, sum.longest)
	f.Filter = show.All(show.Is("topic", topic), "(send || pull)")
	if !sum.hasTimers {
		sum.blameLevels(p, f)
	}
	f.Offer("This shows whether the queues have grown since:", "topicStatus -t %s", topic)
}

// blameLevels is for delay levels, which the broker's schedule serves and not its timer.
func (sum *overdueTimers) blameLevels(p *doctor.Pass, f *doctor.Draft) {
	f.Say("They have delay {>level|levels} %s.", sum.levels.Sorted())
	if p.Audit.LevelsAreUsual() {
		f.Say("Other delayed messages came after the default length of their level.")
		f.Severity = doctor.Warning
		f.Filter = "send || pull"
	} else {
		f.Say("That holds only if the broker's messageDelayLevel has its default lengths.")
		f.Severity = doctor.Info
	}
	f.AdviseInstead("The consumers are not at fault. On the broker, look up the level's length in messageDelayLevel. " +
		"Then compare its offset in config/delayOffset.json with the end of its queue in SCHEDULE_TOPIC_XXXX, whose id is one less than the level. " +
		"Do not send the messages again: they are stored.")
}
