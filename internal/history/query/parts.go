package query

import (
	"net/netip"

	"rmqsniff/capture"
	"rmqsniff/internal/insight/ledger"
	"rmqsniff/internal/record"
)

// Cluster is what the traffic shows of an installation. Each list is sorted by name.
type Cluster struct {
	Servers []Server
	Topics  []Topic
	Groups  []ConsumerGroup
	Clients []Client
	// Queues has a row for each queue and group that reads it, and one for each queue that took messages and has no such group.
	Queues []Queue
	Now    capture.Time
	// Incomplete says that there were more parts than could be counted.
	Incomplete bool
}

// Backlog sums up the lag of some queues.
type Backlog struct {
	ledger.LagSum
	// Unread counts the queues that take messages and that their group passes by.
	Unread int
}

// Server is a broker, a proxy or a name server.
type Server struct {
	ledger.ServerInfo
	Traffic
	// Label is the name that the user gave it, or else its own, or else its address. Broker is its name in Queues.
	Label, Broker string
}

// Topic is one topic.
type Topic struct {
	Name string
	Traffic
	Backlog
	// Readers is the groups that read it or subscribe to it.
	Readers []string
}

// ConsumerGroup is one group of consumers. Its In is that of its topics.
type ConsumerGroup struct {
	Name string
	Traffic
	Backlog
	Topics          []string
	Broadcast, Pops bool
	Members         []Member
}

// Member is a consumer in a group, at all its brokers.
type Member struct {
	// Name is its client id, or else its address. Label is the name of its host or process, if one is known.
	Name, Label string
	Traffic
	Backlog
	Subscriptions []record.Subscription
	// Left is when it left the last of its brokers, or 0.
	Left capture.Time
	// Connections holds the numbers of its connections.
	Connections []int64
}

// Client is the programs on one host, or one process if that is known.
type Client struct {
	Host          netip.Addr
	Name, Process string
	Traffic
	// Programs is what the ledger knows of the host.
	Programs []ledger.Client
}

// Queue is a group's place in a queue. Without a group, only the queue and In are set.
type Queue struct {
	ledger.QueueLag
	In, Out int64
}
