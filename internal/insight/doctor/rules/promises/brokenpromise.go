// Package promises has the rules that rest on the audit's rows alone.
package promises

import (
	"rmqsniff/internal/insight/audit"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/model"
	"rmqsniff/internal/prose"
)

const lookFurther prose.Format = "rmqsniff audit has the figures, and rmqsniff events what changed."

// timeForACause is how long most rules take to be sure of one.
const timeForACause = model.HeartbeatPeriod + 2*model.ReviewPause

// BrokenPromise is the rule broken-promise.
var BrokenPromise = &doctor.Rule{
	ID:       "broken-promise",
	Severity: doctor.Warning,
	Meaning:  "RocketMQ did not do what it promises, and no other rule reports it.",
	Fires:    "A row of the audit is broken. It is a notice if that is often intended, as for a group that was stopped. Live, it waits 40 s for another rule to name the cause.",
	Quiet:    "A row that another finding already reports.",
	Advice:   lookFurther,
	Watch: func(p *doctor.Pass) {
		p.OnBroken(nil, func(row *audit.Row) {
			if !p.Certain(row.Evidence.First, timeForACause) {
				return
			}
			f := p.Restate(row)
			if row.MayBeMeant() {
				f.Severity = doctor.Info
			}

			f.Advice = nil

			for _, fault := range row.Faults {
				f.Advise(fault.Advice)
			}
			f.Advise(lookFurther)
		})
	},
}
