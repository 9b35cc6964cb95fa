package promises

import (
	"rmqsniff/internal/insight/audit"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/insight/doctor/rules/phrase"
)

// WrongCluster is the rule wrong-cluster.
var WrongCluster = &doctor.Rule{
	ID:       "wrong-cluster",
	Severity: doctor.Error,
	Breaks:   []audit.Promise{audit.Delivers},
	Meaning:  "A consumer waits in one cluster for a topic that is written in another.",
	Fires:    "A group polls a topic and gets nothing, while messages of that topic are stored in another cluster where no group reads them.",
	Quiet:    "Two clusters that each have their own producers and consumers of one topic.",
	Advice: "Compare the name server addresses that the producer and the consumer are given. Nothing is lost while the other cluster keeps the messages. " +
		"A group that is new there may start after them, so settle its starting offset before you move it.",
	Explains: []doctor.Link{{Effects: append([]string{"history-replayed"}, phrase.Backlog...), Same: doctor.Group | doctor.Topic}},
	Watch: func(p *doctor.Pass) {
		p.OnBroken(audit.InOtherCluster, func(row *audit.Row) {
			p.View(row)
		})
	},
}
