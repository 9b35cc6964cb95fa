package doctor

import (
	"net/netip"

	"rmqsniff/internal/insight/recent"
	"rmqsniff/internal/record"
	"rmqsniff/internal/textfmt"
)

var accessDenied = &Rule{
	ID:       "access-denied",
	Severity: Error,
	Meaning:  "A server's access control turns a client away. The application often sees only \"Send [3] times, still failed\".",
	Fires: "A refusal has one of the remarks of ACL 1.0 (code 1) or ACL 2.0 (code 16). There is a finding for each client and cause: " +
		"no key, an unknown key, a wrong signature or no permission.",
	Quiet:  "Code 16 for a read-only topic or a disabled group, which is request-failed.",
	Advice: "Check the client's access key and secret, and the permissions of its account.",
}

var accessReasons = map[record.Reason]explanation{
	record.AccessDenied: {meaning: "access control rejects it", advice: accessDenied.Advice},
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

// access watches the refusals of access control.
type access struct {
	d      *Doctor
	denied *recent.Table[denialKey, denial]
}

type denialKey struct {
	host   netip.Addr
	reason record.Reason
}

type denial struct {
	evidence
	codes                             codes
	servers, requests, topics, groups names
	server                            netip.AddrPort // the latest
}

func watchAccess(d *Doctor) {
	w := &access{d: d, denied: newFindings[denialKey, denial](d, accessDenied)}
	d.onRefusal(w.refused)
	d.onReport(w.report)
}

func (w *access) refused(r *record.Record, refusal *record.Refusal) {
	if !refusal.Reason.IsAccessDenied() {
		return
	}
	sum := w.denied.Touch(denialKey{host: r.Conn.Client.Addr(), reason: refusal.Reason})
	sum.add(w.d.mark(r))
	sum.codes.add(r)
	sum.server = r.Conn.Server
	sum.servers.add(w.d.server(r.Conn.Server))
	sum.requests.add(requestName(r))
	sum.topics.add(refusal.Topic)
	sum.groups.add(refusal.Group)
}

func (w *access) report(out *reporter) {
	for key, sum := range w.denied.All() {
		var resources names
		if !sum.topics.isEmpty() {
			resources.add(sum.topics.of("topic"))
		}
		if !sum.groups.isEmpty() {
			resources.add(sum.groups.of("group"))
		}
		why := accessReasons[key.reason]
		f := out.add(accessDenied, &sum.evidence, Subject{Address: key.host.String()})
		f.say("Client %s is denied access because %s%s: %s refused %s%s.", key.host, why.meaning, resources.after(" for "),
			sum.servers, textfmt.Count(sum.count, "request"), sum.requests.inBrackets())
		f.Key += " " + why.meaning
		f.variant = why.meaning
		f.Subject.Topic = sum.topics.only()
		f.Subject.Group = sum.groups.only()
		f.Filter = all(at("client_ip", key.host), sum.codes.filter())
		f.hosts.add(key.host.String())
		f.Advice = why.advice
		if key.reason != record.NoAccessKey && key.reason != record.BadSignature {
			w.sayWhereAccountsAre(f, sum.server)
		}
	}
}

func (w *access) sayWhereAccountsAre(f *draft, server netip.AddrPort) {
	f.advise("ACL 1.0 keeps the accounts in plain_acl.yml, with their topicPerms and groupPerms.")
	broker := w.d.master(server)
	if broker != "" && w.d.runsAtLeast(server, version530) {
		f.advise("With ACL 2.0, an administrator whose key is in tools.yml can list the permissions: %s",
			w.d.clusterOf(server).mqadmin("listAcl -b %s", broker))
	}
}
