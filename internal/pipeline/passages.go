package pipeline

import (
	"fmt"
	"hash/maphash"

	"rmqsniff/capture"
	"rmqsniff/internal/record"
)

// This file finds the repeated frames that cannot be compared with an open request, as relays.go does:
// one-way requests, pushes and deliveries. A hash of each is remembered for relayDelay.

// passage is a frame that a relay may repeat.
type passage struct {
	time    capture.Time
	content uint64 // a hash of what tells it from others, such as its first message's id
	group   string
	hop     hop
}

// markDelivery matches a response that carries messages. Its poll cannot be relied on for
// that, since the relay may have passed it on before the capture began.
func (s *stream) markDelivery(r *record.Record) {
	if r.Status != record.OK || len(r.BodyBytes()) == 0 {
		return
	}
	client := s.clientHost()
	if !s.mayBeRelayed(client) || !r.IsDelivery() || len(r.Messages()) == 0 {
		return
	}
	first := &r.Messages()[0]
	repeats := s.repeatsDelivery(s.passageOf(r, first.ID(), first.QueueOffset), client)
	r.Relayed = r.Relayed || repeats
}

// markPush matches a request in which a broker sends a message to a client, such as a transaction's check.
func (s *stream) markPush(r *record.Record, client *relayHost) {
	if !s.mayBeRelayed(client) || len(r.Messages()) == 0 {
		return
	}
	this := s.passageOf(r, r.Messages()[0].ID(), 0)
	this.group = "" // a proxy names the group differently on its two hops
	r.Forwarded = s.repeatsDelivery(this, client)
}

// mayBeRelayed reports whether either end of the connection may be a relay. It spares decoding messages where none is.
func (s *stream) mayBeRelayed(client *relayHost) bool {
	return client != nil || len(s.serverHost.deliveries.items) > 0 || s.tcp.Redirected
}

// repeatsDelivery reports whether a relay hands on messages that it was lately given.
// It also notes them for the host at the client's end, which may hand them on in turn.
func (s *stream) repeatsDelivery(this passage, client *relayHost) bool {
	repeats := false
	fromOwnHost := client == s.serverHost && s.hop().sidecar && !s.tcp.Redirected
	if !fromOwnHost { // what a broker gives its own sidecar is the first hop
		repeats = takeMatch(&s.serverHost.deliveries, this)
	}
	if s.tcp.Redirected && client != nil {
		repeats = repeats || takeMatch(&client.deliveries, this)
	} else if client != nil {
		client.deliveries.add(this)
	}
	return repeats
}

// markOneWay matches a request that gets no response, and so is not kept open.
func (s *stream) markOneWay(r *record.Record, client *relayHost) {
	isRelay := s.serverHost.hasPassedOn
	if client == nil && !isRelay && !s.tcp.Redirected {
		return
	}
	this, canMatch := s.oneWayOf(r)
	if !canMatch {
		return
	}
	if client != nil && !s.tcp.Redirected {
		r.Forwarded = takeMatch(&client.oneWays, this)
	}
	if r.Forwarded {
		return
	}
	s.serverHost.oneWays.add(this)
	if s.tcp.Redirected {
		s.pipeline.relays.host(s.conn.Client.Addr()).oneWays.add(this)
	}
}

var contentSeed = maphash.MakeSeed()

// passageOf describes a frame that is told from others by an id and a number, such as an offset.
func (s *stream) passageOf(r *record.Record, id []byte, number int64) passage {
	return passage{
		time:    r.Time,
		content: maphash.Bytes(contentSeed, id) + uint64(number),
		group:   r.Group,
		hop:     s.hop(),
	}
}

// oneWayOf describes the one-way requests that anything counts: sends, commits and the ends of transactions.
// It reports false for any other, and for one that cannot be told from those like it.
func (s *stream) oneWayOf(r *record.Record) (passage, bool) {
	offset, commits := r.Commit()
	messages := r.Messages()
	switch {
	case commits:
		queue := fmt.Appendf(nil, "%s %s %d", r.Broker, r.Topic, r.QueueID)
		return s.passageOf(r, queue, offset), r.Broker != "" || s.hop().sidecar
	case len(messages) > 0:
		id := record.OwnID(&messages[0])
		return s.passageOf(r, id, 0), len(id) > 0
	}
	end := r.TransactionEnd()
	return s.passageOf(r, end.MessageID, int64(end.Decision)), len(end.MessageID) > 0
}

// takeMatch reports whether the same content has lately passed on another hop, and forgets that it has.
func takeMatch(earlier *window[passage], this passage) bool {
	for age := range earlier.items {
		that := earlier.latest(age)
		if this.time.Sub(that.time) > relayDelay {
			return false
		}
		sameGroup := that.group == this.group || that.group == "" || this.group == ""
		if that.content == this.content && sameGroup && that.hop.differsFrom(this.hop) {
			that.content = 0
			return true
		}
	}
	return false
}
