package analysis

import "rmqsniff/reassembly"

// The Detail of a Gap record.
const (
	GapLost    = "lost"    // packets are missing
	GapSnaplen = "snaplen" // packets were cut short
	GapStart   = "start"   // the capture began inside a frame
)

// Event turns what happens to a connection into a record, if that concerns RocketMQ.
func (s *stream) Event(e reassembly.Event) {
	a, c := s.analyzer, s.conn
	if c.Number == 0 {
		s.cast(nil, 0)
	}
	s.refresh()
	f := Facts{Time: e.Time, Start: e.Time, Conn: c, FromClient: e.Side == c.ClientSide, Op: noOp, QueueID: -1,
		Offset: e.Offset, Size: e.Size, Duration: e.Duration, ClientID: c.ClientID}
	remoting := c.Protocol == reassembly.Remoting
	switch e.Kind {
	case reassembly.Gap:
		f.Type, f.Detail, f.Hidden = Gap, GapLost, a.report.Capture.Excerpt
	case reassembly.Cut:
		f.Type, f.Detail = Gap, GapSnaplen
	case reassembly.Joined:
		f.Type, f.Detail = Gap, GapStart
	case reassembly.Malformed:
		f.Type, f.Detail = Malformed, "bytes that are no frame stand where one had to begin"
		a.report.Malformed++
	case reassembly.Refused:
		f.Type, f.Hidden = Refused, !a.servers.knows(c.Server)
	case reassembly.Unreachable:
		f.Type, f.Hidden = Unreachable, !a.servers.knows(c.Server)
	case reassembly.TimedOut:
		f.Type, f.Hidden = Timeout, !a.servers.knows(c.Server)
	case reassembly.Foreign:
		if f.Type, f.Size = Foreign, 0; c.Protocol == reassembly.TLS {
			f.Type = TLS
		}
		a.emitOnceKnown(f)
		return
	case reassembly.Stalled:
		if f.Type = ZeroWindow; !remoting {
			return
		}
	case reassembly.Closed, reassembly.Reset:
		s.closed(f, e.Kind == reassembly.Reset)
		return
	case reassembly.Ended:
		s.settleAll()
		if c.Dialled && c.ClosedAt != 0 && c.Handshake > 0 && c.FromClient.Bytes+c.FromServer.Bytes == 0 {
			f.Type, f.Hidden, f.FromClient, f.Time = Probe, true, true, c.ClosedAt
			a.emitOnceKnown(f)
		}
		a.sink.Ended(c)
		return
	}
	a.emitEvent(f)
}

func (s *stream) closed(f Facts, reset bool) {
	c := s.conn
	c.ClosedAt, c.ClosedByClient, c.WasReset = f.Time, f.FromClient, reset
	if f.Type, f.Size = Closed, s.waiting(); reset {
		f.Type = Reset
	}
	if c.Protocol == reassembly.Remoting && (reset || f.Size > 0) {
		s.analyzer.emitEvent(f)
	}
}

// emitOnceKnown keeps unrelated traffic out, without losing what came just before a port's first frame.
func (a *analyzer) emitOnceKnown(f Facts) {
	if a.servers.knows(f.Conn.Server) {
		a.emitEvent(f)
	} else {
		a.servers.later(f)
	}
}

func (a *analyzer) emitEvent(f Facts) {
	if f.Type == Foreign {
		if f.Detail = f.Conn.Protocol.String(); f.Conn.Protocol == reassembly.Other && a.servers.replicates(f.Conn.Server) {
			f.Detail = reassembly.Replication.String()
		}
	}
	f.Broker = a.servers.brokerAt(f.Conn.Server)
	a.event = Record{Facts: f}
	a.emit(&a.event)
}
