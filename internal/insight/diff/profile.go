// Package diff says what changed between two captures, leaving out what chance would explain.
package diff

import (
	"cmp"
	"net/netip"
	"time"

	"rmqsniff/internal/budget"
	"rmqsniff/internal/filter"
	"rmqsniff/internal/filter/field"
	"rmqsniff/internal/insight/stats"
	"rmqsniff/internal/record"
)

// kind is a sort of thing that both captures may show.
type kind uint8

const (
	sends      kind = iota // to a topic
	deliveries             // from a topic to a group
	requests               // of one name, other than sends
	server
	client
	producerGroup
	consumerGroup
)

// subject is one such thing. Only the parts that its kind needs are set.
type subject struct {
	kind        kind
	name, topic string
	address     netip.AddrPort
}

// activity is what a capture shows of a subject.
type activity struct {
	// events are messages for sends and deliveries, and requests for the rest.
	events    series
	exchanges int64
	latency   stats.Times
	sizes     sizes
	failures  map[string]int64 // by the name of the result
	fetches   bool             // its requests are pulls or pops, whose rate only follows that of the messages
	label     string           // the name of an address
	size      int              // the bytes that latency has been charged for
}

const (
	activityBytes = 400
	failureBytes  = 128
	// noAnswer and failedToConnect stand among the names of results.
	noAnswer        = "no answer"
	failedToConnect = "a connection that could not be made"
)

// Profile is a record.Sink that sums up one capture.
type Profile struct {
	record.Ignore
	filter  *filter.Filter
	subject field.Subject

	activities map[subject]*activity
	settings   map[setting][]string
	ends       map[*record.Conn]*ends
	exchanges  int64
	span       time.Duration
	room       int   // the bytes that are left
	dropped    int64 // sightings of what there was no room for
}

// ends caches what is looked up for each frame of a connection.
type ends struct {
	client, server           *activity
	clientKnown, serverKnown bool // the release has been noted
}

// NewProfile returns a Profile of the exchanges that the filter selects, which may be nil.
func NewProfile(selection *filter.Filter, memory budget.Budget) *Profile {
	// A comparison has two profiles, and runs no ledger and no rules.
	const share = (budget.Results + budget.Ledger + budget.Rules) / 2
	return &Profile{
		filter:     selection,
		activities: map[subject]*activity{},
		settings:   map[setting][]string{},
		ends:       map[*record.Conn]*ends{},
		room:       memory.For(share),
	}
}

// IsEmpty reports whether there is nothing to compare.
func (p *Profile) IsEmpty() bool { return len(p.activities) == 0 }

// Record implements record.Sink.
func (p *Profile) Record(r *record.Record) {
	switch r.Type {
	case record.Oneway:
		p.countExchange(r, nil)
	case record.Response:
		if r.Request != nil && r.Request.Outcome == record.Answered { // a late one's request has been counted
			p.countExchange(r.Request, r)
		}
	case record.Refused, record.Unreachable, record.Timeout:
		if p.selects(r, nil) {
			a := p.activityOf(subject{kind: server, address: r.Conn.Server})
			a.exchanges++
			p.countFailure(a, failedToConnect)
		}
	}
}

// Settled implements record.Sink.
func (p *Profile) Settled(r *record.Record) { p.countExchange(r, nil) }

// Ended implements record.Sink.
func (p *Profile) Ended(conn *record.Conn) { delete(p.ends, conn) }

// Progress implements record.Sink.
func (p *Profile) Progress(report *record.Report) error {
	p.span = max(time.Second, report.Now.Sub(report.First))
	return nil
}

func (p *Profile) selects(request, response *record.Record) bool {
	p.subject.Record = request
	p.subject.Partner = response
	return p.filter.Match(&p.subject)
}

// activityOf returns a subject's activity. If there is no room for a new one, it returns one that is not kept.
func (p *Profile) activityOf(s subject) *activity {
	a := p.activities[s]
	if a != nil {
		return a
	}
	a = &activity{}
	if p.take(activityBytes + len(s.name) + len(s.topic)) {
		p.activities[s] = a
	}
	return a
}

