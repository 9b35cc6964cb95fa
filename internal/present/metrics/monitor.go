// Package metrics turns the record stream into Prometheus metrics, in memory
// that stays flat however long it runs.
//
// The pipeline's goroutine adds to atomic counters and publishes snapshots. A
// scrape only reads those, so a slow one never holds up the capture.
package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"rmqsniff/internal/budget"
	"rmqsniff/internal/filter"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/record"
)

// Options say what a Monitor counts.
type Options struct {
	Doctor doctor.Options
	// Filter selects the exchanges that are counted, and the findings. It may be nil.
	Filter *filter.Filter
	// Live is set if the metrics are scraped while they grow.
	Live bool
}

// Monitor is a record.Sink that keeps the metrics.
type Monitor struct {
	record.Sinks
	doctor  *doctor.Doctor
	traffic *traffic
	health  *health
	state   *state
}

// New registers the metrics.
func New(registry prometheus.Registerer, options Options) *Monitor {
	d := doctor.New(options.Doctor)
	d.Select(doctor.Selection(options.Filter))
	series := newSpace(registry, options.Doctor.Memory)
	series.live = options.Live
	m := &Monitor{
		doctor:  d,
		traffic: newTraffic(series, options.Filter),
		health:  newHealth(registry),
		state:   &state{doctor: d},
	}
	m.Sinks = record.Sinks{d, m.traffic}
	registry.MustRegister(m.state)
	return m
}

// Shortages says what the doctor and its ledger have given up for lack of memory.
func (m *Monitor) Shortages() []budget.Shortage { return m.doctor.Cluster().Clock.Shortages() }

// Progress implements record.Sink.
func (m *Monitor) Progress(report *record.Report) error {
	err := m.Sinks.Progress(report)
	m.state.refresh(report.Final)
	m.health.latest.Store(&figures{
		Report:    *report,
		unpaired:  m.traffic.unpaired,
		folded:    m.traffic.space.folded + m.state.folded,
		forgotten: m.Shortages(),
	})
	return err
}
