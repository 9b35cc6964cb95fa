//prose:verbatim metrics are the same in every language

package metrics

import (
	"cmp"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"rmqsniff/capture"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/insight/doctor/rules"
	"rmqsniff/internal/insight/lag"
	"rmqsniff/internal/model"
)

const (
	// The state is read afresh after each refreshPause, or more rarely if that would take over 1/refreshShare of the time.
	refreshPause = time.Second
	refreshShare = 50
	// maxNamed is how many lags, and how many findings, get series of their own. The rest counts as other.
	maxNamed = 1000
)

var (
	readerLabels = []string{"group", "topic", "broker"}

	lagDesc = prometheus.NewDesc("rmqsniff_consumer_lag_messages",
		"Messages that a group has not consumed, also in queues that it leaves unread and after it has gone.", readerLabels, nil)
	unreadDesc = prometheus.NewDesc("rmqsniff_consumer_unread_queues",
		"Queues that take messages, and that a running group neither pulls nor commits.", readerLabels, nil)
	goneDesc = prometheus.NewDesc("rmqsniff_consumer_group_gone",
		"1 if the group has no member left, and otherwise 0.", readerLabels, nil)
	findingsDesc = prometheus.NewDesc("rmqsniff_findings",
		"The doctor's findings with evidence in the last day.", []string{"rule", "severity"}, nil)
	lastSeenDesc = prometheus.NewDesc("rmqsniff_finding_last_seen_timestamp_seconds",
		"The capture time of a finding's latest evidence.", []string{"rule", "severity", "topic", "group", "client_id", "address"}, nil)
)

// state publishes what the model and the doctor hold.
type state struct {
	model  *model.Model
	doctor *doctor.Doctor
	latest atomic.Pointer[[]prometheus.Metric]
	due    time.Time
	// folded counts the series that were put under other, at each refresh.
	folded int64
}

// Describe implements prometheus.Collector.
func (*state) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{lagDesc, unreadDesc, goneDesc, findingsDesc, lastSeenDesc, promisesDesc, brokenDesc, booksDesc, eventsDesc} {
		out <- desc
	}
}

// Collect implements prometheus.Collector.
func (s *state) Collect(out chan<- prometheus.Metric) {
	metrics := s.latest.Load()
	if metrics == nil {
		return
	}
	for _, m := range *metrics {
		out <- m
	}
}

func (s *state) refresh(force bool) {
	start := time.Now()
	if !force && start.Before(s.due) {
		return
	}
	standing := s.doctor.Standing()
	findings := slices.Collect(doctor.WithEffects(standing.Findings))
	metrics := slices.Concat(s.readers(), countFindings(findings), s.lastSeen(findings),
		countPromises(standing.Rows), s.lastBroken(standing.Alarming), s.books(), s.countEvents())
	s.latest.Store(&metrics)
	s.due = start.Add(max(refreshPause, refreshShare*time.Since(start)))
}

func gauge(desc *prometheus.Desc, value float64, labels ...string) prometheus.Metric {
	return prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
}

// reader is a group on one topic of one broker.
type reader struct{ group, topic, broker string }

// backlog is the sum over a reader's queues.
type backlog struct {
	lag, unread int64
	gone        bool
	// passing is set if the group came and went within minutes.
	passing bool
}

func (b backlog) plus(more backlog) backlog {
	return backlog{lag: b.lag + more.lag, unread: b.unread + more.unread, gone: b.gone || more.gone, passing: more.passing}
}

// worstFirst puts the backlogs that nobody works on before the largest, and those of passing groups last.
func worstFirst(a, b backlog) int {
	abandoned := func(b backlog) float64 { return oneIf(b.lag > 0 && (b.gone || b.unread > 0)) }
	return cmp.Or(cmp.Compare(oneIf(a.passing), oneIf(b.passing)), cmp.Compare(abandoned(b), abandoned(a)), cmp.Compare(b.lag, a.lag))
}

