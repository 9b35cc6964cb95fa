package ledger

import (
	"slices"

	"rmqsniff/capture"
	"rmqsniff/codec"
	"rmqsniff/internal/insight/recent"
	"rmqsniff/internal/record"
)

// route learns the brokers from a topic's route or from the description of the cluster.
func (c *Cluster) route(r *record.Record) {
	route, ok := r.Route()
	if !ok {
		return
	}
	// Each broker also has a topic with its own name and one with its cluster's, which proxies look up.
	isBrokersOwn := slices.ContainsFunc(route.Brokers, func(broker record.RoutedBroker) bool {
		return r.Topic == broker.Name || r.Topic == broker.Cluster
	})
	if r.Topic != "" && !isBrokersOwn {
		c.topics.Touch(r.Topic).exists = true
	}
	for _, broker := range route.Brokers {
		for _, node := range broker.Nodes {
			if node.Address.IsValid() {
				c.routeNames(r, broker.Name, node)
			}
		}
	}
	c.takeSettings(r, route)
}

// registration learns a broker and its topics from its own call to a name server.
func (c *Cluster) registration(r *record.Record) {
	route, _ := r.Route()
	for _, broker := range route.Brokers {
		for _, node := range broker.Nodes {
			if !node.Address.IsValid() {
				continue
			}
			c.nameBroker(broker.Name, node).registers = true
			if !node.Slave { // a slave repeats its master's settings, some seconds late
				c.takeSettings(r, route)
			}
		}
	}
}

// Settings is a topic's numbers of queues on one broker, from a route or a registration.
type Settings struct {
	// Given is the record that last gave them. Its Time is 0 if none has.
	Given       Mark
	Read, Write int32
	Permission  record.Permission
	// ChangedAt is when they were first seen to differ from earlier ones, or 0.
	ChangedAt capture.Time
}

func (c *Cluster) takeSettings(r *record.Record, route record.Route) {
	if route.Incomplete {
		return
	}
	mark := c.Mark(r)
	for _, queues := range route.Queues {
		if queues.Topic == "" || queues.Broker == "" || codec.IsSystemTopic(queues.Topic) {
			continue
		}
		set := c.setOf(record.KeepName(queues.Topic), record.KeepName(queues.Broker), recent.Routine)
		if set == nil {
			continue
		}
		old := set.Settings
		set.Settings = Settings{
			Given:      mark,
			Read:       queues.Read,
			Write:      queues.Write,
			Permission: queues.Permission,
			ChangedAt:  old.ChangedAt,
		}
		if old.Given.Time != 0 && (old.Read != queues.Read || old.Write != queues.Write) {
			set.Settings.ChangedAt = r.Time
		}
		set.sharesRoute = set.sharesRoute || len(route.Brokers) > 1
	}
}

func (c *Cluster) routeNames(r *record.Record, name string, node record.BrokerNode) {
	c.routed = true
	if node.Address == r.Conn.Server { // a proxy gives its own address for every broker
		c.servers.Touch(node.Address).isProxy = true
	}
	c.nameBroker(name, node)
}

func (c *Cluster) nameBroker(name string, node record.BrokerNode) *Server {
	s := c.servers.Touch(node.Address)
	s.Routed = true
	s.Slave = node.Slave
	if !s.isProxy && s.Name != name {
		c.setName(node.Address, s, record.KeepName(name))
	}
	return s
}
