package network

import (
	"fmt"
	"net/netip"

	"rmqsniff/internal/insight/audit"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/insight/doctor/rules/phrase"
	"rmqsniff/internal/insight/show"
	"rmqsniff/internal/model"
)

// SlowResponse is the rule slow-response.
var SlowResponse = &doctor.Rule{
	ID:        "slow-response",
	Severity:  doctor.Warning,
	Breaks:    []audit.Promise{audit.Answers, audit.Stores, audit.Connects},
	IsSymptom: true,
	Meaning:   "A server had a request, and took a second or more to answer it.",
	Fires: "The answer begins 1 s or more after the server's TCP acknowledged the request. Or there is none, and the client closes after " +
		"1 s or more, or the capture goes on for 3 s. It is an error once a request waits 3 s, the usual timeout, or is never answered.",
	Quiet: "Pulls and pops, which a broker holds on purpose; requests that a server passes on to a client; an answer that may be among " +
		"packets that were not captured, or that waited behind lost ones; a proxy that waits for a slow broker.",
	Advice: "Look on the server for what stopped it at those times: a long collection in the GC log, a slow disk (\"putMessage in lock cost " +
		"time\" in store.log, iostat -x), a slow slave of a SYNC_MASTER, swapping, or CPU throttling of its container. Raising sendMsgTimeout only hides the delay.",
	Explains: []doctor.Link{
		{Effects: []string{"slow-response"}, Same: doctor.Proxy},
		{Effects: []string{"slowdown"}, Same: doctor.Server, Covers: 0.5},
	},
	Watch: watchSlowResponses,
}

func watchSlowResponses(p *doctor.Pass) {
	watchServerWaits(p, reportSlowResponse)

	var unplaced int64
	p.OnWait(func(step *model.Step, split model.Split) {
		isEstimate := step.Response != nil && split.Basis != model.BothEnds && split.Resends == 0
		if isEstimate && split.UntilAck >= p.Slow && !step.IsMeantToWait() && !isStalled(step.Request, p.Slow) {
			unplaced++
		}
	})
	p.OnReport(func() {
		if unplaced > 0 {
			p.CannotJudge("%d {request|requests} took over %s to be acknowledged, without retransmissions. The path is slow or the capture lacks "+
				"acknowledgements; a capture on the server would tell.", unplaced, phrase.Threshold(p.Slow))
		}
	})
}

func reportSlowResponse(w *serverWaits, server netip.AddrPort, sum *waits) {
	doubt := w.doubtAbout(server, sum)
	if doubt != "" {
		w.CannotJudge(doubt, sum.Count, w.Name(server))
	}
	if doubt != "" || w.isHung(server, sum) {
		return
	}
	f := w.Report(&sum.Evidence, doctor.Subject{Address: server.String()})
	f.Severity = sum.severity()
	f.Server = server
	f.Clients = sum.hosts
	f.Say("%s kept %d of %d {request|requests} waiting for %s or more, at worst %s (%s from %s).", w.Name(server),
		sum.Count, max(sum.Count, w.Server(server).Requests), phrase.Threshold(w.Slow), sum.worst, sum.requests, sum.hosts)
	f.Filter = show.All(show.At("server", server), "!poll", fmt.Sprintf("(latency >= %gs || unanswered || pending)", w.Slow.Seconds()))
	if sum.unanswered > 0 {
		f.Say("%d {request|requests} got no answer.", sum.unanswered)
		f.Filter = sum.unansweredFilter(server)
	}
	switch sum.basis {
	case model.BothEnds:
		f.Say("The captures of both ends show that the delay is in the server and not in the network.")
	case model.ServersEnd:
		f.Say("Its TCP took at most %s to acknowledge, so the delay is in the server and not in the network.", sum.slowestAck)
	default:
		f.Say("Its TCP took at most %s to acknowledge, so the delay is in the server, unless an answer was lost or held up on its way back. "+
			"A capture on the server would tell.", sum.slowestAck)
	}
	if w.Role(server) == model.ProxyRole {
		f.AdviseInstead("Look on the proxy for what stopped it at those times: a long collection in its GC log, swapping, CPU throttling, " +
			"or in proxy.log a broker that is slow behind it. Raising the clients' timeout only hides the delay.")
	}
}
