package doctor

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"

	"rmqsniff/capture"
)

// Severity is how bad a finding is.
type Severity uint8

// The severities, from harmless to worst.
const (
	Info    Severity = iota
	Warning          // something is slow, repeated or at risk
	Error            // something fails, or messages are lost or not delivered
)

// SeverityNames is indexed by Severity.
var SeverityNames = []string{"info", "warning", "error"}

func (s Severity) String() string { return SeverityNames[s] }

// Subject is who is at fault. What does not apply is empty.
type Subject struct{ Topic, Group, ClientID, Address string }

// Finding is one incident. Its texts hold names from the wire, and are not escaped.
type Finding struct {
	// Key is the same each time that this finding is returned, while its figures grow.
	Key      string
	Rule     string
	Severity Severity
	Subject  Subject
	Summary  string
	// Advice has its commands between backticks. Steps takes it apart.
	Advice      string
	Count       int64
	First, Last capture.Time
	Evidence    []int64 // record numbers, in order
	Filter      string  // a display filter that shows the evidence
	// Message is the key or the id of a message that the summary names, or is empty.
	Message string

	// variant tells apart the findings of one rule that call for different advice. It is often empty.
	variant string
}

// draft is a finding, with what is needed to tell causes from symptoms.
type draft struct {
	Finding
	selected bool           // some of its evidence passes the selection
	server   netip.AddrPort // that was asked
	hosts    names          // of the clients that asked
	brokers  names          // the addresses of those at fault, if there are several
	topics   names          // that suffer, where the subject does not say
	inferred bool           // from effects, and so second to the same finding from direct evidence
	// explainedBy recognises the findings that are causes of this one. If there is one, this one is left out.
	explainedBy func(cause *draft) bool
	// cause is the finding that explainedBy has recognised, or nil.
	cause *draft
	// effect is a sentence that the cause then takes over, to say what it leads to. It may be empty.
	effect string
}

// reporter collects what the rules have to say.
type reporter struct {
	drafts   []*draft
	unjudged []string
}

// add begins a finding with its rule's severity and advice.
func (out *reporter) add(rule *Rule, e *evidence, subject Subject) *draft {
	f := &draft{
		selected: e.selected,
		Finding: Finding{
			Key:      fmt.Sprint(rule.ID, " ", subject),
			Rule:     rule.ID,
			Severity: rule.Severity,
			Subject:  subject,
			Advice:   rule.Advice,
			Count:    e.count,
			First:    e.first,
			Last:     e.last,
			Evidence: slices.Sorted(slices.Values(e.frames)),
		},
	}
	out.drafts = append(out.drafts, f)
	return f
}

// find returns a rule's finding about a server, or nil.
func (out *reporter) find(rule *Rule, server netip.AddrPort) *draft {
	for _, f := range out.drafts {
		if f.isA(rule) && f.server == server {
			return f
		}
	}
	return nil
}

// cannotJudge notes something suspicious about which the capture shows too little.
func (out *reporter) cannotJudge(format string, args ...any) {
	out.unjudged = append(out.unjudged, fmt.Sprintf(format, args...))
}

// say adds a sentence to the summary.
func (f *draft) say(format string, args ...any) {
	if f.Summary != "" {
		f.Summary += " "
	}
	f.Summary += fmt.Sprintf(format, args...)
}

func (f *draft) isA(rules ...*Rule) bool {
	for _, rule := range rules {
		if rule.ID == f.Rule {
			return true
		}
	}
	return false
}

// Findings returns what is wrong, worst first. Before the capture ends it leaves
// out what the next seconds may explain. A symptom is left out if its cause is found.
func (d *Doctor) Findings() []Finding { return d.conclude(d.examine()) }

func (d *Doctor) examine() *reporter {
	out := &reporter{}
	callEach(d.reports, out)
	return out
}

// conclude folds each symptom into its cause, and sorts what is left.
// A symptom stands by itself too if the selection has it and none of its causes.
func (d *Doctor) conclude(out *reporter) []Finding {
	causes := indexCauses(out.drafts)
	for _, f := range out.drafts {
		f.cause = causes.of(f)
	}
	var standing []*draft
	for _, f := range out.drafts {
		switch {
		case f.cause == nil:
			standing = append(standing, f)
		case f.selected && !f.hasSelectedCause():
			f.say("Its cause is a finding of the rule %s, whose evidence the filter does not select.", f.cause.Rule)
			standing = append(standing, f)
		}
	}
	for _, f := range out.drafts {
		if f.cause != nil && f.effect != "" {
			f.cause.say("%s", f.effect)
			f.cause.selected = f.cause.selected || f.selected
		}
	}
	var findings []Finding
	for _, f := range standing {
		if f.selected {
			d.hostNames.explain(f)
			explainMissingNameServer(f)
			findings = append(findings, f.Finding)
		}
	}
	slices.SortFunc(findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(b.Severity, a.Severity), cmp.Compare(a.First, b.First), cmp.Compare(a.Key, b.Key))
	})
	return findings
}
