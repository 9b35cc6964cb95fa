package ledger

import (
	"net/netip"

	"rmqsniff/capture"
	"rmqsniff/internal/names"
	"rmqsniff/internal/record"
)

// Role is what a server does.
type Role string

// The roles.
const (
	Stranger   Role = ""       // not known to be RocketMQ's
	Peer       Role = "server" // it speaks Remoting, as a controller or a DLedger node does
	NameServer Role = "name server"
	Broker     Role = "broker"
	Proxy      Role = "proxy"
)

// Server is an address that served RocketMQ's requests, or that a route names.
type Server struct {
	Name       string // a broker's
	Version    int32
	Release    string
	Routed     bool // a route names it
	Slave      bool
	LastAnswer capture.Time
	// Requests counts those that expect an answer at once, and Sends those that carry messages.
	Requests, Sends int64

	// label stands for the broker in a Queue until it has a name.
	label string
	// askedRoutes and askedBroker say whether it got requests that are meant for a name server, and for a broker.
	askedRoutes, askedBroker bool
	isProxy                  bool
	// registers is set if its own calls to a name server are in the capture.
	registers bool
	forgotten bool
}

// Server returns what is known of an address, or nil.
func (c *Cluster) Server(address netip.AddrPort) *Server { return c.servers.Get(address) }

func (s *Server) role() Role {
	switch {
	case s == nil:
		return Stranger
	case s.isProxy:
		return Proxy
	case s.askedBroker || s.Routed:
		return Broker
	case s.askedRoutes:
		return NameServer
	}
	return Peer
}

// Role says what an address is. For one that has shown nothing itself, its port may tell.
func (c *Cluster) Role(address netip.AddrPort) Role {
	role := c.servers.Get(address).role()
	if role != Stranger && role != Peer {
		return role
	}
	main := c.MainPort(address)
	switch {
	case address.Port() == names.NameServerPort:
		return NameServer
	case main != address && c.Role(main) == Broker:
		return Broker
	case address.Port() == names.BrokerPort && (role == Peer || !c.routed): // with routes at hand, they decide
		return Broker
	}
	for other, s := range c.servers.All() {
		if other.Port() == address.Port() && s.role() == NameServer {
			return NameServer
		}
	}
	return role
}

// MainPort returns the broker's address of which this one is the VIP channel, or else the address itself.
func (c *Cluster) MainPort(address netip.AddrPort) netip.AddrPort {
	main := netip.AddrPortFrom(address.Addr(), address.Port()+names.VIPDistance)
	s := c.servers.Get(address)
	isKnownAsItself := s != nil && (s.Routed || s.askedRoutes)
	portWrapped := main.Port() < names.VIPDistance
	if isKnownAsItself || portWrapped {
		return address
	}
	if main.Port() == names.BrokerPort || c.servers.Get(main).role() == Broker {
		return main
	}
	return address
}

// MayBeHeld reports whether a broker may keep such a request waiting on purpose.
func MayBeHeld(action record.Action) bool {
	return action == record.Pull || action == record.Pop || action == record.Notify
}

func (c *Cluster) serverAsked(r *record.Record, parties record.Parties, s *Server) {
	if r.Type == record.Request && !MayBeHeld(r.Op.Action) {
		s.Requests++
	}
	if r.Op.Action == record.Send {
		s.Sends++
	}
	switch parties.To {
	case record.BrokerParty:
		s.askedBroker = true
		if s.Name == "" && !s.isProxy {
			c.setName(r.Conn.Server, s, r.Broker)
		}
	case record.NameServerParty:
		s.askedRoutes = true
	}
}

func (c *Cluster) serverAnswered(r *record.Record, s *Server) {
	s.LastAnswer = r.Time
	// An answer that a broker only passes on from a consumer has the consumer's version.
	isOwnAnswer := r.Op.Sender == record.ClientEnd && (r.Request != nil || s.Version == 0)
	if isOwnAnswer && r.Version > 0 && r.Version != s.Version {
		s.Version = r.Version
		s.Release = r.Release()
	}
	if r.Status == record.Error && r.Op.ToBroker && s.askedRoutes && r.Refusal().Reason == record.Unsupported {
		s.askedBroker = false // a client has mistaken a name server for a broker
	}
	// Being asked is not enough: a gRPC client may have been given a broker's address.
	servesBoth := r.Op.Action == record.QueryRoute && r.Status == record.OK && s.askedBroker
	if !s.isProxy && (servesBoth || r.Parties().To == record.ProxyParty) {
		s.isProxy = true
		s.Name = ""
	}
}

// setName gives a broker its name. Queues that were known by its address move to that name.
func (c *Cluster) setName(address netip.AddrPort, s *Server, name string) {
	if s.Name == "" && name != "" {
		c.renameBroker(c.MainPort(address).String(), name)
	}
	s.Name = name
}

// QueueOf returns the queue that a frame concerns.
func (c *Cluster) QueueOf(r *record.Record) Queue {
	s := c.servers.Get(r.Conn.Server)
	if s == nil {
		s = &Server{}
	}
	return Queue{Topic: r.Topic, Broker: c.brokerOf(r, s), ID: r.QueueID}
}

// brokerOf returns the name of the broker that a frame concerns or, until that is known, its address.
func (c *Cluster) brokerOf(r *record.Record, s *Server) string {
	switch {
	case r.Broker != "":
		return r.Broker
	case s.Name != "":
		return s.Name
	}
	main := c.MainPort(r.Conn.Server)
	known := c.servers.Get(main)
	if known != nil && known.Name != "" {
		return known.Name
	}
	if s.label == "" || main != r.Conn.Server {
		s.label = main.String()
	}
	return s.label
}
