package doctor

import (
	"cmp"
	"fmt"
	"net/netip"
	"strings"

	"rmqsniff/internal/insight/recent"
	"rmqsniff/internal/record"
)

var unsupportedRequest = &Rule{
	ID:       "unsupported-request",
	Severity: Warning,
	Meaning:  "A client makes a request that the server does not know.",
	Fires:    "A request is answered REQUEST_CODE_NOT_SUPPORTED.",
	Advice: "Use a client or mqadmin of the server's release, or upgrade the server. " +
		"If the request is an old one, check that the client does not have a broker's address for a name server's, or the reverse.",
}

// unsupported watches the requests that a server does not know.
type unsupported struct {
	d     *Doctor
	found *recent.Table[unsupportedKey, unsupportedUse]
}

type unsupportedKey struct {
	server  netip.AddrPort
	request record.RequestKind
}

type unsupportedUse struct {
	evidence
	codes                        codes
	hosts                        names
	clientRelease, serverRelease string
	// isCall is set for a gRPC method, which has a name and no code.
	isCall bool
}

func watchUnsupported(d *Doctor) {
	w := &unsupported{d: d, found: newFindings[unsupportedKey, unsupportedUse](d, unsupportedRequest)}
	d.onRefusal(w.refused)
	d.onReport(w.report)
}

func (w *unsupported) refused(r *record.Record, refusal *record.Refusal) {
	if refusal.Reason != record.Unsupported {
		return
	}
	key := unsupportedKey{server: r.Conn.Server}
	switch {
	case refusal.Request != nil:
		key.request = *refusal.Request
	case r.Request != nil:
		key.request = record.RequestKind{Code: r.RequestCode, Name: r.Op.Name}
	default:
		return
	}
	sum := w.found.Touch(key)
	sum.add(w.d.mark(r))
	sum.codes.add(r)
	w.d.nameClient(&sum.hosts, r)
	sum.serverRelease = r.Release()
	sum.isCall = isCallToProxy(r)
	if r.Request != nil {
		sum.clientRelease = strings.TrimSpace(r.Request.SenderLanguage() + " " + r.Request.Release())
	}
}

func (w *unsupported) report(out *reporter) {
	for key, sum := range w.found.All() {
		request := key.request
		f := out.add(unsupportedRequest, &sum.evidence, Subject{Address: key.server.String()})
		f.Key = fmt.Sprint(f.Key, " ", request.Code)
		f.Filter = all(at("server", key.server), sum.codes.filter())
		if sum.isCall {
			f.say("%s does not implement the method %s, which %s called %s.",
				capital(w.d.server(key.server)), cmp.Or(request.Name, "that was asked for"), sum.hosts, times(sum.count))
			f.Advice = "Upgrade the proxy, or do without that method. The protocol defines more methods than any release implements."
			continue
		}
		f.say("%s, of release %s, does not support request %d (%s), which %s (%s) made %s.",
			capital(w.d.server(key.server)), cmp.Or(sum.serverRelease, "unknown"), request.Code, cmp.Or(request.Name, "unknown"),
			sum.hosts, cmp.Or(sum.clientRelease, "release unknown"), times(sum.count))
		if request.Since != "" {
			f.say("The request came with release %s.", request.Since)
		}
	}
}
