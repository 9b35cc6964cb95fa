package traffic

import (
	"net/netip"

	"rmqsniff/capture"
	"rmqsniff/internal/insight/lag"
	"rmqsniff/internal/insight/overview"
	"rmqsniff/internal/model"
)

// Cluster is what the traffic shows of an installation. Each list is sorted by name.
type Cluster struct {
	Servers []Server
	Topics  []Topic
	Groups  []Group
	Clients []Client
	// Queues has a row for each queue and group that reads it, and one for each queue that took messages and has no such group.
	Queues []Queue
	Now    capture.Time
	// Incomplete says that there were more parts than could be counted.
	Incomplete bool
}

// Server is a broker, a proxy or a name server.
type Server struct {
	overview.Server
	Traffic
	// Label is the name that the user gave it, or else its own, or else its address. Broker is its label in Queues.
	Label, Broker string
}

// Topic is one topic.
type Topic struct {
	Name string
	Traffic
	Backlog lag.Sum
	// Readers is the groups that read it or subscribe to it.
	Readers []string
}

// Group is one group of consumers. Its Stored is that of its topics.
type Group struct {
	overview.Group
	Traffic
	Backlog lag.Sum
	// Consumers has the figures of each of its Clients.
	Consumers []Member
}

// Member is a consumer in a group, at all its brokers.
type Member struct {
	overview.Member
	Traffic
	Backlog lag.Sum
}

// Client is the programs on one host, or one process if that is known.
type Client struct {
	Host          netip.Addr
	Name, Process string
	Traffic
	// Programs is those of the process, or of the whole host.
	Programs []overview.Client
}

// Queue is a group's place in a queue. Without a group, only the queue and Stored are set.
type Queue struct {
	lag.QueueLag
	model.Flow
}
