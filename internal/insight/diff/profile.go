// Package diff says what changed between two captures, leaving out what chance would explain.
package diff

import (
	"net/netip"
	"time"

	"rmqsniff/internal/bounded"
	"rmqsniff/internal/filter"
	"rmqsniff/internal/filter/field"
	"rmqsniff/internal/insight/stats"
	"rmqsniff/internal/model"
	"rmqsniff/internal/prose"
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
	noAnswer        prose.Format = "no answer"
	failedToConnect prose.Format = "a connection that could not be made"
)

// Profile is a model.Reader that sums up one capture.
type Profile struct {
	hubs    []netip.Addr
	filter  *filter.Filter
	subject field.Subject

	activities map[subject]*activity
	settings   map[setting][]string
	ends       map[*record.Conn]*ends
	exchanges  int64
	span       time.Duration
	share      *bounded.Share
	dropped    int64 // sightings of what there was no room for
}

// ends caches what is looked up for each frame of a connection.
type ends struct {
	client, server           *activity
	clientKnown, serverKnown bool // the release has been noted
}

// NewProfile returns a Profile of the exchanges that the filter selects, which may be nil.
func NewProfile(m *model.Model, selection *filter.Filter) *Profile {
	p := &Profile{
		filter:     selection,
		activities: map[subject]*activity{},
		settings:   map[setting][]string{},
		ends:       map[*record.Conn]*ends{},
		share:      m.Memory.Share(bounded.Sole / 2), // a comparison has two
	}
	m.Add(p, model.Timing)
	m.OnEnded(func(conn *record.Conn) { delete(p.ends, conn) })
	m.OnProgress(func() {
		p.span = max(time.Second, m.Run.Now.Sub(m.Run.First))
		p.hubs = m.Hubs()
	})
	return p
}

// IsEmpty reports whether there is nothing to compare.
func (p *Profile) IsEmpty() bool { return len(p.activities) == 0 }

// Step implements model.Reader.
func (p *Profile) Step(step *model.Step) {
	r := step.Record
	switch {
	case step.Ends() && p.filter.MatchExchange(&p.subject, step.Request, step.Response):
		p.countExchange(&step.Exchange)
	case r != nil && r.Type.IsFailedConnect() && p.filter.MatchExchange(&p.subject, r, nil):
		a := p.activityOf(subject{kind: server, address: r.Conn.Server})
		a.exchanges++
		p.countFailure(a, failedToConnect.String())
	}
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
	fits := bytes <= 0 || p.share.Fits(bytes)
	if fits {
		p.share.Add(bytes)
	} else {
		p.dropped++
	}
	return fits
}

func (p *Profile) countExchange(e *model.Exchange) {
	request, response, last := e.Request, e.Response, e.Last()
	p.exchanges++
	both := p.endsOf(request.Conn)
	both.client.events.add(1, last.Time)
	both.client.exchanges++
	both.server.events.add(1, last.Time)
	both.server.exchanges++
	p.countLatency(both.server, response)
	p.noteReleases(both, request, response)
	p.noteSettings(request, response)

	if request.Op.Action == record.Send {
		p.countSend(e)
		return
	}
	a := p.activityOf(subject{kind: requests, name: request.RequestTitle()})
	a.events.add(1, last.Time)
	p.countResult(a, request, response)
	a.fetches = request.Op.Action == record.Pull || request.Op.Action == record.Pop
	if a.fetches {
		p.countDeliveries(e)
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

func (p *Profile) countSend(e *model.Exchange) {
	request, response, last := e.Request, e.Response, e.Last()
	if request.Repeats() {
		return
	}
	messages := max(1, e.ClientFlow().Stored)
	a := p.activityOf(subject{kind: sends, topic: request.Topic})
	a.events.add(messages, last.Time)
	a.sizes.add(float64(request.BodySize()) / float64(messages))
	p.countResult(a, request, response)
	if request.Group != "" && !record.IsSystemGroup(request.Group) {
		p.activityOf(subject{kind: producerGroup, name: request.Group}).events.add(1, last.Time)
	}
}

func (p *Profile) countDeliveries(e *model.Exchange) {
	r := e.Last()
	if r.Group == "" || record.IsSystemGroup(r.Group) {
		return
	}
	p.activityOf(subject{kind: consumerGroup, name: r.Group}).events.add(1, r.Time)
	delivered := e.ClientFlow().Delivered
	if delivered > 0 {
		p.activityOf(subject{kind: deliveries, name: r.Group, topic: r.Topic}).events.add(delivered, r.Time)
	}
}

func (p *Profile) countResult(a *activity, request, response *record.Record) {
	a.exchanges++
	p.countLatency(a, response)
	switch {
	case response != nil && response.Status >= record.Warning:
		p.countFailure(a, response.Title())
	case response == nil && request.Outcome == record.Unanswered:
		p.countFailure(a, noAnswer.String())
	}
}

func (p *Profile) countLatency(a *activity, response *record.Record) {
	if response == nil || response.Poll {
		return
	}
	// When memory is short, a distribution that could still grow takes no more times.
	if p.share.IsOverdrawn() && !a.latency.IsBounded() {
		p.dropped++
		return
	}
	elapsed, _ := response.Elapsed()
	a.latency.Add(elapsed)
	size := a.latency.Footprint()
	p.share.Add(size - a.size)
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
