package pipeline

import (
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/record"
	"rmqsniff/reassembly"
)

const (
	// lateAnswer is how long an unanswered request is kept, so that a late response is still paired.
	lateAnswer = 2 * time.Minute
)

// await keeps a request until it is answered or settled.
// outer is the request that it passes on, or nil.
func (s *stream) await(held *heldRecord, frame *reassembly.Frame, outer *request) {
	p := s.pipeline
	p.open.keepFrame(held)
	if outer != nil {
		held.outer = requestRef{request: outer, number: outer.held.Number}
	}
	sameOpaque := p.open.find(s, frame.Side, held.Opaque)
	if sameOpaque != nil {
		p.giveUp(sameOpaque, record.Unseen)
	}

	r := p.open.newRequest()
	r.stream = s
	r.held = held
	r.side = frame.Side
	r.opaque = held.Opaque
	r.poll = held.Poll
	r.time = held.Time
	r.deadline = held.Time.Add(record.AnswerDue + held.Hold)
	r.end = frame.Wire.End
	r.retransmissions = frame.Retransmissions
	p.open.add(r)
	s.offerToRelay(r)
	s.awaitJoining(r)
	p.makeRoom(r)
}

// makeRoom gives up requests while they take more than their share of the budget.
// Polls go first, the newest of them before any other, so that those already open get their
// responses. Other requests go only when no poll is left, the oldest first.
func (p *pipeline) makeRoom(newest *request) {
	o := &p.open
	room := max(o.limit-p.assembler.Memory(), o.limit/leastFraction)
	for o.cost > room {
		victim := o.others.first()
		if newest != nil && newest.poll {
			victim = newest
		} else if len(o.polls) > 0 {
			victim = o.polls[len(o.polls)-1]
		}
		newest = nil
		switch {
		case victim.outcome != record.Open: // it was only kept in case of a late response
		case victim.poll:
			p.report.DroppedPolls++
		default:
			p.report.DroppedRequests++
		}
		p.giveUp(victim, record.Unseen)
	}
}

// Acked notes the time on the requests that the peer's TCP now has in full.
func (s *stream) Acked(side reassembly.Side, offset int64, at capture.Time) {
	list := &s.requests[side]
	for list.unacked != nil && list.unacked.end <= offset {
		r := list.unacked
		r.retransmissions = r.retransmissionsSoFar()
		r.acked = max(at, r.time)
		list.unacked = r.next
	}
}

// retransmissionsSoFar counts those that a request's sender made until it was acknowledged, or until now.
func (r *request) retransmissionsSoFar() int32 {
	if r.acked != 0 {
		return r.retransmissions
	}
	return r.stream.tcp.Health(r.side).Retransmissions - r.retransmissions
}

// spoil notes that side sent a frame that could not be read, and may have answered any open request.
func (s *stream) spoil(side reassembly.Side) {
	for r := s.requests[side.Peer()].last; r != nil && !r.spoiled; r = r.prev {
		r.spoiled = true
	}
}

// recordOf returns an open request's record, with all that has been learnt of it since.
func (p *pipeline) recordOf(r *request) *record.Record {
	if r.held == nil {
		p.unpark(r)
	}
	r.held.Outcome = r.outcome
	r.held.Acked = r.acked
	r.held.Retransmissions = r.retransmissionsSoFar()
	return &r.held.Record
}

// pair gives a response its request, and what it shares with it.
func (p *pipeline) pair(asked *request, response *record.Record) {
	if asked.outcome == record.Open {
		asked.outcome = record.Answered
	}
	request := p.recordOf(asked)
	response.Request = request
	response.Op = request.Op
	response.RequestCode = request.RequestCode
	response.Labels = request.Labels
	response.Credential = request.Credential
	response.Forwarded = request.Forwarded
	response.OnBehalfOf = request.OnBehalfOf
}

// expire takes a request whose deadline has passed: first that for its answer, then that for a late one.
func (p *pipeline) expire(r *request) {
	if r.outcome != record.Open {
		p.open.remove(r)
		return
	}
	wasParked := r.held == nil
	p.settle(r, record.Unanswered)
	p.open.heapOf(r).postpone(r, lateAnswer)
	if wasParked {
		p.open.uncount(r)
		p.open.park(r)
	}
}

// giveUp ends the wait for a request's response.
func (p *pipeline) giveUp(r *request, outcome record.Outcome) {
	if r.outcome == record.Open {
		p.settle(r, outcome)
	}
	p.open.remove(r)
}

// settle tells the sink that a request has no response. If the capture may have missed one, the outcome is Unseen.
func (p *pipeline) settle(r *request, outcome record.Outcome) {
	r.stream.refresh()
	// A sender that keeps repeating itself has heard nothing either, whatever we missed.
	repeating := r.acked == 0 && r.retransmissionsSoFar() >= 2
	if outcome != record.Cancelled && !repeating && r.responseMayBeMissing() {
		outcome = record.Unseen
	}
	r.outcome = outcome
	request := p.recordOf(r)
	p.sink.Settled(request)
	request.DropContent()
}

func (r *request) responseMayBeMissing() bool {
	return r.spoiled || r.stream.tcp.MayHaveMissed(r.side.Peer(), r.time)
}

// settleAll ends the requests of a connection that is over, or no longer watched.
func (s *stream) settleAll() {
	for side := range s.requests {
		list := &s.requests[side]
		for list.first != nil {
			outcome := record.Unanswered
			if s.conn.ClosedAt == 0 {
				outcome = record.Pending
			} else if list.first.poll {
				outcome = record.Cancelled
			}
			s.pipeline.giveUp(list.first, outcome)
		}
	}
}

// waiting counts the open requests that are not polls, and whose response cannot have been missed.
func (s *stream) waiting() int64 {
	var count int64
	for side := range s.requests {
		for r := s.requests[side].first; r != nil; r = r.next {
			isWaiting := !r.poll && r.outcome == record.Open
			if isWaiting && !s.tcp.MayHaveMissed(r.side.Peer(), r.time) {
				count++
			}
		}
	}
	return count
}
