package network

import (
	"rmqsniff/internal/insight/audit"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/insight/show"
	"rmqsniff/reassembly"
)

// TLSMismatch is the rule tls-mismatch.
var TLSMismatch = &doctor.Rule{
	ID:       "tls-mismatch",
	Severity: doctor.Error,
	Breaks:   []audit.Promise{audit.Connects, audit.Answers},
	Meaning:  "A client and a server disagree on whether to use TLS.",
	Fires: "A server closes two or more connections without a byte, after a TLS ClientHello, or after a plain frame although TLS works " +
		"there; and it has answered no connection of that kind since.",
	Quiet: "One port that serves both kinds, as it does by default.",
	Advice: "Make the client's useTLS agree with the server's tls.server.mode, by turning TLS on where it is off. " +
		"With permissive, the server takes both, so any client can then do without encryption.",
	Explains: []doctor.Link{{Effects: []string{"connection-dropped"}, Variant: withoutAByte, Same: doctor.Server}},
	Watch:    func(p *doctor.Pass) { watchOpenings(p, reportTLSMismatch) },
}

const minTLSFailures = 2

func reportTLSMismatch(w *openings, tried attempt, sum *doctor.Evidence) {
	if tried.isHTTP() || !w.failsOften(tried) {
		return
	}
	tlsWorked := w.tlsWorks.Get(tried.Server)
	tlsWorkedSince := tlsWorked != nil && *tlsWorked >= sum.First
	plainWorkedSince := w.Server(tried.Server).LastAnswer >= sum.First
	switch {
	case tried.protocol == reassembly.TLS && !tlsWorkedSince:
		f := w.begin(tried, sum, "type == tls")
		f.Filter = show.Any("type == tls", show.Introduction(w.Model, tried.Server)) // other hosts' show that TLS works for none
		f.Say("%s uses TLS, but %s does not: it closed %d {connection|connections} right after the ClientHello.", tried.Host, w.Name(tried.Server), sum.Count)
		f.AdviseInstead("Give the server a certificate and tls.server.mode=permissive, which takes a restart. Or turn TLS off in the client " +
			"(setUseTLS(false), -Dtls.enable=false), if its messages and its access key may cross the network unencrypted.")
	case tried.protocol == reassembly.Remoting && tlsWorked != nil && !plainWorkedSince:
		f := w.begin(tried, sum, "type in {request oneway}")
		f.Filter = show.Any(f.Filter, "type == tls", show.All(show.At("server", tried.Server), "encrypted"))
		f.Say("%s does not use TLS, but %s insists on it: it closed %d {connection|connections} after the first plain frame, and serves others over TLS.",
			tried.Host, w.Name(tried.Server), sum.Count)
		f.AdviseInstead("Turn TLS on in the client (setUseTLS(true), -Dtls.enable=true). " +
			"tls.server.mode=permissive on the server would let every client do without encryption. " +
			"A broker may have stored the sends that failed in this way, so expect duplicates.")
	}
}

// failsOften reports whether the server has turned that protocol away often enough, from whichever hosts.
func (w *openings) failsOften(tried attempt) bool {
	var failures int64
	for other, sum := range w.turnedAway.All() {
		if other.Server == tried.Server && other.protocol == tried.protocol {
			failures += sum.Count
		}
		if failures >= minTLSFailures {
			return true
		}
	}
	return false
}
