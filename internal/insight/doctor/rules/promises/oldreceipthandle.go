package promises

import (
	"rmqsniff/internal/insight/audit"
	"rmqsniff/internal/insight/doctor"
)

// OldReceiptHandle is the rule old-receipt-handle.
var OldReceiptHandle = &doctor.Rule{
	ID:       "old-receipt-handle",
	Severity: doctor.Warning,
	Breaks:   []audit.Promise{audit.Once, audit.Finishes, audit.Order},
	Meaning:  "A consumer changes a message's invisible time, and then acknowledges it under the receipt handle from before. The broker takes that for done, and delivers the message again.",
	Fires:    "A message comes again after it was acknowledged under a handle that a change of its invisible time had replaced.",
	Quiet:    "An acknowledgement under the newest handle.",
	Advice: "Each change of the invisible time returns a new receipt handle. Acknowledge with that one: keep the message object that was changed, or store its handle anew. " +
		"The repeats have been handled already, so make the listener safe against them.",
	Explains: []doctor.Link{{Effects: []string{"pop-redelivery", "retry-loop", "dead-letter"}, Same: doctor.Group}},
	Watch: func(p *doctor.Pass) {
		p.OnBroken(audit.AgainAfterOldHandle, func(row *audit.Row) {
			p.View(row)
		})
	},
}
