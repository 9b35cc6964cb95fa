package pipeline

import (
	"rmqsniff/codec"
	"rmqsniff/internal/names"
	"rmqsniff/internal/protocol/remoting"
	"rmqsniff/internal/record"
	"rmqsniff/reassembly"
)

// stream turns one connection's frames and events into records. It is a reassembly.Stream.
type stream struct {
	pipeline *pipeline
	tcp      *reassembly.Conn
	conn     *record.Conn
	// server and serverHost are set at the first frame.
	server     *server
	serverHost *relayHost
	// servingClient is what clientHost found when the relays had had so many changes.
	servingClient *relayHost
	relayChanges  int
	names         names.Conn
	// http2Opening is the record for an HTTP/2 preface. It waits, since the connection may turn out to be RocketMQ's.
	http2Opening *record.Facts
	// isNamed is set once the connection is known to speak something other than Remoting, and a record says so.
	isNamed  bool
	requests [2]requestList // by the side that sent them
}

func (p *pipeline) newStream(tcp *reassembly.Conn) reassembly.Stream {
	s := &stream{pipeline: p, tcp: tcp, conn: &record.Conn{Serial: tcp.Serial, Bodies: p.options.Bodies}}
	s.assignRoles(nil, 0)
	return s
}

// refresh copies what TCP shows into the Conn that sinks see.
func (s *stream) refresh() {
	conn, tcp := s.conn, s.tcp
	conn.Protocol = tcp.Protocol
	conn.Encrypted = tcp.Encrypted
	conn.Target = tcp.Target
	conn.Dialled = tcp.Dialled
	conn.Handshake = tcp.Handshake
	conn.ProxyClient = tcp.ProxyClient
	conn.First = tcp.First
	conn.Last = tcp.Last
	s.refreshHost()
	conn.FromClient = tcp.Health(conn.ClientSide)
	conn.FromServer = tcp.Health(conn.ClientSide.Peer())
}

// refreshNames brings the names of the connection's ends up to date. Connections that have no record need none.
func (s *stream) refreshNames() {
	conn := s.conn
	if s.pipeline.book.Refresh(&s.names, conn.Client, conn.Server) {
		conn.ClientName = s.names.Client
		conn.ServerName = s.names.Server
		conn.Process = s.names.Process
	}
}

// Frame takes a Remoting frame.
func (s *stream) Frame(frame *reassembly.Frame) { s.addFrame(remoting.Protocol, frame) }

// addFrame makes a record of a frame of any protocol, and hands it over.
//
// The order of the steps matters. A response is paired first, because only its request says how to
// read its body. Credentials are masked next, so that no label can hold one. Only then does a sink see it.
func (s *stream) addFrame(protocol record.Protocol, frame *reassembly.Frame) {
	p := s.pipeline
	// The frame is decoded into a spare place, in which it stays if it awaits a response.
	held := p.open.spare() // takeSpare below gives this one away
	r := &held.Record
	decoder := s.decode(r, protocol, frame)
	s.placeOnConnection(r, frame.Side)

	var asked *request
	switch r.Type {
	case record.Malformed:
		p.report.Malformed++
		s.spoil(frame.Side)
	case record.Response:
		asked = p.open.find(s, frame.Side.Peer(), r.Opaque)
		if asked != nil {
			p.pair(asked, r)
			s.timeAtServer(r, asked, frame)
		}
	}
	p.mask(held, decoder)
	var outer *request
	if r.IsFrame() {
		p.report.Frames++
		s.conn.Frames++
		s.label(r, decoder)
		outer = s.markRelay(r, asked)
	}
	p.emit(r)

	switch {
	case r.Type == record.Request:
		s.await(p.open.takeSpare(), frame, outer)
		return
	case asked != nil:
		p.open.remove(asked)
	}
	p.learnBrokers(r)
	r.DropContent()
}

// decode fills a record from the frame's header. If that is broken, the record is Malformed.
func (s *stream) decode(r *record.Record, protocol record.Protocol, frame *reassembly.Frame) record.Decoder {
	r.Facts = record.Facts{
		Time:     frame.Time,
		Start:    frame.Start,
		Offset:   frame.Offset,
		Stateful: frame.Encrypted || protocol != remoting.Protocol,
		Conn:     s.conn,
		Op:       protocol.UnknownOp(),
	}
	r.QueueID = record.NoQueue
	r.Request = nil
	decoder := r.Decoder(protocol)
	err := s.pipeline.decoded.decode(decoder, frame.Data)
	decoder.Identify() // also after an error, for the fields that were read
	if err != nil {
		r.Type = record.Malformed
		r.Op = protocol.UnknownOp()
		r.RequestCode = 0
		r.Size = int64(len(frame.Data))
		r.Detail = err.Error()
	}
	return decoder
}

// placeOnConnection brings the connection up to date, and notes which of its ends sent a frame.
func (s *stream) placeOnConnection(r *record.Record, sender reassembly.Side) {
	if s.server == nil {
		s.begin(r, sender)
	}
	if s.tcp.Redirected {
		s.followRedirect()
	}
	s.refresh()
	s.refreshNames()
	r.FromClient = sender == s.conn.ClientSide
}

// label has the protocol label a frame, and adds what earlier frames said of the connection.
func (s *stream) label(r *record.Record, decoder record.Decoder) {
	decoder.Label(s.pipeline.labels)
	if r.IsRequest() {
		s.applyNamespace(r)
		// Other requests may name a client that they only ask about.
		namesItself := r.Op.Action == record.SendHeartbeat || r.Op.Action == record.Unregister
		if namesItself && r.FromClient && r.ClientID != "" {
			s.conn.ClientID = r.ClientID
		}
		if r.Op.ToBroker && r.Broker != "" {
			s.server.setName(r.Broker)
		}
	}
	s.inheritLabels(r)
}

func (s *stream) inheritLabels(r *record.Record) {
	// Clients of one process may share a gRPC connection, so there each call names its own.
	if r.ClientID == "" && s.conn.Protocol != reassembly.HTTP2 {
		r.ClientID = s.conn.ClientID
	}
	if r.Broker == "" {
		r.Broker = s.server.broker
	}
}

// mask overwrites credentials in a copy of the frame. The packets stay as they were, for saving.
func (p *pipeline) mask(held *heldRecord, decoder record.Decoder) {
	p.secrets = decoder.Secrets(p.secrets[:0])
	if len(p.secrets) == 0 {
		return
	}
	held.HasSecrets = true
	p.report.WithSecrets++
	if held.IsRequest() {
		held.Credential = record.CredentialOf(decoder.AccessKey())
	}
	if p.options.ShowSecrets {
		return
	}
	held.bytes = append(held.bytes[:0], held.Raw()...)
	codec.Mask(held.bytes, p.secrets)
	_ = decoder.Decode(held.bytes) // masking changes no length, so it decodes as before
}
