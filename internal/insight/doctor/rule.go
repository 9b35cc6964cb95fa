package doctor

import (
	"slices"
	"time"

	"rmqsniff/internal/insight/audit"
	"rmqsniff/internal/prose"
)

// Rule is one kind of incident: what it means, and what it explains.
type Rule struct {
	ID string
	// Severity is the usual one. Fires says when a finding has another.
	Severity Severity
	// Breaks is the promise that its findings are about, and then those that may break as a result. A rule about the capture itself has none.
	Breaks []audit.Promise
	// IsSymptom is set if it names no cause. Its findings then stand for the broken rows of all those promises.
	IsSymptom bool
	// Meaning is a sentence on what is wrong.
	Meaning prose.Format
	// Fires is what the packets must show, and Quiet what looks the same and is no fault.
	Fires, Quiet prose.Format
	// Advice is what to do in general. It has no command, because a command needs a finding's names.
	Advice prose.Format

	// Explains says which other findings are effects of this rule's.
	Explains []Link
	// Watch is called once, before the first record. It subscribes to what the rule needs.
	Watch func(*Pass)
}

// Link says when a finding is the effect of another. The two must also be close in time, and the cause more than a notice.
type Link struct {
	// Effects is the ids of the effect's rules.
	Effects []string
	// Same is what the two must have in common.
	Same Shared
	// Variant, if set, is the effect's. A rule explains its own findings only across variants, or through a proxy.
	Variant Variant
	// Covers is the least ratio of the cause's count to the effect's.
	Covers float64
	// Lasts is how long the cause must have lasted.
	Lasts time.Duration
}

// Shared is a set of things that two findings are both about.
type Shared uint8

// What findings can have in common.
const (
	Group Shared = 1 << iota
	Topic
	Server
	Client
	// Proxy is for an effect about a proxy that is a client in the cause, which is not about a proxy itself.
	Proxy
)

// Variant tells apart the findings of one rule that call for different advice, or have different causes. It is often empty.
type Variant string

// Effects returns the ids of the rules whose findings this one's may explain.
func (r *Rule) Effects() []string {
	var ids []string
	for _, link := range r.Explains {
		ids = append(ids, link.Effects...)
	}
	return slices.Compact(slices.Sorted(slices.Values(ids)))
}
