package refusals

import (
	"net/netip"

	"rmqsniff/internal/insight/audit"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/insight/doctor/rules/phrase"
	"rmqsniff/internal/insight/show"
	"rmqsniff/internal/model"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
)

// AccessDenied is the rule access-denied.
var AccessDenied = &doctor.Rule{
	ID:       "access-denied",
	Severity: doctor.Error,
	Breaks:   []audit.Promise{audit.Accepts, audit.Stores, audit.Delivers},
	Meaning:  "A server's access control turns a client away. The application often sees only \"Send [3] times, still failed\".",
	Fires: "A refusal has one of the remarks of ACL 1.0 (code 1) or ACL 2.0 (code 16). There is a finding for each client and cause: " +
		"no key, an unknown key, a wrong signature or no permission.",
	Quiet:  "Code 16 for a read-only topic or a disabled group, which is request-failed.",
	Advice: "Check the client's access key and secret, and the permissions of its account.",
	Explains: []doctor.Link{
		{Effects: phrase.Backlog, Same: doctor.Group, Lasts: blocksAfter},
		{Effects: []string{"request-failed"}, Variant: NeedsHeartbeat, Same: doctor.Client},
		{Effects: []string{"rebalance-storm"}, Same: doctor.Client},
	},
	Watch: watchAccess,
}

var accessReasons = map[record.Reason]explanation{
	record.AccessDenied: {meaning: "access control rejects it"},
	record.NoAccessKey: {
		meaning: "it sends no access key",
		advice: "Give the client its access key and secret. A Remoting client takes them in an AclClientRPCHook, " +
			"and a 5.x SDK in a credentials provider.",
	},
	record.BadSignature: {
		meaning: "its signature is wrong",
		advice:  "The client's secret key differs from the server's. Look for a typing mistake, stray white space or a key that was rotated.",
	},
	record.UnknownAccount: {
		meaning: "its account is unknown or disabled",
		advice:  "Check the access key's spelling, and that the account is on every broker.",
	},
	record.AccountNotPermitted: {
		meaning: "its account has no permission",
		advice: "Grant the permission if the client should have it. mqadmin's updateAclConfig replaces an account's whole list of " +
			"topics or groups, so note those that it has first.",
	},
}

type denialKey struct {
	host   netip.Addr
	reason record.Reason
}

type denial struct {
	Refused
	// topics and groups are those that the server names.
	topics, groups prose.List
}

func watchAccess(p *doctor.Pass) {
	cases := doctor.NewCases(p, func(key denialKey, sum *denial) { sum.report(p, key) })
	p.OnRefusal(func(r *record.Record, refusal *record.Refusal) bool {
		if !refusal.Reason.IsAccessDenied() {
			return false
		}
		// A proxy has an account of its own, so here it is the client.
		sum := cases.Open(denialKey{host: r.Conn.Client.Addr(), reason: refusal.Reason})
		sum.Take(p, r)
		sum.topics.Add(refusal.Topic)
		sum.groups.Add(refusal.Group)
		return true
	})
}

func (sum *denial) report(p *doctor.Pass, key denialKey) {
	why := accessReasons[key.reason]
	f := sum.Report(p, doctor.Subject{Address: key.host.String()}, show.At("client_ip", key.host))
	f.Variant = doctor.Variant(why.meaning)
	f.Distinguish(f.Variant)
	f.Subject.Topic = sum.topics.Only()
	f.Subject.Group = sum.groups.Only()
	f.Say("Client %s is denied access because %s: %s refused %d {request|requests}.", key.host, why.meaning, sum.Servers, sum.Count)
	if !sum.Requests.IsEmpty() {
		f.Say("It asked for %s.", sum.Requests)
	}
	if !sum.topics.IsEmpty() {
		f.Say("The refusals name {>topic|topics} %s.", sum.topics)
	}
	if !sum.groups.IsEmpty() {
		f.Say("The refusals name {>group|groups} %s.", sum.groups)
	}
	if why.advice != "" {
		f.AdviseInstead(why.advice)
	}
	if key.reason == record.NoAccessKey || key.reason == record.BadSignature {
		return
	}
	f.Advise("ACL 1.0 keeps the accounts in plain_acl.yml, with their topicPerms and groupPerms.")
	if p.IsMaster(f.Server) && p.Server(f.Server).Version >= model.Version530 {
		f.Offer("With ACL 2.0, an administrator whose key is in tools.yml can list the permissions:", "listAcl -b %s", p.MainPort(f.Server).String())
	}
}
