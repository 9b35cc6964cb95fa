package captured

import (
	"strings"

	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
)

// Loss is the rule capture-loss.
var Loss = &doctor.Rule{
	ID:       "capture-loss",
	Severity: doctor.Info,
	Meaning:  "The capture lacks some of the traffic. That is no fault of RocketMQ's or the network's, but incidents may be missed.",
	Fires:    "Streams have gaps, the kernel dropped packets, packets were cut short, or only one direction was captured.",
	Quiet:    "A capture that begins in the middle of a frame.",
	Advice:   "Capture both directions, whole packets and with a large buffer. With tcpdump, use -i any -s 0 -B 262144 and filter by host.",
	Watch:    watchLoss,
}

func watchLoss(p *doctor.Pass) {
	var gaps doctor.Evidence
	p.OnRecord(func(r *record.Record) {
		if r.Type == record.Gap && r.Detail != record.GapStart || r.Incomplete() {
			gaps.Add(p.Mark(r))
		}
	})
	p.OnReport(func() { reportLoss(p, &gaps) })
}

func reportLoss(p *doctor.Pass, gaps *doctor.Evidence) {
	run := &p.Run
	streams := &run.Reassembly
	lacksPackets := streams.Gaps > 0 || run.Capture.Dropped > 0 || streams.CutBytes > 0 || p.OneSided() > 0
	if !lacksPackets || !run.LacksPackets() || len(run.Warnings()) == 0 {
		return
	}
	f := p.Report(gaps, doctor.Subject{})
	f.Variant = doctor.UnreadTraffic
	f.Say("The capture is not complete: %s.", strings.Join(prose.Strings(run.Warnings()), prose.Sprintf("; ")))
	if run.Capture.Excerpt {
		f.AdviseInstead("Examine the capture that this file was saved from, if it was kept.")
	}
	if gaps.Count > 0 {
		f.Filter = "type == gap || incomplete"
	} else {
		f.AboutTheCapture()
	}
}
