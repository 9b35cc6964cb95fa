// Package refusals has the rules about requests that a server turns down.
package refusals

import (
	"cmp"
	"net/netip"
	"slices"

	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/insight/doctor/rules/phrase"
	"rmqsniff/internal/insight/show"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
)

// Refused is the responses with which servers turned some requests down.
type Refused struct {
	doctor.Evidence
	Hosts, Servers, Requests, Topics, Groups prose.List
	// These describe the latest.
	Server         netip.AddrPort
	Result, Remark string
	// codes is quoted, and no meaning is taken from it.
	codes []int32
}

// Take counts a response. Behind a relay, the host is the relay's own client.
func (s *Refused) Take(p *doctor.Pass, r *record.Record) {
	s.Add(p.Mark(r))
	s.Hosts.Add(r.Client().String())
	s.Servers.Add(p.Name(r.Conn.Server).String())
	s.Requests.Add(phrase.Request(r))
	s.Topics.Add(r.Topic)
	s.Groups.Add(r.Group)
	s.Server = r.Conn.Server
	s.Result = r.Name()
	s.Remark = phrase.FirstLine(r.Remark())
	s.codes = withCode(s.codes, r.Code)
}

func withCode(codes []int32, code int32) []int32 {
	if len(codes) == prose.MostListed || slices.Contains(codes, code) {
		return codes
	}
	return append(codes, code)
}

// Report begins a finding about them. Its filter shows the responses that also meet a condition.
func (s *Refused) Report(p *doctor.Pass, subject doctor.Subject, condition string) *doctor.Draft {
	f := p.Report(&s.Evidence, subject)
	f.Server = s.Server
	f.Clients = s.Hosts
	f.Filter = show.All(condition, show.Answers(s.codes))
	return f
}

// IsOfSystemGroup reports whether a refusal concerns one of RocketMQ's own consumers. A proxy's is refused all the time, and that is harmless.
func IsOfSystemGroup(r *record.Record, refusal *record.Refusal) bool {
	return r.Op.Action != record.Send && record.IsSystemGroup(cmp.Or(r.Group, refusal.Group))
}
