package pipeline

import (
	"rmqsniff/internal/record"
	"rmqsniff/reassembly"
)

// assignRoles decides which end is the client. first, which may be nil, is the connection's first frame.
func (s *stream) assignRoles(first *record.Record, sender reassembly.Side) {
	s.setClientSide(s.clientSide(first, sender))
}

func (s *stream) setClientSide(client reassembly.Side) {
	s.conn.ClientSide = client
	s.conn.Client = s.tcp.Ends[client]
	s.conn.Server = s.tcp.Ends[client.Peer()]
}

// clientSide goes by the handshake, by what is known of the addresses, by a
// frame that only one role sends, or else by the ports.
func (s *stream) clientSide(first *record.Record, sender reassembly.Side) reassembly.Side {
	const lowerPort, higherPort = reassembly.Side(0), reassembly.Side(1)
	const firstEphemeralPort = 32768
	if s.tcp.Dialled {
		return s.tcp.Dialer
	}
	lowerIsServer := s.pipeline.servers.knows(s.tcp.Ends[lowerPort])
	higherIsServer := s.pipeline.servers.knows(s.tcp.Ends[higherPort])
	switch {
	case higherIsServer && !lowerIsServer:
		return lowerPort
	case lowerIsServer && !higherIsServer, first == nil:
		return higherPort
	case first.IsRequest() && first.Op.Sender == record.ClientEnd:
		return sender
	case first.IsRequest() && first.Op.Sender == record.ServerEnd:
		return sender.Peer()
	case first.Type == record.Response && s.tcp.Ends[lowerPort].Port() >= firstEphemeralPort:
		return sender.Peer()
	}
	return higherPort
}

// begin takes the connection's first frame.
func (s *stream) begin(first *record.Record, sender reassembly.Side) {
	if s.conn.Number == 0 { // once a record has shown the roles, they stay
		s.assignRoles(first, sender)
	}
	s.findServer()
}

// followRedirect takes the address that the client dialled, once TCP has shown that a sidecar took its place.
func (s *stream) followRedirect() {
	dialled := s.tcp.Ends[s.conn.ClientSide.Peer()]
	if dialled != s.conn.Server {
		s.conn.Server = dialled
		s.findServer()
	}
}

func (s *stream) findServer() {
	s.server = s.pipeline.learnServer(s.conn.Server)
	s.serverHost = s.pipeline.relays.host(s.conn.Server.Addr())
	s.relayChanges = 0
}
