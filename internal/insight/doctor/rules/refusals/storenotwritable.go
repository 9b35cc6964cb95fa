package refusals

import (
	"fmt"
	"math"
	"strings"

	"rmqsniff/internal/insight/audit"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/record"
)

// StoreNotWritable is the rule store-not-writable.
var StoreNotWritable = &doctor.Rule{
	ID:        "store-not-writable",
	Severity:  doctor.Error,
	Breaks:    []audit.Promise{audit.Accepts, audit.Stores},
	IsSymptom: true,
	Meaning:   "A broker stores no messages: its disk is full, it is a slave, or it is shutting down.",
	Fires:     "A request is answered SERVICE_NOT_AVAILABLE. The remark always mentions a full disk, and its figures say whether that is so.",
	Quiet:     "A proxy that passes on such an answer from a broker.",
	Advice: "Check whether the broker is a slave or was shutting down, whether diskSpaceWarningLevelRatio is set below 90 %%, " +
		"and whether store.log shows an error that made the store read-only.",
	Explains: []doctor.Link{{Effects: []string{"store-not-writable"}, Same: doctor.Proxy}},
	Watch:    func(p *doctor.Pass) { watchStore(p, isUnwritable, nil, describeUnwritable) },
}

// By default a broker stops writing when its disk is over 90 % full. A 5.x broker goes on only below 85 %.
const diskStillFull = 0.85

func isUnwritable(_ *record.Record, refusal *record.Refusal) bool {
	return refusal.Reason == record.StoreNotWritable
}

func describeUnwritable(p *doctor.Pass, f *doctor.Draft, sum *storeTrouble) {
	f.Say("%s refused %d of %d {send|sends} because its store is not writable.", p.Name(f.Server), sum.Count, sum.sends(p))
	sum.sayWhoSent(f)
	var figures []string
	fullest := 0.0
	for _, disk := range sum.disks {
		figures = append(figures, fmt.Sprintf("%s: %.2f", disk.Part, disk.Ratio))
		fullest = max(fullest, disk.Ratio)
	}
	percent := int(math.Round(100 * fullest))
	quoted := strings.Join(figures, ", ")
	switch {
	case fullest >= diskStillFull:
		f.Say("Its disk is %d%% full (%s).", percent, quoted)
		f.AdviseInstead("Free space on the store's volume, or enlarge it, until it is less than 85 %% full. Writing then resumes by itself. " +
			"A lower fileReservedTime deletes old messages sooner, read or not, so see first that no group lags that far. Do not delete commit log files by hand.")
		return
	case len(figures) == 0:
		f.Say(`It says "%s".`, sum.Remark)
	default:
		f.Say("Its disk is only %d%% full (%s), and by default writing stops at 90%%, so that is not the cause, whatever the remark says.", percent, quoted)
	}
	if p.Server(p.MainPort(f.Server)).Slave {
		f.Say("The route lists it as a slave.")
	}
	f.Offer("A slave has a BID other than 0 in:", "clusterList")
}
