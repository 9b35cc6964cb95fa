package refusals

import (
	"slices"

	"rmqsniff/internal/insight/audit"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/insight/doctor/rules/phrase"
	"rmqsniff/internal/record"
)

// WeakDurability is the rule weak-durability.
var WeakDurability = &doctor.Rule{
	ID:       "weak-durability",
	Severity: doctor.Warning,
	Breaks:   []audit.Promise{audit.Stores, audit.Answers},
	Meaning:  "A broker stores messages, but without the flush or the copy that it is set to wait for.",
	Fires:    "A send is answered FLUSH_DISK_TIMEOUT, SLAVE_NOT_AVAILABLE or FLUSH_SLAVE_TIMEOUT.",
	Quiet:    "A proxy that passes on such an answer from a broker.",
	Advice:   "The producer gets no exception, only a SendStatus. Sending again makes a duplicate.",
	Explains: []doctor.Link{
		{Effects: []string{"weak-durability"}, Same: doctor.Proxy},
		{Effects: []string{"slowdown"}, Same: doctor.Server, Covers: 0.5},
	},
	Watch: func(p *doctor.Pass) { watchStore(p, isWeak, weakReasons, describeWeak) },
}

var weakReasons = map[record.Reason]explanation{
	record.NoSlave: {
		meaning: "no slave is connected or near enough",
		advice: "Start the slave and check that it reaches the master's haListenPort. " +
			"brokerRole=ASYNC_MASTER only ends the warning: messages that the slave lacks are still lost with the master's disk.",
	},
	record.SlaveTimeout: {
		meaning: "the slave did not confirm in time",
		advice:  "Check the slave's health and its link to the master, which waits for slaveTimeout.",
	},
	record.FlushTimeout: {
		meaning: "the flush to disk did not finish in time",
		advice:  "Check the disk's latency (iostat -x) against syncFlushTimeout.",
	},
}

func isWeak(_ *record.Record, refusal *record.Refusal) bool { return refusal.Reason.IsWeakDurability() }

func describeWeak(p *doctor.Pass, f *doctor.Draft, sum *storeTrouble) {
	f.Say("%s stored %d of %d {send|sends} less safely than it is set to: %s. The messages are stored, but may be lost if it fails now.",
		p.Name(f.Server), sum.Count, sum.sends(p), sum.meanings)
	sum.sayWhoSent(f)
	if sum.slowest >= p.Slow {
		f.Say("The answers took up to %s.", sum.slowest)
	}
	if slices.Contains(sum.reasons, record.NoSlave) || slices.Contains(sum.reasons, record.SlaveTimeout) {
		phrase.OfferSlaves(p.Model, f)
	}
}
