package doctor

import (
	"net/netip"
	"time"

	"rmqsniff/internal/insight/ledger"
)

const (
	// A cause explains a symptom that lies within causeReach of it.
	causeReach = 2 * time.Minute
	// A rule with more than manyFindings is a cause only for the same group, topic or address.
	// Comparing each with each would take minutes on a large cluster.
	manyFindings = 64
)

// causes is the findings that may explain others.
type causes struct {
	few       []*draft
	bySubject map[Subject][]*draft
}

func indexCauses(drafts []*draft) *causes {
	perRule := map[string]int{}
	for _, f := range drafts {
		perRule[f.Rule]++
	}
	c := &causes{bySubject: map[Subject][]*draft{}}
	for _, f := range drafts {
		switch {
		case f.Severity == Info:
		case perRule[f.Rule] <= manyFindings:
			c.few = append(c.few, f)
		default:
			for _, part := range f.Subject.parts() {
				c.bySubject[part] = append(c.bySubject[part], f)
			}
		}
	}
	return c
}

// parts returns a subject for each of the group, the topic and the address that s has.
func (s Subject) parts() []Subject {
	var parts []Subject
	for _, part := range [...]Subject{{Group: s.Group}, {Topic: s.Topic}, {Address: s.Address}} {
		if part != (Subject{}) {
			parts = append(parts, part)
		}
	}
	return parts
}

// of returns the first finding that explains f, or nil.
func (c *causes) of(f *draft) *draft {
	if f.explainedBy == nil {
		return nil
	}
	cause := f.causeAmong(c.few)
	for _, part := range f.Subject.parts() {
		if cause == nil {
			cause = f.causeAmong(c.bySubject[part])
		}
	}
	return cause
}

func (f *draft) causeAmong(candidates []*draft) *draft {
	for _, cause := range candidates {
		isNear := f.First.Sub(cause.Last) <= causeReach && cause.First.Sub(f.Last) <= causeReach
		if cause != f && isNear && f.explainedBy(cause) {
			return cause
		}
	}
	return nil
}

// hasSelectedCause reports whether the selection has the cause of f, or a cause of that.
func (f *draft) hasSelectedCause() bool {
	const longestChain = 8
	cause := f.cause
	for i := 0; cause != nil && i < longestChain; i++ {
		if cause.selected {
			return true
		}
		cause = cause.cause
	}
	return false
}

// relayedFrom recognises, for a finding about a proxy, the same finding about a broker that it was talking to.
// The cause is never a proxy, or two on one host would explain each other, and both be left out.
func (d *Doctor) relayedFrom(rule *Rule, proxy netip.AddrPort) func(*draft) bool {
	isProxy := d.cluster.Role(proxy) == ledger.Proxy
	return func(cause *draft) bool {
		if !isProxy || !cause.isA(rule) {
			return false
		}
		return cause.hosts.has(proxy.Addr().String()) && d.cluster.Role(cause.server) != ledger.Proxy
	}
}

// hasGroupFinding recognises a finding of one rule about a group.
func hasGroupFinding(rule *Rule, group string) func(*draft) bool {
	return func(cause *draft) bool { return cause.isA(rule) && cause.Subject.Group == group }
}
