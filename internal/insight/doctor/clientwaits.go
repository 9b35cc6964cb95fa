package doctor

import (
	"net/netip"
	"slices"
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/insight/ledger"
	"rmqsniff/internal/insight/recent"
	"rmqsniff/internal/record"
	"rmqsniff/internal/textfmt"
)

var clientWait = &Rule{
	ID:       "client-wait",
	Severity: Warning,
	Meaning:  "Messages wait inside a producer before they are sent. The application sees slow sends, although the broker answers quickly.",
	Fires:    "Ten or more sends of one producer leave it 1 s or more after their born time, over and above that host's smallest such difference.",
	Quiet: "A clock that is wrong or is being set, a send that is tried again, messages that a proxy or a broker forwards, " +
		"and sends that all carry one born time.",
	Advice: "Look in the producer's process: a burst of asynchronous sends that queue up, a pause in its GC log, or CPU throttling. " +
		"Send at a steadier pace, or in batches. This wait counts against sendMsgTimeout.",
}

const minLateSends = 10

// clientWaits watches how long messages take to leave their producer. clocks feeds it.
type clientWaits struct {
	d         *Doctor
	producers *recent.Table[producerKey, producer]
	found     *recent.Table[producerKey, lateSends]
}

type producerKey struct {
	host  netip.Addr
	group string
}

type producer struct {
	// newestBorn is the latest born time that it has sent, and newestSent when it first did.
	newestBorn, newestSent capture.Time
	ages                   ageTrend
	// oldest is the sends with the largest ages that do not count as late. They may, once the host shows a smaller age.
	oldest []agedSend
	// late is the latest run of late sends, until it is long enough to be a finding.
	late lateSends
}

type agedSend struct {
	ledger.Mark
	age time.Duration
}

type lateSends struct {
	evidence
	longest time.Duration
	server  netip.AddrPort
}

// ageTrend is how the ages of a producer's sends have moved.
type ageTrend struct {
	first, latest, least, most time.Duration
	largestRise, largestFall   time.Duration // from one send to the next
	known                      bool
}

func newClientWaits(d *Doctor) *clientWaits {
	w := &clientWaits{
		d:         d,
		producers: newTable[producerKey, producer](d, "producers", ageMemory),
		found:     newFindings[producerKey, lateSends](d, clientWait),
	}
	d.onReview(w.review)
	d.onReport(w.report)
	return w
}

func (w *clientWaits) producerOf(r *record.Record) *producer {
	return w.producers.Touch(producerKey{host: r.Conn.Client.Addr(), group: r.Group})
}

// isRepeat reports whether a send is a second try. Messages leave in about the order of their birth,
// so one that comes long after a younger one, or after one of the same age, has left before.
func (p *producer) isRepeat(born, sent capture.Time, slow time.Duration) bool {
	clockWasSetBack := p.newestBorn.Sub(born) > time.Minute
	if born > p.newestBorn || clockWasSetBack {
		p.newestBorn = born
		p.newestSent = sent
		return false
	}
	return p.newestBorn.Sub(born) >= slow/2 || sent.Sub(p.newestSent) >= slow/2
}

// sent takes a send, its age, and the smallest age of its host.
func (w *clientWaits) sent(p *producer, r *record.Record, age, smallest time.Duration) {
	p.ages.add(age)
	if p.late.count > 0 && r.Time.Sub(p.late.last) > ageMemory {
		p.late = lateSends{}
	}
	p.late.server = r.Conn.Server
	for len(p.oldest) > 0 && p.oldest[0].age-smallest >= w.d.slow {
		p.late.note(p.oldest[0], smallest)
		p.oldest = p.oldest[1:]
	}
	if age-smallest >= w.d.slow {
		p.late.note(agedSend{Mark: w.d.mark(r), age: age}, smallest)
		return
	}
	place := len(p.oldest)
	for place > 0 && p.oldest[place-1].age < age {
		place--
	}
	if place < minLateSends {
		p.oldest = p.oldest[:min(len(p.oldest), minLateSends-1)]
		p.oldest = slices.Insert(p.oldest, place, agedSend{Mark: w.d.mark(r), age: age})
	}
}

func (l *lateSends) note(send agedSend, smallest time.Duration) {
	l.add(send.Mark)
	l.longest = max(l.longest, send.age-smallest)
}

func (c *ageTrend) add(age time.Duration) {
	if !c.known {
		*c = ageTrend{first: age, latest: age, least: age, most: age, known: true}
	}
	c.largestRise = max(c.largestRise, age-c.latest)
	c.largestFall = max(c.largestFall, c.latest-age)
	c.latest = age
	c.least = min(c.least, age)
	c.most = max(c.most, age)
}

// looksLikeAClock reports whether the ages stand still, or jumped once and stayed. A wait builds up, or passes.
func (c *ageTrend) looksLikeAClock(slow time.Duration) bool {
	spread := c.most - c.least
	nearlyAll := spread / 5 * 4
	wasSetBack := c.largestRise >= nearlyAll && c.latest-c.least >= nearlyAll
	wasSetForward := c.largestFall >= nearlyAll && c.first-c.least >= nearlyAll
	return spread < slow/5 || wasSetBack || wasSetForward
}

func (w *clientWaits) review() {
	for key, p := range w.producers.All() {
		if p.late.count == 0 || p.ages.looksLikeAClock(w.d.slow) {
			continue
		}
		if p.late.count < minLateSends && w.found.Get(key) == nil {
			continue
		}
		sum := w.found.Touch(key)
		sum.merge(&p.late.evidence)
		sum.longest = max(sum.longest, p.late.longest)
		sum.server = p.late.server
		p.late = lateSends{}
	}
}

func (w *clientWaits) report(out *reporter) {
	for key, sum := range w.found.All() {
		who := "The producer on " + key.host.String()
		if key.group != "" {
			who = "Producer group " + key.group + " on " + key.host.String()
		}
		f := out.add(clientWait, &sum.evidence, Subject{Group: key.group, Address: key.host.String()})
		f.say("%s held %s for %s or more before they left, at worst %s. That time passed in the client, and no latency shows it.",
			who, textfmt.Count(sum.count, "send"), w.d.slowInWords(), textfmt.Duration(sum.longest))
		f.Filter = all("send", at("client_ip", key.host)) // the prompt ones show that its clock is right
		f.server = sum.server
		f.explainedBy = func(cause *draft) bool {
			// A client cannot write while its packets are lost, or its server does not read or cannot be reached.
			isOnItsWay := cause.server == sum.server || cause.Subject.Address == sum.server.String()
			return isOnItsWay && cause.isA(networkLoss, slowReader, brokerUnreachable, vipPortBlocked)
		}
	}
}
