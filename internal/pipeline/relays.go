package pipeline

import (
	"net/netip"
	"time"

	"rmqsniff/internal/bounded"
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
	retryDelay    = 100 * time.Millisecond
	maxRelayHosts = 1 << 12
)

// relayState says how far a relay has got with an outer request.
type relayState uint8

const (
	notPassedOn relayState = iota
	passedOn
	answeredInside // the inner request has its response
	refusedInside  // which is an error, so the relay may try again
)

// relays holds every host that serves RocketMQ, since any may turn out to pass requests on.
type relays struct {
	hosts bounded.Cache[netip.Addr, *relayHost]
	// fronts has what any proxy has received. See fronts.go.
	fronts relayHost
	// firstFront is the first of those proxies, and hasOtherFronts is set once there is a second.
	firstFront     netip.AddrPort
	hasOtherFronts bool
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
	host, known := all.hosts.Get(address)
	if !known {
		host = &relayHost{}
		all.hosts.Put(address, host)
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
	s.servingClient, _ = all.hosts.Get(client)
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
	s.offerToAnyHost(ref)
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
	if r.Forwarded {
		return nil
	}
	outer := host.outerOf(r, s.hop(), passesOn)
	if outer == nil {
		outer = s.outerAtFront(r)
	}
	if outer != nil {
		s.forward(r, outer)
	}
	return outer
}

// forward marks a request as the one by which a relay passes outer on.
func (s *stream) forward(inner *record.Record, outer *request) {
	outer.relay = passedOn
	outer.stream.serverHost.hasPassedOn = true
	inner.Forwarded = true
	inner.OnBehalfOf = outer.held.Client()
	if !s.hop().sidecar && !outer.stream.hop().sidecar {
		outer.stream.conn.RelaysTo = s.conn.Server
	}
}

// markResponse marks the response to an outer request as Relayed, if it passes back the inner one's.
func (s *stream) markResponse(r *record.Record, asked *request) {
	if asked != nil {
		refuses := r.Status >= record.Warning
		isRelaysOwnRefusal := refuses && !r.IsStored() && asked.relay == answeredInside
		r.Relayed = asked.relay >= answeredInside && !isRelaysOwnRefusal
		outer := asked.held.outer.get()
		if outer != nil && refuses {
			outer.relay = refusedInside
		} else if outer != nil {
			outer.relay = answeredInside
		}
	}
	s.markDelivery(r)
}

// outerOf returns the open request that inner passes on, or nil. The host may be nil.
func (h *relayHost) outerOf(inner *record.Record, innerHop hop, isSame func(inner, outer *record.Record) bool) *request {
	if h == nil {
		return nil
	}
	for age := range h.requests.items {
		outer := h.requests.latest(age).get()
		if outer == nil {
			continue
		}
		if inner.Time.Sub(outer.time) > relayDelay {
			return nil
		}
		isTaken := outer.relay == passedOn || outer.relay == answeredInside
		if isTaken || outer.held.Op.Action != inner.Op.Action {
			continue
		}
		isOtherHop := outer.stream.conn != inner.Conn && innerHop.differsFrom(outer.stream.hop())
		if isOtherHop && isSame(inner, &outer.held.Record) {
			return outer
		}
	}
	return nil
}