// take reports whether there is room for so many more bytes, and takes them if so.
func (p *Profile) take(bytes int) bool {
	if bytes > p.room {
		p.dropped++
		return false
	}
	p.room -= bytes
	return true
}

func (p *Profile) countExchange(request, response *record.Record) {
	if !p.selects(request, response) {
		return
	}
	p.exchanges++
	last := cmp.Or(response, request)
	both := p.endsOf(request.Conn)
	both.client.events.add(1, last.Time)
	both.client.exchanges++
	both.server.events.add(1, last.Time)
	both.server.exchanges++
	p.countLatency(both.server, response)
	p.noteReleases(both, request, response)
	p.noteSettings(request, response)

	if request.Op.Action == record.Send {
		p.countSend(request, response)
		return
	}
	a := p.activityOf(subject{kind: requests, name: request.RequestTitle()})
	a.events.add(1, last.Time)
	p.countResult(a, request, response)
	a.fetches = request.Op.Action == record.Pull || request.Op.Action == record.Pop
	if a.fetches {
		p.countDeliveries(request, response)
	}
}

func (p *Profile) endsOf(conn *record.Conn) *ends {
	both := p.ends[conn]
	if both == nil {
		both = &ends{
			client: p.activityOf(clientAt(conn)),
			server: p.activityOf(subject{kind: server, address: conn.Server}),
		}
		p.ends[conn] = both
	}
	both.client.label = conn.ClientName
	both.server.label = conn.ServerName
	return both
}

func clientAt(conn *record.Conn) subject {
	return subject{kind: client, address: netip.AddrPortFrom(conn.Client.Addr(), 0)}
}

func (p *Profile) countSend(request, response *record.Record) {
	if request.Forwarded {
		return
	}
	last := cmp.Or(response, request)
	messages := max(1, last.StoredCount())
	a := p.activityOf(subject{kind: sends, topic: request.Topic})
	a.events.add(messages, last.Time)
	a.sizes.add(float64(request.BodySize()) / float64(messages))
	p.countResult(a, request, response)
	if request.Group != "" && !record.IsSystemGroup(request.Group) {
		p.activityOf(subject{kind: producerGroup, name: request.Group}).events.add(1, last.Time)
	}
}

func (p *Profile) countDeliveries(request, response *record.Record) {
	if request.Group == "" || record.IsSystemGroup(request.Group) {
		return
	}
	last := cmp.Or(response, request)
	p.activityOf(subject{kind: consumerGroup, name: request.Group}).events.add(1, last.Time)
	if response == nil || response.Relayed || !response.IsDelivery() {
		return
	}
	a := p.activityOf(subject{kind: deliveries, name: request.Group, topic: request.Topic})
	a.events.add(int64(len(response.Messages())), response.Time)
}

func (p *Profile) countResult(a *activity, request, response *record.Record) {
	a.exchanges++
	p.countLatency(a, response)
	switch {
	case response != nil && response.Status >= record.Warning:
		p.countFailure(a, response.Title())
	case response == nil && request.Outcome == record.Unanswered:
		p.countFailure(a, noAnswer)
	}
}

func (p *Profile) countLatency(a *activity, response *record.Record) {
	if response == nil || response.Poll {
		return
	}
	// When memory is short, a distribution that could still grow takes no more times.
	if p.room <= 0 && !a.latency.IsBounded() {
		p.dropped++
		return
	}
	elapsed, _ := response.Elapsed()
	a.latency.Add(elapsed)
	size := a.latency.Footprint()
	p.room -= size - a.size
	a.size = size
}

func (p *Profile) countFailure(a *activity, result string) {
	if a.failures[result] == 0 && !p.take(failureBytes) {
		return
	}
	if a.failures == nil {
		a.failures = map[string]int64{}
	}
	a.failures[result]++
}
