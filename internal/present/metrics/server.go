package metrics

import (
	"io"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// These bound what scrapers can make us hold. A scrape past maxScrapes gets a 503.
const (
	maxScrapes     = 8
	requestTimeout = 10 * time.Second
	scrapeTimeout  = 30 * time.Second
	idleTimeout    = 2 * time.Minute
)

// NewRegistry returns a registry with the metrics of the process and its build.
func NewRegistry(version, commit string) *prometheus.Registry {
	buildInfo := prometheus.NewGauge(prometheus.GaugeOpts{
		Name:        "rmqsniff_build_info",
		Help:        "Always 1.",
		ConstLabels: prometheus.Labels{"version": version, "commit": commit},
	})
	buildInfo.Set(1)
	registry := prometheus.NewRegistry()
	registry.MustRegister(buildInfo)
	registry.MustRegister(collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	registry.MustRegister(collectors.NewGoCollector())
	return registry
}

// NewServer returns a server of the metrics at /metrics.
func NewServer(metrics prometheus.Gatherer) *http.Server {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(metrics, promhttp.HandlerOpts{MaxRequestsInFlight: maxScrapes}))
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "rmqsniff's metrics are at /metrics\n") // a client that has left needs no answer
	})
	return &http.Server{Handler: mux, ReadTimeout: requestTimeout, WriteTimeout: scrapeTimeout, IdleTimeout: idleTimeout}
}
