package pipeline

import (
	"rmqsniff/capture"
	"rmqsniff/internal/bounded"
	"rmqsniff/internal/record"
	"rmqsniff/reassembly"
)

const (
	// Once the frames of open requests take a ninth of the pipeline's share of the budget, further ones
	// are kept without their bodies. Once all that they hold takes parkAbove, further polls are parked.
	bodyFraction = 9
	parkAbove    = 16 << 20

	// Open requests get what the connections leave of the pipeline's share, and at least a fifth of it.
	leastFraction = 5

	// These estimate what a request costs besides its frame: itself with its entries
	// in the map and the heap, and a heldRecord.
	requestCost = 190
	heldCost    = 480
)

// request is a request that awaits its response. A large broker has a million, so it is small.
type request struct {
	stream     *stream
	prev, next *request // in its stream's requestList

	// held is the decoded request. It is nil while the request is parked.
	held   *heldRecord
	parked parkedFrame

	time     capture.Time
	acked    capture.Time
	deadline capture.Time
	end      int64 // the TCP offset after its last byte
	opaque   int32
	// retransmissions is its sender's count at its first byte. Once it is acknowledged, it is those made since.
	retransmissions int32
	heapIndex       int32
	cost            int32

	side    reassembly.Side
	outcome record.Outcome
	poll    bool
	// spoiled is set if a frame that might have been its response would not decode.
	spoiled bool
	relay   relayState
}

// heldRecord is a record with a buffer of its own for the frame.
type heldRecord struct {
	record.Record
	bytes []byte
	// outer is the request that this one passes on, if it is Forwarded.
	outer requestRef
}

// requestRef refers to a request that may have ended, and whose memory may be another's by now.
type requestRef struct {
	request *request
	number  int64
}

// get returns the request if it is still open and decoded, or nil.
func (ref requestRef) get() *request {
	if ref.request == nil || ref.request.held == nil || ref.request.held.Number != ref.number {
		return nil
	}
	return ref.request
}

// requestList is the open requests that one side of a connection has sent, oldest first.
type requestList struct {
	first, last *request
	// unacked is the first that the peer's TCP has not acknowledged.
	unacked *request
}

func (l *requestList) add(r *request) {
	r.prev = l.last
	if l.last == nil {
		l.first = r
	} else {
		l.last.next = r
	}
	l.last = r
	if l.unacked == nil {
		l.unacked = r
	}
}

func (l *requestList) remove(r *request) {
	if l.unacked == r {
		l.unacked = r.next
	}
	if r.prev == nil {
		l.first = r.next
	} else {
		r.prev.next = r.next
	}
	if r.next == nil {
		l.last = r.prev
	} else {
		r.next.prev = r.prev
	}
}

// requestKey packs a request's connection, sender and opaque.
type requestKey uint64

func keyOf(s *stream, sender reassembly.Side, opaque int32) requestKey {
	return requestKey(s.tcp.Serial<<33 | uint64(sender)<<32 | uint64(uint32(opaque)))
}

// openRequests is the open requests of all connections.
type openRequests struct {
	// share is charged for them and for the connections, after each batch.
	share *bounded.Share
	byKey map[requestKey]*request
	// Polls have a heap of their own, because they are given up first when memory is short.
	polls, others deadlines
	skeletons     skeletons

	limit      int // the pipeline's share of the budget
	cost       int // all that they take
	frameBytes int // the part of it that is decoded requests' frames

	spareRequests []*request
	spareRecords  []*heldRecord
}

func newOpenRequests(share *bounded.Share) openRequests {
	return openRequests{byKey: map[requestKey]*request{}, skeletons: skeletons{byText: map[string]*skeleton{}}, share: share, limit: share.Limit()}
}

func (o *openRequests) find(s *stream, sender reassembly.Side, opaque int32) *request {
	return o.byKey[keyOf(s, sender, opaque)]
}

// dueFirst returns the request with the earliest deadline, or nil.
func (o *openRequests) dueFirst() *request {
	poll, other := o.polls.first(), o.others.first()
	if poll == nil || other != nil && other.deadline <= poll.deadline {
		return other
	}
	return poll
}

func (o *openRequests) heapOf(r *request) *deadlines {
	if r.poll {
		return &o.polls
	}
	return &o.others
}

// keepFrame copies a request's frame out of the packets, with its body if there is room.
// A masked frame is in held.bytes already, and stays there.
func (o *openRequests) keepFrame(held *heldRecord) {
	frame := held.Raw()
	bodySize := len(held.BodyBytes())
	if bodySize > 0 && o.frameBytes+bodySize > o.limit/bodyFraction {
		frame = frame[:len(frame)-bodySize]
		held.bytes = nil // a large buffer would go on counting
	}
	held.bytes = append(held.bytes[:0], frame...)
	held.Decoder(held.Op.Protocol).Move(held.bytes)
}

// add makes a request open. Its record is held, or parked if it is one poll of very many.
func (o *openRequests) add(r *request) {
	if r.poll && o.cost > min(parkAbove, o.limit/bodyFraction) && r.held.outer.request == nil {
		o.park(r)
	} else {
		o.count(r)
	}
	o.byKey[keyOf(r.stream, r.side, r.opaque)] = r
	r.stream.requests[r.side].add(r)
	o.heapOf(r).add(r)
}

// count adds the cost of a request whose record is held.
func (o *openRequests) count(r *request) {
	frameSize := cap(r.held.bytes)
	r.cost = int32(requestCost + heldCost + frameSize + r.held.Decoder(r.held.Op.Protocol).Footprint())
	o.cost += int(r.cost)
	o.frameBytes += frameSize
}

// uncount takes away the cost of a request, be it held or parked.
func (o *openRequests) uncount(r *request) {
	o.cost -= int(r.cost)
	if r.held != nil {
		o.frameBytes -= cap(r.held.bytes)
	}
}

func (o *openRequests) remove(r *request) {
	delete(o.byKey, keyOf(r.stream, r.side, r.opaque))
	r.stream.requests[r.side].remove(r)
	o.heapOf(r).remove(r)
	o.uncount(r)
	if r.held != nil {
		o.releaseRecord(r.held)
	}
	o.releaseRequest(r)
}
