package refusals

import (
	"net/netip"
	"slices"
	"time"

	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/insight/show"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
)

// explanation is what a reason for refusing means, and what to do about it.
type explanation struct{ meaning, advice prose.Format }

// storeTrouble is the answers with which one broker's store turned messages down, or took them with a warning.
type storeTrouble struct {
	Refused
	reasons  []record.Reason
	meanings prose.List
	disks    []record.DiskUse
	slowest  time.Duration
	// storedSince is set once the server has stored a message after its first refusal.
	storedSince bool
}

// watchStore gathers the refusals that a rule claims, by server, and begins each finding.
func watchStore(p *doctor.Pass, claims func(*record.Record, *record.Refusal) bool, explanations map[record.Reason]explanation,
	describe func(*doctor.Pass, *doctor.Draft, *storeTrouble)) *doctor.Cases[netip.AddrPort, storeTrouble] {
	cases := doctor.NewCases(p, func(server netip.AddrPort, sum *storeTrouble) {
		f := sum.Report(p, doctor.Subject{Address: server.String()}, show.At("server", server))
		var advised []prose.Format
		for _, reason := range sum.reasons {
			advice := explanations[reason].advice
			if !slices.Contains(advised, advice) {
				advised = append(advised, advice)
				f.Advise(advice)
			}
		}
		describe(p, f, sum)
	})
	p.OnRefusal(func(r *record.Record, refusal *record.Refusal) bool {
		if !claims(r, refusal) {
			return false
		}
		sum := cases.Open(r.Conn.Server)
		sum.Take(p, r)
		sum.disks = refusal.Disks
		took, _ := r.Elapsed()
		sum.slowest = max(sum.slowest, took)
		known, explained := explanations[refusal.Reason]
		if explained && !slices.Contains(sum.reasons, refusal.Reason) {
			sum.reasons = append(sum.reasons, refusal.Reason)
			sum.meanings.Add(labelled(known.meaning, refusal.Label))
		}
		return true
	})
	return cases
}

// labelled adds the server's own word, if it gave one.
func labelled(meaning prose.Format, label string) string {
	if label == "" {
		return meaning.String()
	}
	return prose.Sprintf("%s (%s)", meaning, label)
}

// sends returns how many the server got, and at least those that it refused.
func (s *storeTrouble) sends(p *doctor.Pass) int64 { return max(s.Count, p.Server(s.Server).Sends) }

func (s *storeTrouble) sayWhoSent(f *doctor.Draft) {
	switch {
	case s.Topics.IsEmpty():
	case s.Groups.IsEmpty():
		f.Say("They were for {>topic|topics} %s, from %s.", s.Topics, s.Hosts)
	default:
		f.Say("They were for {>topic|topics} %s, from producer {>group|groups} %s on %s.", s.Topics, s.Groups, s.Hosts)
	}
}
