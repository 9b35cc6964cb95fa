// Package promises has the rules that rest on the audit's rows alone.
package promises

import (
	"rmqsniff/internal/insight/audit"
	"rmqsniff/internal/insight/doctor"
)

const lookFurther = "rmqsniff audit has the figures, and rmqsniff events what changed."

// BrokenPromise is the rule broken-promise.
var BrokenPromise = &doctor.Rule{
	ID:       "broken-promise",
	Severity: doctor.Warning,
	Meaning:  "RocketMQ did not do what it promises, and no other rule tells of it.",
	Fires:    "A row of the audit is broken. It is a notice if that is often intended, as for a group that was stopped.",
	Quiet:    "A row that another finding already tells of.",
	Advice:   lookFurther,
	Watch: func(p *doctor.Pass) {
		p.OnBroken(nil, func(row *audit.Row) {
			f := p.Restate(row)
			if row.MayBeMeant() {
				f.Severity = doctor.Info
			}

			f.Advice = nil
			if !row.NamesItsCause() {
				f.Advise("The packets do not prove a cause.")
			}
			for _, fault := range row.Faults {
				f.Advise(fault.Advice)
			}
			f.Advise(lookFurther)
		})
	},
}
