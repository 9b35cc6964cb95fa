package pipeline

import (
	"net/netip"

	"rmqsniff/codec"
	"rmqsniff/internal/record"
)

// A gRPC client gives its namespace apart from the names of its topic and its group. Proxies up to 5.1.4 join
// them, as NAMESPACE%NAME, and later ones drop the namespace. A proxy does not say which release it is, so that is
// learnt from the first request that it passes on. From then on both hops have the names that the broker has.

// namespaces knows which proxies join names.
type namespaces struct {
	joiners map[netip.AddrPort]bool
	// awaited is the latest requests that have a namespace, to the other proxies.
	awaited window[requestRef]
}

// maxJoiners is far above the proxies of any cluster.
const maxJoiners = 1 << 12

// applyNamespace gives a request the names that its broker sees.
func (s *stream) applyNamespace(r *record.Record) {
	all := &s.pipeline.namespaces
	if all.joiners[s.conn.Server] {
		s.pipeline.joinNames(r)
	}
	if len(all.awaited.items) > 0 && r.Op.ToBroker && codec.HasNamespace(r.Topic) {
		s.learnJoiner(r)
	}
}

// awaitJoining notes an open request that may show what its proxy does with a namespace.
func (s *stream) awaitJoining(r *request) {
	all := &s.pipeline.namespaces
	if r.held != nil && len(r.held.Namespace()) > 0 && !all.joiners[s.conn.Server] {
		all.awaited.add(requestRef{request: r, number: r.held.Number})
	}
}

// learnJoiner looks for the request that inner passes on under a longer name.
func (s *stream) learnJoiner(inner *record.Record) {
	all := &s.pipeline.namespaces
	for age := range all.awaited.items {
		outer := all.awaited.latest(age).get()
		if outer == nil {
			continue
		}
		if inner.Time.Sub(outer.time) > relayDelay {
			return
		}
		asked := &outer.held.Record
		// A message's id ties two sends together, even where the proxy has another address for its clients.
		mayBeItsProxy := s.clientHost() == outer.stream.serverHost || inner.Op.Action == record.Send
		if !mayBeItsProxy || asked.Op.Action != inner.Op.Action || asked.Topic == inner.Topic {
			continue
		}
		joined := *asked
		s.pipeline.joinNames(&joined)
		if joined.Topic == inner.Topic && passesOn(inner, &joined) {
			asked.Labels = joined.Labels
			all.addJoiner(asked.Conn.Server)
			return
		}
	}
}

func (all *namespaces) addJoiner(proxy netip.AddrPort) {
	if all.joiners == nil || len(all.joiners) == maxJoiners {
		all.joiners = map[netip.AddrPort]bool{}
	}
	all.joiners[proxy] = true
}

func (p *pipeline) joinNames(r *record.Record) {
	namespace := string(r.Namespace())
	r.Topic = p.labels.Get([]byte(codec.InNamespace(namespace, r.Topic)))
	r.Group = p.labels.Get([]byte(codec.InNamespace(namespace, r.Group)))
}
