//prose:verbatim metrics are the same in every language

package metrics

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"rmqsniff/internal/bounded"
	"rmqsniff/internal/record"
)

// figures is a copy of what says how far the other metrics can be trusted.
type figures struct {
	record.Report
	unpaired, folded int64
	// forgotten is what the model and the doctor gave up.
	forgotten []bounded.Shortage
}

var healthCounters = []struct {
	name, help string
	get        func(*figures) int64
}{
	{
		name: "rmqsniff_packets_total",
		help: "Packets read, of any protocol.",
		get:  func(f *figures) int64 { return f.Capture.Packets },
	},
	{
		name: "rmqsniff_dropped_packets_total",
		help: "Packets that the kernel dropped before they were read.",
		get:  func(f *figures) int64 { return f.Capture.Dropped },
	},
	{
		name: "rmqsniff_frames_total",
		help: "Frames decoded, whatever the filter.",
		get:  func(f *figures) int64 { return f.Frames },
	},
	{
		name: "rmqsniff_gaps_total",
		help: "Holes in RocketMQ's streams, where packets were not captured.",
		get:  func(f *figures) int64 { return f.Reassembly.Gaps },
	},
	{
		name: "rmqsniff_lost_bytes_total",
		help: "Bytes in those holes, or cut off packets.",
		get:  func(f *figures) int64 { return f.Reassembly.LostBytes + f.Reassembly.CutBytes },
	},
	{
		name: "rmqsniff_unpaired_responses_total",
		help: "Responses whose request was not captured.",
		get:  func(f *figures) int64 { return f.unpaired },
	},
}

var (
	limitDesc = prometheus.NewDesc("rmqsniff_limit_reached_total",
		"Times that one of rmqsniff's own limits cost detail.", []string{"limit"}, nil)
	givenUpDesc = prometheus.NewDesc("rmqsniff_given_up_total",
		"Things that were given up because the budget of --memory was used up.", []string{"what"}, nil)
	timeDesc      = prometheus.NewDesc("rmqsniff_capture_timestamp_seconds", "The capture time that has been reached.", nil, nil)
	capturingDesc = prometheus.NewDesc("rmqsniff_capturing", "1 until the source ends, and 0 once the figures are final.", nil, nil)
)

// health publishes the figures of the capture itself.
type health struct{ latest atomic.Pointer[figures] }

func newHealth(registry prometheus.Registerer) *health {
	h := &health{}
	h.latest.Store(&figures{})
	for _, counter := range healthCounters {
		options := prometheus.CounterOpts{Name: counter.name, Help: counter.help}
		registry.MustRegister(prometheus.NewCounterFunc(options, func() float64 { return float64(counter.get(h.latest.Load())) }))
	}
	registry.MustRegister(h)
	return h
}

// Describe implements prometheus.Collector.
func (h *health) Describe(out chan<- *prometheus.Desc) { prometheus.DescribeByCollect(h, out) }

// Collect implements prometheus.Collector.
func (h *health) Collect(out chan<- prometheus.Metric) {
	f := h.latest.Load()
	for limit, times := range f.limits() {
		out <- prometheus.MustNewConstMetric(limitDesc, prometheus.CounterValue, float64(times), limit)
	}
	for what, count := range f.givenUp() {
		out <- prometheus.MustNewConstMetric(givenUpDesc, prometheus.CounterValue, float64(count), what)
	}
	out <- gauge(timeDesc, time.Duration(f.Now).Seconds())
	out <- gauge(capturingDesc, oneIf(!f.Final))
}

func (f *figures) limits() map[string]int64 {
	var forgotten int64
	for _, shortage := range f.forgotten {
		forgotten += shortage.Count
	}
	return map[string]int64{
		"labels":        f.folded,
		"doctor":        forgotten,
		"frame_size":    f.Reassembly.FrameLimit,
		"buffers":       f.Reassembly.BufferLimit,
		"connections":   f.Reassembly.ConnLimit,
		"open_requests": f.DroppedPolls + f.DroppedRequests,
	}
}

// givenUp always has a series for open polls, which are the first to go, so that the metric is never absent.
func (f *figures) givenUp() map[string]int64 {
	counts := map[string]int64{"open polls": 0}
	for _, shortage := range slices.Concat(f.Shortages(), f.forgotten) {
		counts[string(shortage.What)] += shortage.Count
	}
	return counts
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
