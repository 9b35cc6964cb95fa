package model

import (
	"cmp"
	"time"

	"rmqsniff/internal/record"
)

const (
	// delayedAck is how long a server's TCP usually puts off an acknowledgement, in the hope of sending it with the answer.
	delayedAck = 50 * time.Millisecond
	// slowestDelayedAck is a little more than the 200 ms for which any system does that.
	slowestDelayedAck = 250 * time.Millisecond
	// RetransmissionTimeout is the least time after which TCP sends a packet again for lack of any answer.
	RetransmissionTimeout = 200 * time.Millisecond
)

// Basis is what a Split rests on.
type Basis uint8

// The bases, from the least sure.
const (
	// OneEnd is a capture that was not made at the server. An answer that was lost or held up on its way back counts as time in the server.
	OneEnd Basis = iota
	// ServersEnd is a capture on the server's host. It lacks the time that a request took to get there.
	ServersEnd
	// BothEnds is a capture from each end, which is exact.
	BothEnds
)

// Split says where the time of an exchange went.
type Split struct {
	// InNetwork and InServer add up to the time from the request's first byte to the end of the wait.
	InNetwork, InServer time.Duration
	Basis               Basis
	// Doubtful is the part of InServer that passed before the server's TCP was seen to have the request.
	// Either the network took it, or the capture lacks an acknowledgement.
	Doubtful time.Duration
	// UntilAck is how long the server's TCP took to acknowledge the request.
	UntilAck time.Duration
	// Resends counts the retransmissions that held the request or its answer up.
	Resends int32
	// GivenUp is set if the client cancelled the call, and Closed if it closed the connection without an answer.
	GivenUp, Closed bool
}

// Total returns the whole wait.
func (s Split) Total() time.Duration { return s.InNetwork + s.InServer }

// SurelyInServer returns the time for which the server had the request.
func (s Split) SurelyInServer() time.Duration { return s.InServer - s.Doubtful }

// Split divides the time of the exchange that ends in a step. It needs the depth Timing.
func (m *Model) Split(step *Step) Split {
	request, response := step.Request, step.Response
	split := Split{Resends: request.Retransmissions}
	if m.isAt(request.Conn.Server.Addr()) {
		split.Basis = ServersEnd
	}
	if response == nil {
		m.splitUnanswered(&split, request)
		return split
	}
	whole := max(0, response.Time.Sub(request.Start))
	split.UntilAck = cmp.Or(request.Acked, response.Start).Sub(request.Start)
	if response.HasServerTime {
		split.Basis = BothEnds
		split.InServer = min(response.ServerTime, whole)
	} else {
		split.estimate(request, response, step.link)
		split.InServer = min(split.InServer, whole)
	}
	split.InNetwork = whole - split.InServer
	return split
}

// estimate works InServer out from TCP's acknowledgements and retransmissions.
func (s *Split) estimate(request, response *record.Record, link *Link) {
	// The server had the request for at most the time between the two frames.
	between := max(0, response.Start.Sub(request.Time))
	untilAck := between
	if request.Acked != 0 {
		untilAck = min(max(0, request.Acked.Sub(request.Time)), between)
	}
	wasResent := request.Retransmissions > 0
	ackedAlone := request.Acked != 0 && request.Acked < response.Start
	backOff := link.BackOff(request.Time)

	var travel time.Duration
	switch {
	case backOff > 0 && between >= RetransmissionTimeout:
		// The answer may have been ready, behind an earlier one that would not get through.
		travel = between
		s.Resends = max(s.Resends, backOff)
	case wasResent && s.UntilAck >= RetransmissionTimeout && between-untilAck >= RetransmissionTimeout && s.Basis != ServersEnd:
		// On a path that loses packets, the answer may have been lost too.
		travel = between
	case wasResent && request.Acked != 0, ackedAlone && untilAck > slowestDelayedAck:
		travel = untilAck
	case link.path.trusted:
		travel = min(link.path.roundTrip, between)
	}
	s.InServer = between - travel
	s.Doubtful = max(0, untilAck-travel-delayedAck)
}

// splitUnanswered counts the time until the request was acknowledged as the network's, and the rest as the server's.
func (m *Model) splitUnanswered(s *Split, request *record.Record) {
	conn := request.Conn
	s.UntilAck = cmp.Or(request.Acked, conn.ClosedAt, conn.Last).Sub(request.Start)
	s.InNetwork = s.UntilAck
	s.GivenUp = m.cancelled.conn == conn && m.cancelled.opaque == request.Opaque
	s.Closed = conn.ClosedAt != 0 && conn.ClosedByClient

	end := cmp.Or(conn.ClosedAt, m.Now())
	switch {
	case s.GivenUp:
		end = request.Start.Add(m.cancelled.waited)
	case conn.ClosedAt == 0 && request.Outcome == record.Unanswered: // the pipeline has waited that long
		end = max(end, request.Time.Add(record.AnswerDue))
	}
	if request.Acked != 0 {
		s.InServer = max(0, end.Sub(request.Acked))
	}
}
