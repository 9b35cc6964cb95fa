package promises

import (
	"rmqsniff/internal/insight/audit"
	"rmqsniff/internal/insight/doctor"
)

// OrderLost is the rule order-lost.
var OrderLost = &doctor.Rule{
	ID:       "order-lost",
	Severity: doctor.Warning,
	Breaks:   []audit.Promise{audit.Order},
	Meaning:  "Messages of one message group are in work at the same time, though their producer asked for order.",
	Fires:    "A pop or gRPC consumer is handed a message while an earlier one of its message group, from another poll, is not finished.",
	Quiet:    "Messages without a message group; those that come in one batch.",
	Advice: "A broker keeps order only for a group that is set to consume in order. If this one needs it, turn on consumeMessageOrderly with updateSubGroup. " +
		"That call overwrites the group's other settings, so note them first. From then on a message that fails holds back those behind it.",
	Watch: func(p *doctor.Pass) {
		p.OnBroken(audit.InWorkTogether, func(row *audit.Row) {
			f := p.View(row)
			f.Offer("This shows the group's settings:", "getConsumerConfig -g %s", row.Subject.Group)
		})
	},
}
