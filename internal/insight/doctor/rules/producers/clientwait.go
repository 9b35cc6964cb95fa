// Package producers has the rules about the programs that send.
package producers

import (
	"net/netip"
	"slices"
	"time"

	"rmqsniff/internal/bounded"
	"rmqsniff/internal/insight/audit"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/insight/doctor/rules/phrase"
	"rmqsniff/internal/insight/show"
	"rmqsniff/internal/model"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
)

// ClientWait is the rule client-wait.
var ClientWait = &doctor.Rule{
	ID:       "client-wait",
	Severity: doctor.Warning,
	Breaks:   []audit.Promise{audit.Stores},
	Meaning:  "Messages wait inside a producer before they are sent. The application sees slow sends, although the broker answers quickly.",
	Fires:    "Ten or more sends of one producer leave it 1 s or more after their born time, over and above that host's smallest such difference.",
	Quiet: "A clock that is wrong or is being set, a send that is tried again, messages that a proxy or a broker forwards, " +
		"and sends that all carry one born time.",
	Advice: "Look in the producer's process: a burst of asynchronous sends that queue up, a pause in its GC log, or CPU throttling. " +
		"Send at a steadier pace, or in batches. This wait counts against sendMsgTimeout.",
	Watch: watchClientWaits,
}

const (
	minLateSends = 10
	// lateMemory is how long late sends are kept that are too few for a finding.
	lateMemory = 10 * time.Minute
)

// clientWaits watches how long messages take to leave their producer.
type clientWaits struct {
	*doctor.Pass
	producers *bounded.Table[producerKey, producer]
	cases     *doctor.Cases[producerKey, lateSends]
}

type producerKey struct {
	host  netip.Addr
	group string
}

type producer struct {
	ages ageTrend
	// oldest is the sends with the largest ages that do not count as late. They may, once the host shows a smaller age.
	oldest []agedSend
	// late is the latest run of late sends, until it is long enough to be a finding.
	late lateSends
}

type agedSend struct {
	model.Mark
	age time.Duration
}

type lateSends struct {
	doctor.Evidence
	longest time.Duration
	server  netip.AddrPort
}

// ageTrend is how the ages of a producer's sends have moved.
type ageTrend struct {
	first, latest, least, most time.Duration
	largestRise, largestFall   time.Duration // from one send to the next
	known                      bool
}

func watchClientWaits(p *doctor.Pass) {
	w := &clientWaits{Pass: p, producers: doctor.NewTable[producerKey, producer](p, "producers' waits", lateMemory)}
	w.cases = doctor.NewCases(p, w.report)
	p.OnRequest(w.sent, record.Send)
	p.OnReview(w.review)
}

func (w *clientWaits) sent(step *model.Step) {
	r, birth := step.Record, step.Birth
	if birth.Clock == nil || birth.IsRetry || birth.InWholeSeconds {
		return
	}
	p := w.producers.Touch(producerKey{host: r.Conn.Client.Addr(), group: r.Group})
	p.ages.add(birth.Age)
	if p.late.Count > 0 && r.Time.Sub(p.late.Last) > lateMemory {
		p.late = lateSends{}
	}
	p.late.server = r.Conn.Server

	place := len(p.oldest)
	for place > 0 && p.oldest[place-1].age < birth.Age {
		place--
	}
	if place < minLateSends {
		p.oldest = slices.Insert(p.oldest, place, agedSend{Mark: w.Mark(r), age: birth.Age})
	}
	late := 0
	for late < len(p.oldest) && birth.Clock.InClient(p.oldest[late].age) >= w.Slow {
		p.late.Add(p.oldest[late].Mark)
		p.late.longest = max(p.late.longest, birth.Clock.InClient(p.oldest[late].age))
		late++
	}
	p.oldest = slices.Delete(p.oldest, 0, late)
	p.oldest = p.oldest[:min(len(p.oldest), minLateSends)]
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
		isEnough := p.late.Count >= minLateSends || p.late.Count > 0 && w.cases.Get(key) != nil
		if !isEnough || p.ages.looksLikeAClock(w.Slow) {
			continue
		}
		sum := w.cases.Open(key)
		sum.Merge(&p.late.Evidence)
		sum.longest = max(sum.longest, p.late.longest)
		sum.server = p.late.server
		p.late = lateSends{}
	}
}

func (w *clientWaits) report(key producerKey, sum *lateSends) {
	who := prose.Sprintf("producer group %s on %s", key.group, key.host)
	if key.group == "" {
		who = prose.Sprintf("the producer on %s", key.host)
	}
	f := w.Report(&sum.Evidence, doctor.Subject{Group: key.group, Address: key.host.String()})
	f.Server = sum.server
	f.Say("%s held %d sends for %s or more before they left, at worst %s. That time passed in the client, and is in no request's latency.",
		prose.Phrase(who), sum.Count, phrase.Threshold(w.Slow), sum.longest)
	f.Filter = show.All("send", show.At("client_ip", key.host)) // the prompt ones show that its clock is right
}