func (s *state) readers() []prometheus.Metric {
	backlogs := map[reader]backlog{}
	for queue := range lag.Rows(s.model) {
		if !queue.Lag.Known {
			continue
		}
		one := backlog{lag: queue.Lag.Value, gone: queue.Trend == model.Gone}
		one.passing = one.gone && s.model.Group(queue.Group).WasShortLived()
		if queue.Trend == model.Unread {
			one.unread = 1
		}
		who := reader{group: labelValue(queue.Group), topic: labelValue(queue.Topic), broker: labelValue(queue.Broker)}
		backlogs[who] = backlogs[who].plus(one)
	}
	s.foldLeast(backlogs)
	var metrics []prometheus.Metric
	for who, sum := range backlogs {
		metrics = append(metrics,
			gauge(lagDesc, float64(sum.lag), who.group, who.topic, who.broker),
			gauge(unreadDesc, float64(sum.unread), who.group, who.topic, who.broker),
			gauge(goneDesc, oneIf(sum.gone), who.group, who.topic, who.broker))
	}
	return metrics
}

// foldLeast adds up all but the worst backlogs as other.
func (s *state) foldLeast(backlogs map[reader]backlog) {
	if len(backlogs) <= maxNamed {
		return
	}
	ranked := slices.SortedFunc(maps.Keys(backlogs), func(a, b reader) int {
		// Equals go by name, so that the same series stay from one scrape to the next.
		return cmp.Or(
			worstFirst(backlogs[a], backlogs[b]),
			cmp.Compare(a.group, b.group),
			cmp.Compare(a.topic, b.topic),
			cmp.Compare(a.broker, b.broker),
		)
	})
	var rest backlog
	for _, who := range ranked[maxNamed:] {
		rest = rest.plus(backlogs[who])
		delete(backlogs, who)
		s.folded++
	}
	others := reader{group: other, topic: other, broker: other}
	backlogs[others] = backlogs[others].plus(rest)
}

type findingKind struct {
	rule     string
	severity doctor.Severity
}

// countFindings gives every rule a series, so that none is absent for being 0.
func countFindings(findings []doctor.Finding) []prometheus.Metric {
	counts := map[findingKind]float64{}
	for _, rule := range rules.All() {
		counts[findingKind{rule: rule.ID, severity: rule.Severity}] = 0
	}
	for _, f := range findings {
		counts[findingKind{rule: f.Rule, severity: f.Severity}]++
	}
	var metrics []prometheus.Metric
	for kind, count := range counts {
		metrics = append(metrics, gauge(findingsDesc, count, kind.rule, kind.severity.String()))
	}
	return metrics
}

// lastSeen names the subjects of the worst and then the latest findings, if there are too many for all.
func (s *state) lastSeen(findings []doctor.Finding) []prometheus.Metric {
	type labels struct {
		findingKind
		doctor.Subject
	}
	slices.SortStableFunc(findings, func(a, b doctor.Finding) int {
		return cmp.Or(cmp.Compare(b.Severity, a.Severity), cmp.Compare(b.Last, a.Last))
	})
	times := map[labels]capture.Time{}
	for i, f := range findings {
		series := labels{findingKind: findingKind{rule: f.Rule, severity: f.Severity}, Subject: s.subjectLabels(f.Subject, i)}
		times[series] = max(times[series], f.Last)
	}
	var metrics []prometheus.Metric
	for series, last := range times {
		metrics = append(metrics, gauge(lastSeenDesc, time.Duration(last).Seconds(),
			series.rule, series.severity.String(), series.Topic, series.Group, series.ClientID, series.Address))
	}
	return metrics
}

// subjectLabels returns the labels for the subject with that rank.
func (s *state) subjectLabels(subject model.Subject, rank int) model.Subject {
	if rank >= maxNamed {
		s.folded++
		return model.Subject{Topic: other, Group: other, ClientID: other, Address: other}
	}
	return model.Subject{
		Topic:    labelValue(subject.Topic),
		Group:    labelValue(subject.Group),
		ClientID: labelValue(subject.ClientID),
		Address:  labelValue(subject.Address),
	}
}
