//prose:verbatim metrics are the same in every language

package metrics

import (
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"rmqsniff/internal/history/recorder"
	"rmqsniff/internal/insight/doctor"
)

var savedDesc = prometheus.NewDesc("rmqsniff_saved_file_timestamp_seconds",
	"The capture time of the evidence for which the recorder saved that file.", []string{"rule", "file"}, nil)

// Doctor returns the one whose findings are published, so that a recorder can save for the same ones.
func (m *Monitor) Doctor() *doctor.Doctor { return m.state.doctor }

// ShowSavedFiles publishes a recorder's files, so that an alert can name the one with its packets.
func (m *Monitor) ShowSavedFiles(list func() []recorder.SavedFile) {
	m.traffic.space.registry.MustRegister(savedFiles(list))
}

type savedFiles func() []recorder.SavedFile

// Describe implements prometheus.Collector.
func (savedFiles) Describe(out chan<- *prometheus.Desc) { out <- savedDesc }

// Collect implements prometheus.Collector.
func (list savedFiles) Collect(out chan<- prometheus.Metric) {
	for _, file := range list() {
		out <- gauge(savedDesc, time.Duration(file.Time).Seconds(), file.Rule, strings.ToValidUTF8(file.Path, "?"))
	}
}
