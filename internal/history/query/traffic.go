package query

import (
	"net/netip"
	"time"

	"rmqsniff/internal/insight/ledger"
	"rmqsniff/internal/insight/stats"
	"rmqsniff/internal/record"
)

// maxCounted bounds each table of a trafficCounter. It is twice what a large broker has queues.
const maxCounted = 200_000

// Traffic is the figures of one part of a cluster.
type Traffic struct {
	// Records counts those that concern the part.
	Records int64
	// In counts the messages that brokers stored, and Out those that they handed to consumers.
	In, Out int64
	// Errors counts the refusals, the requests that got no response and the failures to connect.
	Errors int64
	// P99 is of the latencies, polls aside. It is 0 if there are none.
	P99 time.Duration
}

type tally struct {
	Traffic
	latencies stats.Times
}

func (t *tally) merge(other *tally) {
	t.Records += other.Records
	t.In += other.In
	t.Out += other.Out
	t.Errors += other.Errors
	t.latencies.Merge(&other.latencies)
}

// traffic returns the figures. The tally may be nil.
func (t *tally) traffic() Traffic {
	if t == nil {
		return Traffic{}
	}
	figures := t.Traffic
	figures.P99 = t.latencies.Percentile(99)
	return figures
}

type clientKey struct {
	host    netip.Addr
	process string
}

type memberKey struct {
	group string
	conn  int64
}

// queueKey is a queue, and the group that its messages went to. For the messages that went in, group is empty.
type queueKey struct {
	group, topic string
	server       netip.AddrPort
	id           int32
}

// trafficCounter counts records by each part of the cluster that they concern.
type trafficCounter struct {
	servers map[netip.AddrPort]*tally
	topics  map[string]*tally
	groups  map[string]*tally
	clients map[clientKey]*tally
	members map[memberKey]*tally
	queues  map[queueKey]int64
	// clientNames and serverNames hold the names of the addresses that have one.
	clientNames map[netip.Addr]string
	serverNames map[netip.AddrPort]string
	// full is set once a table had no room for a new part.
	full bool
}

func newTrafficCounter() *trafficCounter {
	return &trafficCounter{
		servers:     map[netip.AddrPort]*tally{},
		topics:      map[string]*tally{},
		groups:      map[string]*tally{},
		clients:     map[clientKey]*tally{},
		members:     map[memberKey]*tally{},
		queues:      map[queueKey]int64{},
		clientNames: map[netip.Addr]string{},
		serverNames: map[netip.AddrPort]string{},
	}
}

// tallyOf returns the tally of a part, which it adds if it is new.
func tallyOf[K comparable](c *trafficCounter, table map[K]*tally, key K) *tally {
	t := table[key]
	if t != nil {
		return t
	}
	t = &tally{}
	if len(table) < maxCounted {
		table[key] = t
	} else {
		c.full = true
	}
	return t
}

// talliesOf returns those of the parts that a record concerns.
func (c *trafficCounter) talliesOf(r *record.Record, into []*tally) []*tally {
	conn := r.Conn
	into = append(into, tallyOf(c, c.servers, conn.Server))
	into = append(into, tallyOf(c, c.clients, clientKey{host: conn.Client.Addr(), process: conn.Process}))
	if r.Topic != "" {
		into = append(into, tallyOf(c, c.topics, r.Topic))
	}
	if r.Group != "" {
		into = append(into, tallyOf(c, c.groups, r.Group))
		into = append(into, tallyOf(c, c.members, memberKey{group: r.Group, conn: conn.Number}))
	}
	return into
}

// add counts a record. A message that a sidecar or a proxy passes on is counted once.
func (c *trafficCounter) add(r *record.Record) {
	var in, out int64
	if r.Type == record.Response && !r.Relayed {
		in, out = c.countMessages(r)
	}
	latency, answered := r.Elapsed()

	var room [5]*tally
	for _, t := range c.talliesOf(r, room[:0]) {
		t.Records++
		t.In += in
		t.Out += out
		if hasFailed(r) {
			t.Errors++
		}
		if answered && !r.Poll {
			t.latencies.Add(latency)
		}
	}
	if r.Conn.ClientName != "" && !c.full {
		c.clientNames[r.Conn.Client.Addr()] = r.Conn.ClientName
	}
	if r.Conn.ServerName != "" && !c.full {
		c.serverNames[r.Conn.Server] = r.Conn.ServerName
	}
}

func (c *trafficCounter) countMessages(response *record.Record) (in, out int64) {
	queue := queueKey{topic: response.Topic, server: response.Conn.Server, id: response.QueueID}
	if response.IsDelivery() {
		queue.group = response.Group
		messages := response.Messages()
		for i := range messages {
			queue.id = messages[i].QueueID
			if queue.group != "" { // it is not known if the request was missed
				c.addToQueue(queue, 1)
			}
		}
		return 0, int64(len(messages))
	}
	in = response.StoredCount()
	if in == 0 {
		return 0, 0
	}
	if place, known := response.StoredAt(0); known && place.QueueID >= 0 {
		queue.id = int32(place.QueueID)
	}
	c.addToQueue(queue, in)
	return in, 0
}

func (c *trafficCounter) addToQueue(queue queueKey, messages int64) {
	_, known := c.queues[queue]
	switch {
	case queue.topic == "" || queue.id == record.NoQueue:
	case known || len(c.queues) < maxCounted:
		c.queues[queue] += messages
	default:
		c.full = true
	}
}

// brokerAt names a server as the ledger names it in a queue.
func brokerAt(cluster *ledger.Cluster, address netip.AddrPort) string {
	main := cluster.MainPort(address)
	for _, server := range []*ledger.Server{cluster.Server(address), cluster.Server(main)} {
		if server != nil && server.Name != "" {
			return server.Name
		}
	}
	return main.String()
}
