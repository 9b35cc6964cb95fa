package doctor

import (
	"net/netip"
	"slices"
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/insight/recent"
	"rmqsniff/internal/record"
	"rmqsniff/internal/textfmt"
)

var slowdown = &Rule{
	ID:       "slowdown",
	Severity: Warning,
	Meaning:  "A server stays slow for a long time, although few of its answers, or none, take a second.",
	Fires: "In each of four successive spans of 5 s, a quarter of its answers take over 250 ms, " +
		"or their median is above 100 ms and ten times its earlier level.",
	Quiet: "One burst, start-up, polls, requests that are never answered, time lost in the network, and what slow-response already says.",
	Advice: "Look on the server for something that lasts: CPU throttling of its container (nr_throttled in cpu.stat), other programs on the host, " +
		"frequent collections in the GC log, a saturated disk (iostat -x), or a slow slave of a SYNC_MASTER.",
}

const (
	paceSpan       = 5 * time.Second
	minSlowSpans   = 4
	minSpanAnswers = 3
	// A median counts as slow above slowMedian, if it is also slowerBy times the earlier level.
	slowMedian = 100 * time.Millisecond
	slowerBy   = 10
	// medianSample is how many answers of a span go into its median.
	medianSample = 63
	// delayedAck is how long a server's TCP may put off an acknowledgement, in the hope of sending it with the answer.
	delayedAck = 50 * time.Millisecond
)

// slowdowns watches each server's pace, span by span.
type slowdowns struct {
	d     *Doctor
	paces *recent.Table[netip.AddrPort, pace]
	found *recent.Table[netip.AddrPort, slowSpans]
}

// pace is a server's current span, and what the spans before it showed.
type pace struct {
	began    capture.Time
	sample   []time.Duration
	overLong int64     // the answers that took over a quarter of the slow time
	span     slowSpans // the current one
	run      slowSpans // the successive slow ones before it
	// level is the lowest median of a span, or 0.
	level time.Duration
}

// slowSpans adds up spans. Its evidence is the answers that took longer than threshold.
type slowSpans struct {
	evidence
	spans, answers   int64
	threshold, worst time.Duration
	level            time.Duration // before them
	hosts, requests  names
}

func watchSlowdowns(d *Doctor) {
	w := &slowdowns{
		d:     d,
		paces: newTable[netip.AddrPort, pace](d, "servers' paces", time.Hour),
		found: newFindings[netip.AddrPort, slowSpans](d, slowdown),
	}
	d.onAnyResponse(w.answered)
	d.onReview(w.review)
	d.onReport(w.report)
}

func (w *slowdowns) answered(r *record.Record) {
	request := r.Request
	if request == nil || !request.FromClient || request.Retransmissions > 0 || isPoll(request) {
		return
	}
	took := timeInServer(r)
	p := w.paces.Touch(r.Conn.Server)
	threshold := w.threshold(p)
	if took > threshold && (request.AsksConsumer() || request.Acked == 0) {
		return
	}
	if r.Time.Sub(p.began) >= paceSpan {
		w.endSpan(r.Conn.Server, p, r.Time)
	}
	p.span.answers++
	if len(p.sample) < medianSample {
		p.sample = append(p.sample, took)
	}
	if took <= threshold {
		return
	}
	if took > w.d.slow/4 {
		p.overLong++
	}
	latency, _ := r.Elapsed()
	p.span.add(w.d.mark(r))
	p.span.worst = max(p.span.worst, latency)
	p.span.hosts.add(host(r))
	p.span.requests.add(requestName(r))
}

// threshold is the time above which an answer counts as slow, in one of the rule's two ways.
func (w *slowdowns) threshold(p *pace) time.Duration {
	if p.level == 0 {
		return w.d.slow / 4
	}
	// --slow moves all the limits alike.
	least := time.Duration(float64(slowMedian) * float64(w.d.slow) / float64(defaultSlow))
	return min(w.d.slow/4, max(least, slowerBy*p.level))
}

// endSpan judges the current span, and begins the one that holds now.
func (w *slowdowns) endSpan(server netip.AddrPort, p *pace, now capture.Time) {
	span := &p.span
	span.threshold = w.threshold(p)
	quarterIsSlow := 4*p.overLong >= span.answers
	medianIsSlow := 2*span.count > span.answers
	hasEnough := span.answers >= minSpanAnswers
	if hasEnough && (quarterIsSlow || medianIsSlow) {
		span.spans = 1
		span.level = p.level
		p.run.join(span)
		w.extendFinding(server, p)
	} else {
		p.run = slowSpans{}
	}
	if hasEnough {
		slices.Sort(p.sample)
		median := max(p.sample[len(p.sample)/2], time.Microsecond)
		if p.level == 0 || median < p.level {
			p.level = median
		}
	}
	p.began = p.began.Add(paceSpan)
	if now.Sub(p.began) >= paceSpan { // a span without answers has passed
		p.began = now
		p.run = slowSpans{}
	}
	p.sample = p.sample[:0]
	p.overLong = 0
	p.span = slowSpans{}
}

func (w *slowdowns) extendFinding(server netip.AddrPort, p *pace) {
	switch {
	case p.run.spans == minSlowSpans:
		w.found.Touch(server).join(&p.run)
	case p.run.spans > minSlowSpans:
		w.found.Touch(server).join(&p.span)
	}
}

func (s *slowSpans) join(other *slowSpans) {
	if s.spans == 0 {
		s.level = other.level
		s.threshold = other.threshold
	}
	s.merge(&other.evidence)
	s.spans += other.spans
	s.answers += other.answers
	s.threshold = min(s.threshold, other.threshold)
	s.worst = max(s.worst, other.worst)
	s.hosts.addAll(other.hosts)
	s.requests.addAll(other.requests)
}

func (w *slowdowns) review() {
	for server, p := range w.paces.All() {
		if p.span.answers > 0 && w.d.now().Sub(p.began) >= paceSpan {
			w.endSpan(server, p, w.d.now())
		}
	}
}

func (w *slowdowns) report(out *reporter) {
	for server, sum := range w.found.All() {
		lasted := time.Duration(sum.spans) * paceSpan
		f := out.add(slowdown, &sum.evidence, Subject{Address: server.String()})
		f.say("%s was slow for %s: %s took over %s in the server, at worst %s (%s from %s).", capital(w.d.server(server)),
			textfmt.Duration(lasted), share(sum.count, sum.answers, "answer"), textfmt.Duration(sum.threshold),
			textfmt.Duration(sum.worst), sum.requests, sum.hosts)
		if sum.level > 0 && slowerBy*sum.level <= sum.threshold {
			f.say("Its median had been %s.", textfmt.Duration(sum.level))
		}
		f.Filter = all(at("server", server), "!poll") // the quick answers show its earlier level
		f.server = server
		f.hosts = sum.hosts
		brokerBehindIsSlow := w.d.relayedFrom(slowdown, server)
		f.explainedBy = func(cause *draft) bool {
			if cause.server != server {
				return brokerBehindIsSlow(cause)
			}
			return cause.isA(slowResponse, replicationWait, weakDurability) && 2*cause.Count >= sum.count
		}
	}
}
