package network

import (
	"rmqsniff/internal/insight/audit"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/model"
	"rmqsniff/reassembly"
)

// WrongProtocol is the rule wrong-protocol.
var WrongProtocol = &doctor.Rule{
	ID:       "wrong-protocol",
	Severity: doctor.Warning,
	Breaks:   []audit.Promise{audit.Connects, audit.Answers},
	Meaning:  "Something speaks HTTP or gRPC to a port that only speaks Remoting.",
	Fires:    "A connection to a RocketMQ port begins with an HTTP request or the HTTP/2 preface, and the server closes it without a byte.",
	Quiet:    "gRPC at a proxy, replication, and connections that carry nothing.",
	Advice: "Point a gRPC client (the 5.x SDKs) at a proxy, by default on port 8081. Make an HTTP health check a plain TCP one, and scrape " +
		"metrics from metricsPromExporterPort, by default 5557.",
	Explains: []doctor.Link{{Effects: []string{"connection-dropped"}, Variant: withoutAByte, Same: doctor.Server | doctor.Client}},
	Watch:    func(p *doctor.Pass) { watchOpenings(p, reportWrongProtocol) },
}

func reportWrongProtocol(w *openings, tried attempt, sum *doctor.Evidence) {
	if !tried.isHTTP() || w.Role(tried.Server) == model.Stranger {
		return
	}
	f := w.begin(tried, sum, "(type == foreign || protocol == grpc)")
	spoken := "HTTP/2 (gRPC)"
	f.AdviseInstead("A gRPC client, as the 5.x SDKs are, must connect to a proxy, by default on port 8081. " +
		"Name servers and brokers need a Remoting client (rocketmq-client).")
	if tried.protocol == reassembly.HTTP {
		spoken = "HTTP"
		f.AdviseInstead("If this is a health check, make it a plain TCP one. If it scrapes metrics, point it at " +
			"metricsPromExporterPort, by default 5557. The dashboard is a program of its own.")
	}
	f.Say("%s speaks %s to %s, which only speaks Remoting and closed %d {connection|connections} without a byte.",
		tried.Host, spoken, w.Name(tried.Server), sum.Count)
}
