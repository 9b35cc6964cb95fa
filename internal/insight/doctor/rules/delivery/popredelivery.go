package delivery

import (
	"time"

	"rmqsniff/internal/insight/audit"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/insight/show"
	"rmqsniff/internal/model"
)

// PopRedelivery is the rule pop-redelivery.
var PopRedelivery = &doctor.Rule{
	ID:        "pop-redelivery",
	Severity:  doctor.Warning,
	Breaks:    []audit.Promise{audit.Once, audit.Finishes, audit.Order, audit.Delivers},
	IsSymptom: true,
	Meaning:   "A pop consumer does not acknowledge messages in time, so the broker hands them out again.",
	Fires:     "A group pops a message again after its invisible time, within which it neither acknowledged it nor changed that time.",
	Quiet:     "A message that the consumer put off on purpose, and one whose acknowledgement may be among packets that were not captured.",
	Advice: "Set the invisible time (setPopInvisibleTime) well above what a whole batch takes to handle, but to no more than 300 s: " +
		"above that, the consumer does not start. If that is too short, pop fewer at once (popBatchNums). " +
		"Until then, each of these messages is handled more than once.",
	Explains: []doctor.Link{{Effects: []string{"retry-loop"}, Variant: onlyPopped, Same: doctor.Group}},
	Watch:    watchPops,
}

type redelivered struct {
	failing
	invisible time.Duration
	usesSDK   bool
}

func watchPops(p *doctor.Pass) {
	cases := doctor.NewCases(p, func(group string, sum *redelivered) { sum.report(p, group) })
	p.OnMove(func(move *model.Move) {
		d, earlier := move.Delivery, move.Earlier
		if earlier == nil || d.Lapses <= earlier.Lapses {
			return
		}
		sum := cases.Open(d.Group)
		sum.Cite(earlier.Mark)
		sum.take(p, move, d.Lapses+1, d.Lapses == 1)
		sum.hosts.Add(earlier.Conn.Client.Addr().String())
		sum.invisible = earlier.Invisible
		sum.usesSDK = sum.usesSDK || earlier.FromSDK
	}, model.Delivered)
}

func (sum *redelivered) report(p *doctor.Pass, group string) {
	f := p.Report(&sum.Evidence, doctor.Subject{Group: group})
	f.Say("Group %s got %d {message|messages} up to %d times, because its consumer on %s did not acknowledge within the invisible time of %s.",
		group, sum.Count, sum.most, sum.hosts, sum.invisible)
	sum.sayWhich(f)
	if sum.usesSDK {
		f.AdviseInstead("Give SimpleConsumer.receive an invisibleDuration well above what a whole batch takes to handle, receive fewer " +
			"at once, or call changeInvisibleDuration while working. The proxy refuses more than its maxInvisibleTimeMills (12 hours by default). " +
			"Until then, each of these messages is handled more than once.")
	}
	f.Filter = show.All("pop", show.Is("group", group), "status == ok")
}
