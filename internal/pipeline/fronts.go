package pipeline

import (
	"cmp"

	"rmqsniff/internal/record"
	"rmqsniff/reassembly"
)

// Clients may reach a relay at one address, its front, while it calls the brokers from another:
// it stands behind a balancer that translates addresses, or has a service's address in Kubernetes.
// A host is found to be behind a front when it passes on something unmistakable. From then on
// the two count as one host, and the rest of their traffic is matched as that of any relay is.

// isFront reports whether the connection's server is known to be a proxy.
func (s *stream) isFront() bool { return s.conn.Protocol == reassembly.HTTP2 || s.server.isProxy }

// tellsFronts reports whether requests with that action can be unmistakable, and are frequent.
func tellsFronts(action record.Action) bool {
	return action == record.Send || action == record.Acknowledge
}

// offerToAnyHost notes a request to a front.
func (s *stream) offerToAnyHost(ref requestRef) {
	if !s.isFront() || !tellsFronts(ref.request.held.Op.Action) {
		return
	}
	all := &s.pipeline.relays
	all.fronts.requests.add(ref)
	all.firstFront = cmp.Or(all.firstFront, s.conn.Server)
	all.hasOtherFronts = all.hasOtherFronts || s.conn.Server != all.firstFront
}

// outerAtFront returns the open request to a front that inner passes on, or nil.
func (s *stream) outerAtFront(inner *record.Record) *request {
	all := &s.pipeline.relays
	hasOtherFront := all.hasOtherFronts || all.firstFront.IsValid() && all.firstFront != s.conn.Server
	if !hasOtherFront || !tellsFronts(inner.Op.Action) {
		return nil
	}
	outer := all.fronts.outerOf(inner, s.hop(), isFromAnotherHost)
	if outer != nil {
		all.hosts.Put(s.conn.Client.Addr(), outer.stream.serverHost)
		all.changes++
	}
	return outer
}

func isFromAnotherHost(inner, outer *record.Record) bool {
	// A request that is refused while it is being passed on is complete on neither hop, and the inner one may end first.
	return !outer.Incomplete() && inner.Conn.Client.Addr() != outer.Conn.Client.Addr() && isUnmistakably(inner, outer)
}
