// Package traffic adds to the overview of an installation what went through each of its parts.
package traffic

import (
	"cmp"
	"net/netip"
	"time"

	"rmqsniff/internal/bounded"
	"rmqsniff/internal/insight/stats"
	"rmqsniff/internal/model"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
)

// Traffic is the figures of one part of a cluster.
type Traffic struct {
	// Records counts those that concern the part.
	Records int64
	model.Flow
	// Errors counts the refusals, the requests that got no response and the failures to connect.
	Errors int64
	// P99 is of the latencies, polls aside. It is 0 if there are none.
	P99 time.Duration
}

type tally struct {
	Traffic
	latencies stats.Times
	charged   int // bytes, for the latencies
}

// sum adds up some tallies, which may be nil.
func sum(tallies ...*tally) Traffic {
	var all tally
	for _, t := range tallies {
		if t != nil {
			all.Records += t.Records
			all.Add(t.Flow)
			all.Errors += t.Errors
			all.latencies.Merge(&t.latencies)
		}
	}
	all.P99 = all.latencies.Percentile(99)
	return all.Traffic
}

// count adds a step to a key's tally. Where there is no room for more latencies, its percentile rests on those so far.
func count[K comparable](tallies *bounded.Table[K, tally], key K, step *model.Step, flow model.Flow) {
	t := tallies.Admit(key, bounded.Routine)
	if t == nil {
		return
	}
	t.Add(flow)
	if step.HasFailed() {
		t.Errors++
	}
	if step.Record == nil {
		return
	}
	t.Records++
	latency, answered := step.Record.Elapsed()
	if !answered || step.Record.Poll {
		return
	}
	growth := t.latencies.Footprint() - t.charged
	if growth <= 0 || tallies.Charge(growth, bounded.Routine) {
		t.charged += max(0, growth)
		t.latencies.Add(latency)
	}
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
	group string
	model.Queue
	server netip.AddrPort
}

// Counter is a model.Reader that counts records by each part of the cluster that they concern.
type Counter struct {
	model   *model.Model
	counts  func(*record.Record) bool
	servers *bounded.Table[netip.AddrPort, tally]
	topics  *bounded.Table[string, tally]
	groups  *bounded.Table[string, tally]
	clients *bounded.Table[clientKey, tally]
	members *bounded.Table[memberKey, tally]
	queues  *bounded.Table[queueKey, int64]
	traits  *bounded.Table[traitKey, bool]
	// serverNames has the names of the servers that have one.
	serverNames *bounded.Table[netip.AddrPort, string]
}

func newTallies[K comparable](shelf *bounded.Shelf, what prose.Format) *bounded.Table[K, tally] {
	tallies := bounded.NewTable[K, tally](shelf, what, bounded.Forever)
	tallies.Forgetting = func(t *tally) { tallies.Refund(t.charged) }
	return tallies
}

// New returns a Counter of the records that pass a test.
func New(m *model.Model, counts func(*record.Record) bool) *Counter {
	shelf := m.NewShelf(bounded.Results, "their figures are missing")
	c := &Counter{
		model:       m,
		counts:      counts,
		servers:     newTallies[netip.AddrPort](shelf, "servers"),
		topics:      newTallies[string](shelf, "topics"),
		groups:      newTallies[string](shelf, "groups"),
		clients:     newTallies[clientKey](shelf, "clients"),
		members:     newTallies[memberKey](shelf, "group members"),
		queues:      bounded.NewTable[queueKey, int64](shelf, "queues", bounded.Forever),
		traits:      bounded.NewTable[traitKey, bool](shelf, "clients", bounded.Forever),
		serverNames: bounded.NewTable[netip.AddrPort, string](shelf, "servers", bounded.Forever),
	}
	m.Add(c, model.Topology)
	return c
}

// Step implements model.Reader.
func (c *Counter) Step(step *model.Step) {
	r := cmp.Or(step.Record, step.Request)
	if !c.counts(r) {
		return
	}
	conn := r.Conn
	count(c.servers, conn.Server, step, step.ServerFlow())
	count(c.clients, clientKey{host: conn.Client.Addr(), process: conn.Process}, step, step.ClientFlow())
	c.noteProcess(r)
	if conn.ServerName != "" {
		*c.serverNames.Touch(conn.Server) = conn.ServerName
	}
	if r.IsHousekeeping() {
		return
	}
	if r.Group != "" {
		count(c.groups, r.Group, step, step.ClientFlow())
		count(c.members, memberKey{group: r.Group, conn: conn.Number}, step, step.ClientFlow())
	}
	if r.Topic != "" {
		flow := step.Flow()
		count(c.topics, r.Topic, step, flow)
		c.countInQueues(r, flow)
	}
}

func (c *Counter) countInQueues(r *record.Record, flow model.Flow) {
	queue := queueKey{Queue: model.Queue{Topic: r.Topic, Broker: r.Broker, ID: r.QueueID}, server: r.Conn.Server}
	if flow.Delivered > 0 && r.Group != "" { // the group is not known if the request was missed
		queue.group = r.Group
		messages := r.Messages()
		for i := range messages {
			id, _ := r.PlaceOf(&messages[i])
			queue.ID = int32(id)
			*c.queues.Touch(queue)++
		}
	}
	if flow.Stored == 0 {
		return
	}
	place, known := r.StoredAt(0)
	if known && place.QueueID >= 0 {
		queue.ID = int32(place.QueueID)
	}
	if queue.ID != record.NoQueue {
		*c.queues.Touch(queue) += flow.Stored
	}
}
