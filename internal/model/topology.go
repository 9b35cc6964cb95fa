package model

import (
	"rmqsniff/internal/bounded"
	"rmqsniff/internal/record"
)

// topology is the part of the model that knows what there is: brokers, topics, queues, groups and clients.
type topology struct {
	readings *bounded.Table[readingKey, Reading]
	sets     *bounded.Table[setKey, QueueSet]
	members  *bounded.Table[memberKey, Member]
	groups   *bounded.Table[string, Group]
	topics   *bounded.Table[string, Topic]
	clients  *bounded.Table[clientKey, Client]
	// brokers has those of each name. Two clusters may each have a broker-a.
	brokers *bounded.Table[string, []*Broker]
	// routed is set once a route has been seen.
	routed bool
}

func (m *Model) makeTopology(shelf *bounded.Shelf) {
	m.readings = bounded.NewTable[readingKey, Reading](shelf, "consumer offsets", queueLife)
	m.sets = bounded.NewTable[setKey, QueueSet](shelf, "queues", queueLife)
	m.members = bounded.NewTable[memberKey, Member](shelf, "group members", memberLife)
	m.groups = bounded.NewTable[string, Group](shelf, "groups", Life)
	m.topics = bounded.NewTable[string, Topic](shelf, "topics", m.Lasting(Life))
	m.clients = bounded.NewTable[clientKey, Client](shelf, "clients", m.Lasting(Life))
	m.brokers = bounded.NewTable[string, []*Broker](shelf, "brokers", bounded.Forever)

	m.readings.Needed = m.isAbandonedAndGrowing
	m.readings.Cheap = func(r *Reading) bool { return !r.HasTraffic() }
	m.readings.Forgetting = m.forgetReading
	m.sets.Needed = (*QueueSet).IsRead
	m.sets.Cheap = m.isQuiet
	m.sets.Forgetting = m.forgetSet
	m.members.Forgetting = m.forgetMember
	m.groups.Needed = (*Group).isInUse
	m.groups.Forgetting = func(group *Group) { m.groups.Refund(group.charged) }
	m.topics.Needed = (*Topic).hasQueues
	m.topics.Cheap = (*Topic).isUnused
	m.clients.Forgetting = func(who *Client) { who.forgotten = true }
}

func (m *Model) request(r *record.Record, step *Step) {
	m.clientAsked(r, step.link)
	if r.Forwarded { // a relay that repeats its client's request is no consumer
		return
	}
	switch r.Op.Action {
	case record.SendHeartbeat:
		m.heartbeat(r, step)
	case record.Unregister:
		m.unregister(r)
	case record.Pull, record.CommitOffset:
		m.read(r, step)
	case record.Pop:
		m.pop(r, step.link)
	case record.ListMembers:
		m.groupAsking(r, step.link)
	case record.RegisterBroker:
		m.registration(r, step.link.server)
	}
}

func (m *Model) response(r *record.Record, step *Step) {
	server := step.link.server
	m.countInTopic(r, step)
	switch r.Op.Action {
	case record.Send:
		m.stored(r, step)
	case record.Pull:
		m.pulled(r, step)
	case record.Pop:
		m.popped(r, step)
		m.noteLeftToPop(r, server)
	case record.QueryOffset:
		m.offsetGiven(r, step)
	case record.QueryQueueEnd:
		m.endGiven(r, server)
	case record.QueryRoute, record.QueryCluster:
		m.route(r, server)
	case record.SendHeartbeat:
		m.heartbeatAccepted(r, step.link)
	case record.ListMembers:
		m.listed(r, step)
	case record.DeleteGroup, record.DeleteTopic:
		m.deleted(r, server)
	}
}
