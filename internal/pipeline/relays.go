package pipeline

import (
	"bytes"
	"net/netip"
	"time"

	"rmqsniff/internal/record"
)

// A sidecar or a proxy passes requests on, so a capture may show each exchange twice: the
// outer one between the client and the relay, and the inner one between the relay and the broker.
// The frames that repeat others are marked Forwarded or Relayed, so that each is counted once.
//
// There are two ways to find the frame that another repeats, because only some frames are kept:
//
//   - A request that awaits its response is kept whole. This file compares a new request with those that
//     its sender has just received, and links the two, so that their responses can be marked as well.
//     No hash would do, since a proxy changes the protocol, and leaves out or renames some fields.
//   - One-way requests and deliveries are not kept, and the requests that a broker pushes go the other way.
//     passages.go remembers a hash of each for a moment. It links nothing.

const (
	// A relay passes a request on, and an answer back, within relayDelay.
	relayDelay = 3 * time.Second
	// A client that repeats a send does so later than retryDelay, or after the first was answered.
	retryDelay = 100 * time.Millisecond
	// At maxRelayHosts, the hosts are forgotten and learnt again.
	maxRelayHosts = 1 << 12
)

// relayState says how far a relay has got with an outer request.
type relayState uint8

const (
	notPassedOn relayState = iota
	passedOn
	answeredInside // the inner request has its response
)

// relays holds every host that serves RocketMQ, since any may turn out to pass requests on.
type relays struct {
	hosts map[netip.Addr]*relayHost
	// changes counts the hosts that were added, so that a connection knows when to look for its own again.
	changes int
}

// relayHost is what one host has lately received.
type relayHost struct {
	// requests and oneWays are those that it got as a server.
	requests window[requestRef]
	oneWays  window[passage]
	// deliveries are the responses and pushes with messages that it got as a client.
	deliveries window[passage]
	// hasPassedOn is set once it has been seen to pass a request on.
	hasPassedOn bool
}

// hop is what tells the two connections of a relay apart.
type hop struct {
	server netip.AddrPort
	// A sidecar's two connections may have the same server address. Then one of them
	// is redirected, or comes from a loopback address to one that is not.
	sidecar bool
}

func (s *stream) hop() hop {
	fromOwnPod := s.conn.Client.Addr().IsLoopback() && !s.conn.Server.Addr().IsLoopback()
	return hop{server: s.conn.Server, sidecar: s.tcp.Redirected || fromOwnPod}
}

// differsFrom reports whether two connections may be the two hops of a relay.
func (h hop) differsFrom(other hop) bool {
	return h.server != other.server || h.sidecar || other.sidecar
}

// host returns the host at an address, which it adds if it is new.
func (all *relays) host(address netip.Addr) *relayHost {
	host := all.hosts[address]
	if host == nil {
		if len(all.hosts) == maxRelayHosts {
			clear(all.hosts)
		}
		host = &relayHost{}
		all.hosts[address] = host
		all.changes++
	}
	return host
}

// clientHost returns the host at the client's end if it also serves, or nil.
func (s *stream) clientHost() *relayHost {
	all := &s.pipeline.relays
	if s.relayChanges == all.changes {
		return s.servingClient
	}
	s.relayChanges = all.changes
	client := s.conn.Client.Addr()
	s.servingClient = all.hosts[client]
	if client.IsLoopback() { // a sidecar reaches the server in its own pod from a loopback address
		s.servingClient = s.serverHost
	}
	return s.servingClient
}

// offerToRelay notes that a host has received a request, which it may pass on.
func (s *stream) offerToRelay(r *request) {
	if r.held == nil || !r.held.FromClient {
		return
	}
	ref := requestRef{request: r, number: r.held.Number}
	s.serverHost.requests.add(ref)
	if s.tcp.Redirected { // the sidecar may be on the client's host
		s.pipeline.relays.host(s.conn.Client.Addr()).requests.add(ref)
	}
}

// markRelay sets Forwarded or Relayed on a frame. asked is a response's request, or nil.
// For a forwarded request it returns the outer one.
func (s *stream) markRelay(r *record.Record, asked *request) *request {
	if r.Type == record.Response {
		s.markResponse(r, asked)
		return nil
	}
	host := s.clientHost()
	if !r.FromClient {
		s.markPush(r, host)
		return nil
	}
	if r.Type == record.Oneway {
		s.markOneWay(r, host)
	}
	if host == nil || r.Forwarded {
		return nil
	}
	outer := host.outerOf(r, s.hop())
	if outer != nil {
		outer.relay = passedOn
		host.hasPassedOn = true
		r.Forwarded = true
	}
	return outer
}

// markResponse marks the response to an outer request as Relayed, if the inner one has been answered.
func (s *stream) markResponse(r *record.Record, asked *request) {
	if asked != nil {
		r.Relayed = asked.relay == answeredInside
		outer := asked.held.outer.get()
		if outer != nil {
			outer.relay = answeredInside
		}
	}
	s.markDelivery(r)
}

// outerOf returns the open request that inner passes on, or nil.
func (h *relayHost) outerOf(inner *record.Record, innerHop hop) *request {
	for age := range h.requests.items {
		outer := h.requests.latest(age).get()
		if outer == nil {
			continue
		}
		if inner.Time.Sub(outer.time) > relayDelay {
			return nil
		}
		if outer.relay != notPassedOn || outer.held.Op.Action != inner.Op.Action {
			continue
		}
		isOtherHop := outer.stream.conn != inner.Conn && innerHop.differsFrom(outer.stream.hop())
		if isOtherHop && passesOn(inner, &outer.held.Record) {
			return outer
		}
	}
	return nil
}

// passesOn reports whether inner is outer again. The two are requests with the same action.
func passesOn(inner, outer *record.Record) bool {
	sameProtocol := inner.Op.Protocol == outer.Op.Protocol
	if sameProtocol && inner.Opaque == outer.Opaque && bytes.HasPrefix(inner.Raw(), outer.Raw()) {
		return true // a sidecar changes no byte
	}
	if inner.Topic != outer.Topic && inner.Op.Action != record.Acknowledge { // an acknowledgement may name the retry topic
		return false
	}
	if inner.Op.Action == record.Send {
		sameClient := inner.Conn.Client.Addr() == outer.Conn.Client.Addr()
		mayBeRetry := sameProtocol && sameClient && inner.Time.Sub(outer.Time) > retryDelay
		return !mayBeRetry && sameFirstMessage(inner, outer)
	}
	if inner.Group == "" || inner.Group != outer.Group {
		return false
	}
	// A Remoting client tells a proxy which broker it means. Without that, two members of a group could be mixed up.
	sameQueue := inner.Broker != "" && inner.Broker == outer.Broker && inner.QueueID == outer.QueueID
	return sameQueue || !sameProtocol
}

func sameFirstMessage(a, b *record.Record) bool {
	ofA, ofB := a.Messages(), b.Messages()
	if len(ofA) == 0 || len(ofB) == 0 {
		return false
	}
	id := record.OwnID(&ofA[0])
	return len(id) > 0 && bytes.Equal(id, record.OwnID(&ofB[0]))
}
