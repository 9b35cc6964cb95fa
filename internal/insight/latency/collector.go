package latency

import (
	"net/netip"
	"time"

	"rmqsniff/internal/budget"
	"rmqsniff/internal/filter"
	"rmqsniff/internal/filter/field"
	"rmqsniff/internal/insight/stats"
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
	usual                   roundTrip
	producer                *producer       // nil until it sends
	ages                    []time.Duration // not yet in client
	size                    int
}

// Collector is a record.Sink that splits the time of each exchange. Long polls are left
// out, because a broker holds them on purpose.
type Collector struct {
	record.Ignore
	filter *filter.Filter
	top    int
	room   int // the bytes that are left

	pairs       map[pairKey]*pair
	other       pair // takes the exchanges of the pairs for which there is no room
	latest      *pair
	latestKey   pairKey
	producers   map[netip.Addr]*producer
	slowest     ranking // by the time outside the client
	exact       int64
	polls       int64
	failedConns int64
	subject     field.Subject
}

// New returns a Collector of the exchanges that the filter selects, which may be nil. It keeps the top slowest.
func New(selection *filter.Filter, top int, memory budget.Budget) *Collector {
	return &Collector{
		filter:    selection,
		top:       top,
		room:      memory.For(budget.Results),
		pairs:     map[pairKey]*pair{},
		producers: map[netip.Addr]*producer{},
	}
}

// Record implements record.Sink.
func (c *Collector) Record(r *record.Record) {
	couldNotConnect := r.Type.IsFailedConnect()
	if couldNotConnect && !r.Hidden {
		c.failedConns++
	}
	if r.Request == nil || !c.selects(r.Request, r) {
		return
	}
	p := c.pairOf(r.Conn)
	late := r.Request.Outcome == record.Unanswered
	if late && p.unanswered > 0 {
		p.unanswered--
	}
	if r.Request.Retransmissions > 0 {
		p.resent++
	}
	p.usual.learn(r)
	parts := split(r, p.usual)
	if parts.Exact {
		c.exact++
	}
	p.network.Add(parts.InNetwork)
	p.server.Add(parts.InServer)
	if c.slowest.admits(parts.Total(), c.top) {
		c.slowest = c.slowest.with(newExchange(r, parts), c.top)
	}
	if r.Op.Action == record.Send && p != &c.other {
		c.timeInClient(p, r, parts)
	}
	c.charge(p)
}

// Settled implements record.Sink.
func (c *Collector) Settled(r *record.Record) {
	if r.Outcome == record.Unanswered && c.selects(r, nil) {
		p := c.pairOf(r.Conn)
		p.unanswered++
		c.charge(p)
	}
}

func (c *Collector) selects(request, response *record.Record) bool {
	c.subject.Record = request
	c.subject.Partner = response
	if !request.FromClient || !c.filter.Match(&c.subject) {
		return false
	}
	if request.Poll {
		c.polls++
	}
	return !request.Poll
}

func (c *Collector) pairOf(conn *record.Conn) *pair {
	key := pairKey{client: conn.Client.Addr(), server: conn.Server, process: conn.Process}
	if c.latest == nil || key != c.latestKey {
		c.latest = c.pairs[key]
		c.latestKey = key
	}
	if c.latest == nil {
		if c.room <= 0 {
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
	c.room -= size - p.size
	p.size = size
	if !grew || c.room >= 0 || p == &c.other {
		return
	}
	p.countAges()
	c.other.merge(p)
	delete(c.pairs, c.latestKey)
	c.latest = nil
	c.room += size
}

func (p *pair) merge(other *pair) {
	p.unanswered += other.unanswered
	p.resent += other.resent
	p.client.Merge(&other.client)
	p.network.Merge(&other.network)
	p.server.Merge(&other.server)
}

func (c *Collector) timeInClient(p *pair, response *record.Record, parts Parts) {
	request := response.Request
	born, hasBorn := record.FromMillis(request.Sending().BornTime)
	// A message that is passed on keeps the born time from its producer, which is another host.
	if !hasBorn || request.Forwarded {
		return
	}
	age := request.Start.Sub(born)
	if p.producer == nil {
		p.producer = c.producerAt(p.ends.Client, age)
	}
	sender := p.producer
	sender.youngest = min(sender.youngest, age)
	sender.atClient = sender.atClient || parts.Exact
	p.ages = append(p.ages, age)
	if len(p.ages) == heldAges {
		p.countAges()
	}

	parts.InClient = age
	parts.HasClient = true
	if !sender.slowest.admits(parts.Total(), c.top) {
		return
	}
	top := c.top
	if len(sender.slowest) < top {
		if c.room <= 0 {
			top = max(1, len(sender.slowest))
		} else {
			c.room -= exchangeBytes
		}
	}
	sender.slowest = sender.slowest.with(newExchange(response, parts), top)
}

func (c *Collector) producerAt(host netip.Addr, firstAge time.Duration) *producer {
	found := c.producers[host]
	if found == nil {
		found = &producer{youngest: firstAge}
		c.producers[host] = found
	}
	return found
}

func (p *pair) countAges() {
	for _, age := range p.ages {
		p.client.Add(p.producer.inClient(age))
	}
	p.ages = p.ages[:0]
}
