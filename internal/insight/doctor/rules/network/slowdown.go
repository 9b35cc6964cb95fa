package network

import (
	"cmp"
	"net/netip"
	"slices"
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/bounded"
	"rmqsniff/internal/insight/audit"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/insight/doctor/rules/phrase"
	"rmqsniff/internal/insight/show"
	"rmqsniff/internal/model"
	"rmqsniff/internal/prose"
)

// Slowdown is the rule slowdown.
var Slowdown = &doctor.Rule{
	ID:       "slowdown",
	Severity: doctor.Warning,
	Breaks:   []audit.Promise{audit.Answers, audit.Stores, audit.Delivers},
	Meaning:  "A server stays slow for a long time, although few of its answers, or none, take a second.",
	Fires: "In each of four successive spans of 5 s, a quarter of its answers take over 250 ms, " +
		"or their median is above 100 ms and ten times its earlier level.",
	Quiet: "One burst, start-up, polls, requests that are never answered, time lost in the network, and what slow-response already says.",
	Advice: "Look on the server for something that lasts: CPU throttling of its container (nr_throttled in cpu.stat), other programs on the host, " +
		"frequent collections in the GC log, a saturated disk (iostat -x), or a slow slave of a SYNC_MASTER.",
	Explains: []doctor.Link{{Effects: []string{"slowdown"}, Same: doctor.Proxy}},
	Watch:    watchSlowdowns,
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
)

// slowdowns watches each server's pace, span by span.
type slowdowns struct {
	*doctor.Pass
	paces *bounded.Table[netip.AddrPort, pace]
	cases *doctor.Cases[netip.AddrPort, slowSpans]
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
	doctor.Evidence
	spans, answers   int64
	threshold, worst time.Duration
	level            time.Duration // before them
	hosts, requests  prose.List
}

func watchSlowdowns(p *doctor.Pass) {
	w := &slowdowns{Pass: p, paces: doctor.NewTable[netip.AddrPort, pace](p, "servers' paces", time.Hour)}
	w.cases = doctor.NewCases(p, w.report)
	p.OnResponse(w.answered)
	p.OnReview(w.review)
}

func (w *slowdowns) answered(step *model.Step) {
	r, request := step.Response, step.Request
	if request == nil || !request.FromClient || request.Retransmissions > 0 || model.IsPoll(request) {
		return
	}
	took := w.Split(step).SurelyInServer()
	p := w.paces.Touch(r.Conn.Server)
	threshold := w.threshold(p)
	if took > threshold && request.AsksConsumer() {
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
	if took > w.Slow/4 {
		p.overLong++
	}
	latency, _ := r.Elapsed()
	p.span.Add(w.Mark(r))
	p.span.worst = max(p.span.worst, latency)
	p.span.hosts.Add(phrase.Host(r))
	p.span.requests.Add(phrase.Request(r))
}

// threshold is the time above which an answer counts as slow, in one of the rule's two ways.
func (w *slowdowns) threshold(p *pace) time.Duration {
	if p.level == 0 {
		return w.Slow / 4
	}
	// --slow moves all the limits alike.
	least := time.Duration(float64(slowMedian) * float64(w.Slow) / float64(doctor.DefaultSlow))
	return min(w.Slow/4, max(least, slowerBy*p.level))
}

// endSpan judges the current span, and begins the one that holds now.
func (w *slowdowns) endSpan(server netip.AddrPort, p *pace, now capture.Time) {
	span := &p.span
	span.threshold = w.threshold(p)
	quarterIsSlow := 4*p.overLong >= span.answers
	medianIsSlow := 2*span.Count > span.answers
	hasEnough := span.answers >= minSpanAnswers
	if hasEnough && (quarterIsSlow || medianIsSlow) {
		span.spans = 1
		span.level = p.level
		p.run.join(span)
	} else {
		p.run = slowSpans{}
	}
	if p.run.spans == minSlowSpans {
		w.cases.Open(server).join(&p.run)
	} else if p.run.spans > minSlowSpans {
		w.cases.Open(server).join(span)
	}
	if hasEnough {
		slices.Sort(p.sample)
		median := max(p.sample[len(p.sample)/2], time.Microsecond)
		p.level = min(cmp.Or(p.level, median), median)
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

func (s *slowSpans) join(other *slowSpans) {
	if s.spans == 0 {
		s.level = other.level
		s.threshold = other.threshold
	}
	s.Merge(&other.Evidence)
	s.spans += other.spans
	s.answers += other.answers
	s.threshold = min(s.threshold, other.threshold)
	s.worst = max(s.worst, other.worst)
	s.hosts.Merge(other.hosts)
	s.requests.Merge(other.requests)
}

func (w *slowdowns) review() {
	for server, p := range w.paces.All() {
		if p.span.answers > 0 && w.Now().Sub(p.began) >= paceSpan {
			w.endSpan(server, p, w.Now())
		}
	}
}

func (w *slowdowns) report(server netip.AddrPort, sum *slowSpans) {
	f := w.Report(&sum.Evidence, doctor.Subject{Address: server.String()})
	f.Server = server
	f.Clients = sum.hosts
	f.Say("%s was slow for %s: %d of %d answers took over %s in the server, at worst %s (%s from %s).", w.Name(server),
		time.Duration(sum.spans)*paceSpan, sum.Count, sum.answers, sum.threshold, sum.worst, sum.requests, sum.hosts)
	if sum.level > 0 && slowerBy*sum.level <= sum.threshold {
		f.Say("Its median had been %s.", sum.level)
	}
	f.Filter = show.All(show.At("server", server), "!poll") // the quick answers show its earlier level
}
