// Package ledger keeps what the traffic shows of a RocketMQ installation: its servers
// and clients, what each queue has stored, and how far each group has read it.
//
// A figure that the capture does not show is unknown. It is never 0 for lack of evidence.
package ledger

import (
	"net/netip"
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/budget"
	"rmqsniff/internal/insight/recent"
	"rmqsniff/internal/record"
)

// How long things are remembered after they were last seen.
const (
	// Life is that of servers, clients, topics and groups.
	Life       = time.Hour
	queueLife  = 10 * time.Minute // a consumer commits every 5 s
	memberLife = 3 * time.Minute  // a broker forgets a silent member after 2
	// touchPause is how often something that is reached through a pointer is also touched in its table.
	touchPause = 10 * time.Second
)

const shortageEffect = "lag, members and findings may lack some (one is counted again each time that it is seen)"

// Cluster is a record.Sink. Its methods must be called on the goroutine that
// feeds it. What Lag and Overview return is a copy, and may be handed to another.
type Cluster struct {
	// Clock expires the cluster's state, and that of whoever builds on it.
	Clock recent.Clock

	match    func(*record.Record) bool
	pool     *recent.Pool
	links    *recent.Table[uint64, Link]
	servers  *recent.Table[netip.AddrPort, Server]
	clients  *recent.Table[clientKey, client]
	topics   *recent.Table[string, TopicState]
	sets     *recent.Table[setKey, QueueSet]
	groups   *recent.Table[string, GroupState]
	members  *recent.Table[memberKey, Member]
	readings *recent.Table[readingKey, Reading]
	// slaves has the hosts that have acted as one.
	slaves *recent.Table[netip.Addr, struct{}]
	hosts  commonHosts
	// routed is set once a route has been seen.
	routed bool
	tidied capture.Time

	// These are of the latest record. They are fields so that they need not be allocated.
	change     Change
	storedSend StoredSend
}

// Mark is a record, reduced to what is needed to cite it later.
type Mark struct {
	Frame    int64
	Time     capture.Time
	Selected bool // it, or its request, passes the selection
}

// New returns an empty Cluster with the default budget.
func New() *Cluster {
	c := &Cluster{}
	c.pool = recent.NewPool(&c.Clock, budget.Default.For(budget.Ledger), shortageEffect)
	// When room is short, the tables are asked to give it up in this order.
	c.readings = recent.TableIn[readingKey, Reading](c.pool, "consumer offsets", queueLife)
	c.sets = recent.TableIn[setKey, QueueSet](c.pool, "queues", queueLife)
	c.members = recent.TableIn[memberKey, Member](c.pool, "group members", memberLife)
	c.groups = recent.TableIn[string, GroupState](c.pool, "groups", Life)
	c.topics = recent.TableIn[string, TopicState](c.pool, "topics", Life)
	c.clients = recent.TableIn[clientKey, client](c.pool, "clients", Life)
	c.links = recent.TableIn[uint64, Link](c.pool, "connections' histories", Life)
	c.servers = recent.TableIn[netip.AddrPort, Server](c.pool, "servers", Life)
	c.slaves = recent.TableIn[netip.Addr, struct{}](c.pool, "slaves", Life)

	c.readings.Needed = c.isAbandonedAndGrowing
	c.readings.Cheap = (*Reading).isIdle
	c.readings.Forgetting = c.forgetReading
	c.sets.Needed = (*QueueSet).isRead
	c.sets.Cheap = c.isQuiet
	c.sets.Forgetting = c.forgetSet
	c.members.Forgetting = c.forgetMember
	c.groups.Needed = (*GroupState).isInUse
	c.groups.Forgetting = func(group *GroupState) { c.groups.Refund(group.charged) }
	c.topics.Needed = (*TopicState).hasQueues
	c.topics.Cheap = (*TopicState).isUnused
	c.clients.Forgetting = func(who *client) { who.forgotten = true }
	c.servers.Forgetting = func(s *Server) { s.forgotten = true }
	return c
}

// SetBudget gives the ledger its share of a budget. It must be called before the first record.
func (c *Cluster) SetBudget(memory budget.Budget) { c.pool.Resize(memory.For(budget.Ledger)) }

// Select narrows Lag to the queues for which some record matches. All records are still taken into account.
func (c *Cluster) Select(match func(*record.Record) bool) { c.match = match }

// Mark returns the mark of a record.
func (c *Cluster) Mark(r *record.Record) Mark {
	return Mark{Frame: r.Number, Time: r.Time, Selected: c.selects(r)}
}

func (c *Cluster) selects(r *record.Record) bool {
	if c.match == nil || c.match(r) {
		return true
	}
	return r.Request != nil && c.match(r.Request)
}

// Record implements record.Sink.
func (c *Cluster) Record(r *record.Record) { c.Apply(r) }

// Apply enters a record in the ledger, and returns what that changed. The result is valid as long as the record is.
func (c *Cluster) Apply(r *record.Record) *Change {
	change := &c.change
	*change = Change{}
	if !r.IsFrame() {
		return change
	}
	c.advance(r.Time)
	change.link = c.linkOf(r)
	change.server = change.link.server
	switch {
	case r.IsRequest() && r.FromClient:
		c.request(r, change)
	case r.Type == record.Response && !r.FromClient:
		c.response(r, change)
	}
	return change
}

func (c *Cluster) request(r *record.Record, change *Change) {
	parties := r.Parties()
	c.serverAsked(r, parties, change.server)
	c.clientAsked(r, parties, change.link)
	if r.Forwarded { // a relay that repeats its client's request is no consumer
		return
	}
	switch r.Op.Action {
	case record.SendHeartbeat:
		c.heartbeat(r, change)
	case record.Unregister:
		c.unregister(r)
	case record.Pull, record.CommitOffset:
		c.read(r, change)
	case record.Pop:
		c.pop(r, change.link)
	case record.ListMembers:
		c.groupAsking(r, change.link)
	case record.RegisterBroker:
		c.registration(r)
	}
}

func (c *Cluster) response(r *record.Record, change *Change) {
	c.serverAnswered(r, change.server)
	if r.IsDelivery() && r.Request != nil {
		c.delivered(r)
	}
	switch r.Op.Action {
	case record.Send:
		c.stored(r, change)
	case record.Pull:
		c.pulled(r, change)
	case record.Pop:
		c.popped(r)
	case record.QueryOffset:
		c.offsetGiven(r, change)
	case record.QueryQueueEnd:
		c.endGiven(r, change.server)
	case record.QueryRoute, record.QueryCluster:
		c.route(r)
	case record.SendHeartbeat:
		c.heartbeatAccepted(r, change.link)
	case record.ListMembers:
		c.listed(r, change)
	}
}

// Settled implements record.Sink.
func (c *Cluster) Settled(*record.Record) {}

// Ended implements record.Sink.
func (c *Cluster) Ended(conn *record.Conn) { c.links.Delete(conn.Serial) }

// Progress implements record.Sink.
func (c *Cluster) Progress(report *record.Report) error {
	c.advance(report.Now)
	return nil
}

func (c *Cluster) advance(now capture.Time) {
	c.Clock.Advance(now)
	if now.Sub(c.tidied).Abs() >= time.Minute {
		c.tidied = now
		c.tidyReadings()
	}
}
