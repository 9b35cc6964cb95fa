package promises

import (
	"rmqsniff/internal/insight/audit"
	"rmqsniff/internal/insight/doctor"
)

// SharedProducerGroup is the rule shared-producer-group.
var SharedProducerGroup = &doctor.Rule{
	ID:       "shared-producer-group",
	Severity: doctor.Error,
	Breaks:   []audit.Promise{audit.Stores, audit.Agrees},
	Meaning:  "Two applications share a producer group. The broker asks either about a transaction, and the one that knows nothing of it rolls it back.",
	Fires:    "A host rolls back transactions that it did not begin, and itself sends only other topics in that group.",
	Quiet:    "Instances of one application that answer for each other; a rollback by the sender.",
	Advice: "Give each application a producer group of its own, once its open transactions have ended. A check must answer UNKNOW for a transaction that it does not know. " +
		"The messages that were rolled back are never delivered, so compare them with the local transactions that committed.",
	Watch: func(p *doctor.Pass) {
		p.OnBroken(audit.EndedByStranger, func(row *audit.Row) {
			p.View(row)
		})
	},
}
