// Package latency says where the time of each exchange went: in the client, in the network or in the server.
package latency

import (
	"net/netip"
	"time"

	"rmqsniff/internal/bounded"
	"rmqsniff/internal/filter"
	"rmqsniff/internal/filter/field"
	"rmqsniff/internal/insight/stats"
	"rmqsniff/internal/model"
	"rmqsniff/internal/record"
)

// Ends names a client's host and a server.
type Ends struct {
	Client                          netip.Addr
	Server                          netip.AddrPort
	ClientName, ServerName, Process string
}

func endsOf(conn *record.Conn) Ends {
	return Ends{
		Client:     conn.Client.Addr(),
		Server:     conn.Server,
		ClientName: conn.ClientName,
		ServerName: conn.ServerName,
		Process:    conn.Process,
	}
}

type pairKey struct {
	client  netip.Addr
	server  netip.AddrPort
	process string
}

const (
	// pairBytes is what a pair takes besides its times.
	pairBytes = 700
	// heldAges is how many sends of a pair wait for a fair estimate of their producer's clock.
	heldAges = 64
)

// pair is the exchanges between one client's host and one server.
type pair struct {
	ends                    Ends
	unanswered, resent      int64
	client, network, server stats.Times

	clock *model.HostClock // nil until it sends
	ages  []time.Duration  // not yet in client
	size  int
}

// producer is a host that sends, by a clock of its own.
type producer struct {
	clock   *model.HostClock
	slowest ranking // by the time that includes any difference between the clocks
}

// Collector is a model.Reader that sums up how the time of each exchange is split. Long polls are left
// out, because a broker holds them on purpose.
type Collector struct {
	model  *model.Model
	filter *filter.Filter
	top    int
	share  *bounded.Share

	pairs     map[pairKey]*pair
	other     pair // takes the exchanges of the pairs for which there is no room
	latest    *pair
	latestKey pairKey
	producers map[netip.Addr]*producer
	slowest   ranking // by the time outside the client

	exact, doubtful, polls, failedConns int64
	subject                             field.Subject
}

// New returns a Collector of the exchanges that the filter selects, which may be nil. It keeps the top slowest.
func New(m *model.Model, selection *filter.Filter, top int) *Collector {
	c := &Collector{
		model:     m,
		filter:    selection,
		top:       top,
		share:     m.Memory.Share(bounded.Results),
		pairs:     map[pairKey]*pair{},
		producers: map[netip.Addr]*producer{},
	}
	m.Add(c, model.Timing)
	return c
}

// Step implements model.Reader.
func (c *Collector) Step(step *model.Step) {
	r := step.Record
	switch {
	case r != nil && r.Type.IsFailedConnect() && !r.Hidden && c.filter.MatchExchange(&c.subject, r, nil):
		c.failedConns++
	case step.Request == nil:
	case step.Response != nil && c.selects(&step.Exchange):
		c.answered(step)
	case step.Response == nil && step.Request.Outcome == record.Unanswered && c.selects(&step.Exchange):
		p := c.pairOf(step.Request.Conn)
		p.unanswered++
		c.charge(p)
	}
}

func (c *Collector) answered(step *model.Step) {
	request := step.Request
	p := c.pairOf(request.Conn)
	if request.Outcome == record.Unanswered && p.unanswered > 0 {
		p.unanswered--
	}
	if request.Retransmissions > 0 {
		p.resent++
	}
	parts := Parts{Split: c.model.Split(step)}
	if parts.IsExact() {
		c.exact++
	}
	if parts.Doubtful >= model.RetransmissionTimeout {
		c.doubtful++
	}
	p.network.Add(parts.InNetwork)
	p.server.Add(parts.InServer)
	if c.slowest.admits(parts.Total(), c.top) {
		c.slowest = c.slowest.with(newExchange(step.Response, parts), c.top)
	}
	if request.Op.Action == record.Send && p != &c.other {
		c.timeInClient(p, step, parts)
	}
	c.charge(p)
}

func (c *Collector) selects(e *model.Exchange) bool {
	if !e.Request.FromClient || !c.filter.MatchExchange(&c.subject, e.Request, e.Response) {
		return false
	}
	if e.Request.Poll && !e.Late {
		c.polls++
	}
	return !e.Request.Poll
}

func (c *Collector) pairOf(conn *record.Conn) *pair {
	key := pairKey{client: conn.Client.Addr(), server: conn.Server, process: conn.Process}
	if c.latest == nil || key != c.latestKey {
		c.latest = c.pairs[key]
		c.latestKey = key
	}
	if c.latest == nil {
		if !c.share.Fits(pairBytes) {
			return &c.other
		}
		c.latest = &pair{}
		c.pairs[key] = c.latest
	}
	c.latest.ends = endsOf(conn) // the names may have come late
	return c.latest
}

// charge takes what a pair has grown from the room that is left. A pair that
// outgrows the room is merged into other, which keeps the totals whole.
func (c *Collector) charge(p *pair) {
	size := pairBytes + p.client.Footprint() + p.network.Footprint() + p.server.Footprint()
	grew := p.size > 0 && size > p.size
	c.share.Add(size - p.size)
	p.size = size
	if !grew || !c.share.IsOverdrawn() || p == &c.other {
		return
	}
	p.countAges()
	c.other.merge(p)
	delete(c.pairs, c.latestKey)
	c.latest = nil
	c.share.Add(-size)
}

func (p *pair) merge(other *pair) {
	p.unanswered += other.unanswered
	p.resent += other.resent
	p.client.Merge(&other.client)
	p.network.Merge(&other.network)
	p.server.Merge(&other.server)
}

func (c *Collector) timeInClient(p *pair, step *model.Step, parts Parts) {
	birth := c.model.BirthOfAnswered(step)
	if birth.Clock == nil {
		return
	}
	if p.clock != birth.Clock || len(p.ages) == heldAges {
		p.countAges()
	}
	p.clock = birth.Clock
	p.ages = append(p.ages, birth.Age)

	sender := c.producers[p.ends.Client]
	if sender == nil {
		sender = &producer{}
		c.producers[p.ends.Client] = sender
	}
	sender.clock = birth.Clock
	parts.InClient = birth.Age
	parts.HasClient = true
	if !sender.slowest.admits(parts.Total(), c.top) {
		return
	}
	top := c.top
	if len(sender.slowest) < top && !c.share.Take(exchangeBytes) {
		top = max(1, len(sender.slowest))
	}
	sender.slowest = sender.slowest.with(newExchange(step.Response, parts), top)
}

func (p *pair) countAges() {
	for _, age := range p.ages {
		p.client.Add(p.clock.InClient(age))
	}
	p.ages = p.ages[:0]
}
