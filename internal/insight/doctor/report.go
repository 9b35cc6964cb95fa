package doctor

import (
	"fmt"
	"net/netip"
	"slices"

	"rmqsniff/internal/insight/ledger"
	"rmqsniff/internal/textfmt"
)

// A lag of notableLag is named in the verdict, even if it does not rise.
const notableLag = 100

// Report is everything that the doctor has to say.
type Report struct {
	Verdict  Verdict
	Findings []Finding // worst first
	Overview ledger.Overview
	Replicas []Replica
	// HostNames has the names that are known for addresses.
	HostNames map[netip.Addr]string
	Coverage  Coverage
}

// Verdict is the report in a line or two.
type Verdict struct {
	Headline string
	// Detail says how far the headline can be trusted. It is whole sentences, and may be empty.
	Detail string
	// Severity is that of the worst finding, or Info.
	Severity Severity
}

// Report examines what has been seen so far. It costs as much as Findings and Coverage together.
func (d *Doctor) Report() *Report {
	out := d.examine()
	report := &Report{Overview: d.cluster.Overview(), Replicas: d.Replicas(), HostNames: d.hostNames.all()}
	report.Coverage = d.coverage(out, &report.Overview)
	report.Findings = d.conclude(out)
	hidesFindings := slices.ContainsFunc(out.drafts, func(f *draft) bool { return !f.selected && f.Severity > Info })
	report.Verdict = report.judge(hidesFindings)
	report.dropSlavesFromClients()
	return report
}

// dropSlavesFromClients removes the slaves, which ask their master for its settings as a client would.
func (r *Report) dropSlavesFromClients() {
	r.Overview.Clients = slices.DeleteFunc(r.Overview.Clients, func(client ledger.Client) bool {
		isSlave := slices.ContainsFunc(r.Replicas, func(replica Replica) bool { return replica.Slave == client.Host })
		return isSlave && len(client.Produces) == 0 && len(client.Consumes) == 0
	})
}

// isAboutTheCapture reports whether a finding says nothing against RocketMQ or its clients.
func (f *Finding) isAboutTheCapture() bool {
	return f.Rule == healthChecks.ID || f.Rule == encrypted.ID || f.Rule == captureLoss.ID
}

func (r *Report) judge(hidesFindings bool) Verdict {
	var bySeverity [Error + 1]int
	for _, f := range r.Findings {
		if !f.isAboutTheCapture() {
			bySeverity[f.Severity]++
		}
	}
	verdict := Verdict{Detail: r.Coverage.summary()}
	backlog := r.largestBacklog()
	switch {
	case bySeverity[Error]+bySeverity[Warning] > 0:
		verdict.Headline = "Found " + errorsAndWarnings(bySeverity[Error], bySeverity[Warning])
		verdict.Severity = r.Findings[0].Severity
	case r.Coverage.Frames == 0:
		verdict.Headline = "No readable RocketMQ traffic"
	case hidesFindings:
		verdict.Headline = "No error or warning matches the filter, but there are others"
	case bySeverity[Info] > 0:
		verdict.Headline = "No error or warning, but " + textfmt.Count(bySeverity[Info], "notice") + " that may be the incident"
	case backlog != nil:
		verdict.Headline = fmt.Sprintf("No fault found, but %s messages wait for group %s", textfmt.Commas(backlog.Lag.Value), backlog.Name)
	case len(r.Coverage.Shortages) > 0:
		verdict.Headline = "No fault found, but memory was too short to follow everything"
	case r.Coverage.Last.Sub(r.Coverage.First) < minConsumerSpan:
		verdict.Headline = "No incident found, in a capture too short to judge consumers"
	case len(r.Coverage.Unjudged) > 0 || r.hasUnreadTraffic():
		verdict.Headline = "No incident found in what could be judged"
	default:
		verdict.Headline = "No incident found"
	}
	return verdict
}

// hasUnreadTraffic reports whether some of the traffic was encrypted, or is not in the capture.
func (r *Report) hasUnreadTraffic() bool {
	return slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Rule == encrypted.ID || f.Rule == captureLoss.ID })
}

func errorsAndWarnings(errors, warnings int) string {
	var parts names
	if errors > 0 {
		parts.add(textfmt.Count(errors, "error"))
	}
	if warnings > 0 {
		parts.add(textfmt.Count(warnings, "warning"))
	}
	return parts.String()
}

// largestBacklog returns the group with the most lag, or nil if none has much.
func (r *Report) largestBacklog() *ledger.Group {
	var largest *ledger.Group
	for i := range r.Overview.Groups {
		group := &r.Overview.Groups[i]
		if group.Lag.Value >= notableLag && (largest == nil || group.Lag.Value > largest.Lag.Value) {
			largest = group
		}
	}
	return largest
}
