//prose:verbatim metrics are the same in every language

package metrics

import (
	"cmp"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"rmqsniff/capture"
	"rmqsniff/internal/insight/audit"
	"rmqsniff/internal/insight/events"
	"rmqsniff/internal/model"
)

var (
	promisesDesc = prometheus.NewDesc("rmqsniff_promises",
		"The audit's rows, each one promise for one subject.", []string{"promise", "state"}, nil)
	brokenDesc = prometheus.NewDesc("rmqsniff_broken_promise_last_seen_timestamp_seconds",
		"The capture time of a broken promise's latest bad case. What is often intended, or is set aside, is left out.",
		[]string{"promise", "topic", "group", "client_id", "address"}, nil)
	booksDesc = prometheus.NewDesc("rmqsniff_books_messages",
		"Where the messages are that were stored since the start, for each topic and group.", []string{"topic", "group", "place"}, nil)
	eventsDesc = prometheus.NewDesc("rmqsniff_events_total",
		"Changes in the cluster.", []string{"event"}, nil)
)

// maxBooks is how many topics and groups get series of their own. Each has one for every place.
const maxBooks = maxNamed / 4

func countPromises(rows []audit.Row) []prometheus.Metric {
	type kind struct {
		promise audit.Promise
		state   audit.State
	}
	counts := map[kind]float64{}
	for _, row := range rows {
		counts[kind{promise: row.Promise, state: row.State}]++
	}
	var metrics []prometheus.Metric
	for _, promise := range audit.Promises {
		for _, state := range audit.States {
			metrics = append(metrics, gauge(promisesDesc, counts[kind{promise: promise, state: state}], promise.String(), string(state)))
		}
	}
	return metrics
}

// lastBroken names the subjects of the latest rows, if there are too many for all.
func (s *state) lastBroken(rows []audit.Row) []prometheus.Metric {
	type labels struct {
		promise audit.Promise
		model.Subject
	}
	slices.SortStableFunc(rows, func(a, b audit.Row) int { return cmp.Compare(b.Evidence.Last, a.Evidence.Last) })
	times := map[labels]capture.Time{}
	for i, row := range rows {
		series := labels{promise: row.Promise, Subject: s.subjectLabels(row.Subject, i)}
		times[series] = max(times[series], row.Evidence.Last)
	}
	var metrics []prometheus.Metric
	for series, last := range times {
		metrics = append(metrics, gauge(brokenDesc, time.Duration(last).Seconds(),
			series.promise.String(), series.Topic, series.Group, series.ClientID, series.Address))
	}
	return metrics
}

// books names the largest, if there are too many for all.
func (s *state) books() []prometheus.Metric {
	books := s.doctor.Audit().Books()
	slices.SortStableFunc(books, func(a, b audit.Book) int { return cmp.Compare(b.Stored, a.Stored) })
	sums := map[model.Subject][audit.Places]int64{}
	for i, book := range books {
		who := model.Subject{Topic: labelValue(book.Topic), Group: labelValue(book.Group)}
		if i >= maxBooks {
			who = model.Subject{Topic: other, Group: other}
			s.folded++
		}
		sum := sums[who]
		for place, count := range book.In {
			sum[place] += count
		}
		sums[who] = sum
	}
	var metrics []prometheus.Metric
	for who, sum := range sums {
		for place, count := range sum {
			metrics = append(metrics, gauge(booksDesc, float64(count), who.Topic, who.Group, audit.PlaceNames[place]))
		}
	}
	return metrics
}

func (s *state) countEvents() []prometheus.Metric {
	_, counts := s.doctor.Audit().Events()
	var metrics []prometheus.Metric
	for _, kind := range events.Kinds {
		metrics = append(metrics, prometheus.MustNewConstMetric(eventsDesc, prometheus.CounterValue, float64(counts[kind]), string(kind)))
	}
	return metrics
}
