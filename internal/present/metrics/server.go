//prose:verbatim metrics are the same in every language

package metrics

import (
	"io"
	"net/http"
	"sync/atomic"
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

// longestStall is far longer than a live source ever goes without a report, even on a silent link.
const longestStall = time.Minute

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

// Server serves the metrics at /metrics, and says at /healthz whether the capture goes on.
type Server struct {
	*http.Server
	made time.Time
	// lastBeat is the time from made to the latest Beat, or 0.
	lastBeat atomic.Int64
}

// Beat says that the capture is going on. Once it has been called, /healthz fails if it is not called again for long.
func (s *Server) Beat() { s.lastBeat.Store(int64(max(time.Since(s.made), 1))) }

func (s *Server) answerHealth(w http.ResponseWriter, _ *http.Request) {
	lastBeat := time.Duration(s.lastBeat.Load())
	if lastBeat != 0 && time.Since(s.made)-lastBeat > longestStall {
		http.Error(w, "the capture has stalled", http.StatusServiceUnavailable)
		return
	}
	_, _ = io.WriteString(w, "ok\n") // a client that has left needs no answer
}

// NewServer returns a Server that does not listen yet.
func NewServer(metrics prometheus.Gatherer) *Server {
	s := &Server{made: time.Now()}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", s.answerHealth)
	mux.Handle("GET /metrics", promhttp.HandlerFor(metrics, promhttp.HandlerOpts{MaxRequestsInFlight: maxScrapes}))
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "rmqsniff's metrics are at /metrics\n") // a client that has left needs no answer
	})
	s.Server = &http.Server{Handler: mux, ReadTimeout: requestTimeout, WriteTimeout: scrapeTimeout, IdleTimeout: idleTimeout}
	return s
}
