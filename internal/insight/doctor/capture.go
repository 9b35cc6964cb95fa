package doctor

import (
	"cmp"
	"strings"

	"rmqsniff/internal/insight/recent"
	"rmqsniff/internal/record"
	"rmqsniff/internal/textfmt"
)

var healthChecks = &Rule{
	ID:       "health-checks",
	Severity: Info,
	Meaning:  "Something connects again and again and sends nothing, as a load balancer's or Kubernetes' TCP check does.",
	Fires:    "One host makes three or more such connections to a server. All are folded into one finding.",
	Advice:   "Nothing. They explain the stream of \"channelInactive\" lines in the server's remoting.log.",
}

var encrypted = &Rule{
	ID:       "encrypted",
	Severity: Info,
	Meaning:  "Some connections use TLS, so nothing in them can be judged.",
	Fires:    "A connection to a RocketMQ port carries TLS, and no key log opens it.",
	Advice: "To see inside, give rmqsniff the TLS secrets with --keylog, and capture from before the handshake. " +
		"A server in the default mode, permissive, also takes a test client without TLS, whose messages and access key can then be read on the network.",
}

var captureLoss = &Rule{
	ID:       "capture-loss",
	Severity: Info,
	Meaning:  "The capture lacks some of the traffic. That is no fault of RocketMQ's or the network's, but incidents may be missed.",
	Fires:    "Streams have gaps, the kernel dropped packets, packets were cut short, or only one direction was captured.",
	Quiet:    "A capture that begins in the middle of a frame.",
	Advice:   "Capture both directions, whole packets and with a large buffer. With tcpdump, use -i any -s 0 -B 262144 and filter by host.",
}

const minProbes = 3

// captured watches what limits the other rules, or would puzzle a reader of the records.
type captured struct {
	d      *Doctor
	probes *recent.Table[path, evidence]
	tls    encryptedConns
	gaps   evidence
}

type encryptedConns struct {
	evidence
	hosts, servers names
	introduction   int64 // of the first server
	reasons        names // why a key log did not open them
}

func watchCapture(d *Doctor) {
	w := &captured{d: d, probes: newTable[path, evidence](d, "probing hosts", findingLife)}
	d.onRecord(w.record)
	d.onReview(w.review)
	d.onReport(w.reportProbes)
	d.onReport(w.reportEncrypted)
	d.onReport(w.reportLoss)
}

func (w *captured) record(r *record.Record) {
	switch {
	case r.Type == record.Probe:
		w.probes.Touch(pathOf(r.Conn)).add(w.d.mark(r))
	case r.Type == record.TLS:
		w.tls.add(w.d.mark(r))
		w.tls.hosts.add(host(r))
		w.tls.introduction = cmp.Or(w.tls.introduction, w.d.introduction(r.Conn.Server))
		w.tls.reasons.add(r.Detail)
		w.tls.servers.add(r.Conn.Server.String())
	case r.Type == record.Gap && r.Detail != record.GapStart, r.Incomplete():
		w.gaps.add(w.d.mark(r))
	}
}

func (w *captured) review() {
	if w.tls.count > 0 && w.d.now().Sub(w.tls.last) > findingLife {
		w.tls = encryptedConns{}
	}
}

func (w *captured) reportProbes(out *reporter) {
	var sum evidence
	var hosts, servers names
	for way, probes := range w.probes.All() {
		if probes.count >= minProbes {
			sum.merge(probes)
			hosts.add(way.host.String())
			servers.add(way.server.String())
		}
	}
	if sum.count == 0 {
		return
	}
	f := out.add(healthChecks, &sum, Subject{})
	f.say("%s from %s to %s in %s carried nothing, as health checks do.", textfmt.Count(sum.count, "connection"), hosts, servers, textfmt.Duration(sum.span()))
	f.Subject.Address = hosts.only()
	f.Filter = "type == probe"
}

func (w *captured) reportEncrypted(out *reporter) {
	sum := &w.tls
	if sum.count == 0 {
		return
	}
	f := out.add(encrypted, &sum.evidence, Subject{})
	f.say("%s from %s to %s %s TLS, and cannot be read%s.",
		textfmt.Count(sum.count, "connection"), sum.hosts, sum.servers, plural(sum.count, "uses", "use"), sum.reasons.after(": "))
	f.Subject.Address = sum.servers.only()
	f.Filter = anyOf("type == tls", frames(sum.introduction))
}

func (w *captured) reportLoss(out *reporter) {
	run := &w.d.run
	streams := &run.Reassembly
	lacksPackets := streams.Gaps > 0 || run.Capture.Dropped > 0 || streams.CutBytes > 0 || w.d.oneSided() > 0
	if !lacksPackets || !run.LacksPackets() {
		return
	}
	warnings := run.Warnings()
	if len(warnings) == 0 {
		return
	}
	f := out.add(captureLoss, &w.gaps, Subject{})
	f.say("The capture is not complete: %s.", strings.Join(warnings, "; "))
	if run.Capture.Excerpt {
		f.Advice = "Examine the capture that this file was saved from, if it was kept."
	}
	if w.gaps.count > 0 {
		f.Filter = "type == gap || incomplete"
		return
	}
	f.selected = true
	f.Count = 1
	f.First = run.First
	f.Last = run.Now
}
