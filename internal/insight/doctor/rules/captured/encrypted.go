package captured

import (
	"cmp"
	"net/netip"

	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/insight/doctor/rules/phrase"
	"rmqsniff/internal/insight/show"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
)

// Encrypted is the rule encrypted.
var Encrypted = &doctor.Rule{
	ID:       "encrypted",
	Severity: doctor.Info,
	Meaning:  "Some connections use TLS, so nothing in them can be judged.",
	Fires:    "A connection to a RocketMQ port carries TLS, and no key log opens it.",
	Advice: "To see inside, give rmqsniff the TLS secrets with --keylog, and capture from before the handshake. " +
		"A server in the default mode, permissive, also takes a test client without TLS, whose messages and access key can then be read on the network.",
	Watch: watchEncrypted,
}

type encryptedConns struct {
	doctor.Evidence
	hosts, servers prose.List
	first          netip.AddrPort // of the servers
	reasons        prose.List     // why a key log did not open them
}

func watchEncrypted(p *doctor.Pass) {
	cases := doctor.NewCases(p, func(_ struct{}, sum *encryptedConns) { sum.report(p) })
	p.OnEvent(func(r *record.Record) {
		if r.Type != record.TLS {
			return
		}
		sum := cases.Open(struct{}{})
		sum.Add(p.Mark(r))
		sum.hosts.Add(phrase.Host(r))
		sum.servers.Add(r.Conn.Server.String())
		sum.first = cmp.Or(sum.first, r.Conn.Server)
		sum.reasons.Add(r.DetailIn(prose.Results()))
	})
}

func (sum *encryptedConns) report(p *doctor.Pass) {
	f := p.Report(&sum.Evidence, doctor.Subject{})
	f.Subject.Address = sum.servers.Only()
	f.Variant = doctor.UnreadTraffic
	f.Say("%d {connection|connections} from %s to %s {uses|use} TLS, and cannot be read.", sum.Count, sum.hosts, sum.servers)
	if !sum.reasons.IsEmpty() {
		f.Say("The key log did not help: %s.", sum.reasons)
	}
	f.Filter = show.Any("type == tls", show.Introduction(p.Model, sum.first))
}
