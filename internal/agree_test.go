package internal

import (
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"rmqsniff/capture"
	"rmqsniff/codec"
	"rmqsniff/internal/filter/field"
	"rmqsniff/internal/history/query"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/insight/lag"
	"rmqsniff/internal/insight/latency"
	"rmqsniff/internal/insight/stats"
	"rmqsniff/internal/model"
	"rmqsniff/internal/present/metrics"
	"rmqsniff/internal/present/page"
	"rmqsniff/internal/testkit/doctortest"
	"rmqsniff/internal/testkit/wiretest"
)

// figures is what one command shows, by what it is about.
type figures map[string]int64

func (f figures) add(value int64, about ...string) {
	if value != 0 {
		f[strings.Join(about, " ")] += value
	}
}

func (f figures) addFlow(topic string, flow model.Flow) {
	if topic != "" && !codec.IsSystemTopic(topic) {
		f.add(flow.Stored, "stored", topic)
		f.add(flow.Delivered, "delivered", topic)
	}
}

func (f figures) addLag(row lag.QueueLag) {
	if !codec.IsSystemTopic(row.Topic) {
		f.add(row.Lag.Value, "lag", row.Group, row.Topic)
	}
}

// only returns the figures of some kinds.
func (f figures) only(kinds ...string) figures {
	some := maps.Clone(f)
	maps.DeleteFunc(some, func(about string, _ int64) bool { return !slices.Contains(kinds, strings.Fields(about)[0]) })
	return some
}

func ofReport(report *doctor.Report) figures {
	shown := figures{}
	for _, topic := range report.Overview.Topics {
		shown.addFlow(topic.Name, topic.Flow)
	}
	for _, group := range report.Overview.Groups {
		shown.add(int64(group.Members), "members", group.Name)
		for _, reads := range group.Reads {
			shown.add(reads.Lag.Value, "lag", group.Name, reads.Topic)
		}
	}
	return shown
}

func ofLag(t *testing.T, input capture.Input) figures {
	m := model.New(model.Options{})
	m.Require(model.Topology)
	doctortest.Feed(t, input, m)
	shown := figures{}
	for row := range lag.Rows(m) {
		shown.addLag(row)
	}
	return shown
}

func ofStats(t *testing.T, input capture.Input) figures {
	shown := figures{}
	collector := &stats.Collector{By: field.NamedAll("topic", "message.event", "group"), Messages: true, Report: func(p *stats.Period) {
		for _, g := range p.Sorted(stats.FigureNamed("count"), 0) {
			if g.Key[1].Text == "delivered" {
				// stats goes by the topic that a message names. A popped retry may name the retry topic of the one that was asked for.
				topic := strings.TrimPrefix(g.Key[0].Text, codec.RetryPrefix+g.Key[2].Text+"_")
				shown.addFlow(topic, model.Flow{Delivered: g.Count})
			}
		}
	}}
	m := model.New(model.Options{})
	collector.Read(m)
	doctortest.Feed(t, input, m)
	return shown
}

func ofMetrics(t *testing.T, input capture.Input) figures {
	registry := prometheus.NewRegistry()
	doctortest.Feed(t, input, metrics.New(registry, metrics.Options{}))
	families, err := registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	shown := figures{}
	for _, family := range families {
		for _, series := range family.Metric {
			labels := map[string]string{}
			for _, label := range series.Label {
				labels[label.GetName()] = label.GetValue()
			}
			switch {
			case family.GetName() == "rmqsniff_messages_total" && labels["direction"] == "delivered":
				shown.addFlow(labels["topic"], model.Flow{Delivered: int64(series.Counter.GetValue())})
			case family.GetName() == "rmqsniff_consumer_lag_messages":
				shown.addLag(lag.QueueLag{Group: labels["group"], Topic: labels["topic"], Lag: model.Known(int64(series.Gauge.GetValue()))})
			}
		}
	}
	return shown
}

// ofBrowser reads the view Cluster, which replays the history.
func ofBrowser(t *testing.T, input capture.Input) figures {
	session := query.Start(wiretest.Open(t, input), query.Config{SpoolSize: 1 << 30})
	defer session.Close()
	for !session.Status().Ended {
		<-session.Changed
	}
	job := session.Cluster(query.Scope{})
	for !job.Result().Done() {
		<-session.Changed
	}
	cluster := job.Result().Value
	shown := figures{}
	for _, topic := range cluster.Topics {
		shown.addFlow(topic.Name, topic.Flow)
	}
	for _, group := range cluster.Groups {
		shown.add(int64(group.Members), "members", group.Name)
	}
	for _, queue := range cluster.Queues {
		shown.addLag(queue.QueueLag)
	}
	return shown
}

// checkSplit holds the waits that findings cite against what latency says of the same exchanges.
func checkSplit(t *testing.T, input capture.Input, findings []doctor.Finding) {
	m := model.New(model.Options{})
	collector := latency.New(m, nil, 10_000)
	numbers := requestNumbers{}
	m.Add(numbers, model.Counts)
	doctortest.Feed(t, input, m)
	parts := map[int64]latency.Parts{}
	for _, exchange := range collector.Result().Slowest {
		parts[exchange.Frame] = exchange.Parts
	}
	for f := range doctor.WithEffects(findings) {
		for _, frame := range f.Evidence {
			split, isListed := parts[numbers[frame]]
			inServer := split.InServer >= split.InNetwork
			if isListed && split.Total() >= model.RetransmissionTimeout && (f.Rule == "slow-response" && !inServer || f.Rule == "network-loss" && inServer) {
				t.Errorf("%s cites frame %d, for which latency has %+v", f.Rule, frame, split)
			}
		}
	}
}

// requestNumbers has that of each response's request, and of each answered request itself.
type requestNumbers map[int64]int64

func (n requestNumbers) Step(step *model.Step) {
	if step.Request != nil {
		n[step.Last().Number] = step.Request.Number
		n[step.Request.Number] = step.Request.Number
	}
}

func checkAgreement(t *testing.T, folder string) {
	for _, path := range recordingsIn(t, folder) {
		t.Run(strings.TrimPrefix(path, folder), func(t *testing.T) {
			t.Parallel()
			input := capture.Input{Name: path}
			patient := doctortest.NewPatient(model.Options{})
			collector := page.NewCollector(page.Options{})
			doctortest.Feed(t, input, patient, collector)
			report := patient.Doctor.Report()
			want := ofReport(report)
			for command, other := range map[string]struct{ got, want figures }{
				"report":  {ofReport(collector.Contents().Report), want},
				"browser": {ofBrowser(t, input), want},
				"lag":     {ofLag(t, input), want.only("lag")},
				"stats":   {ofStats(t, input), want.only("delivered")},
				"monitor": {ofMetrics(t, input), want.only("delivered", "lag")},
			} {
				// stats goes by the topic that a message names, which for one in a light queue is the parent.
				if command == "stats" && strings.Contains(fmt.Sprint(other.want), "%LMQ%") {
					continue
				}
				if !maps.Equal(other.got, other.want) {
					t.Errorf("%s shows %v, and doctor %v", command, other.got, other.want)
				}
			}
			checkSplit(t, input, report.Findings)
		})
	}
}

// recordingsIn returns the captures under a folder. Only recordings are compressed.
func recordingsIn(t *testing.T, folder string) (paths []string) {
	err := filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".pcap.gz") {
			paths = append(paths, path)
		}
		return err
	})
	if err != nil || len(paths) == 0 {
		t.Fatalf("%d recordings in %s: %v", len(paths), folder, err)
	}
	return paths
}

func TestCommandsAgreeOnEachRecording(t *testing.T) { checkAgreement(t, "..") }

func TestCommandsAgreeOnEachExternalRecording(t *testing.T) {
	for _, folder := range []string{"captures", "trials/reported", "trials/causes", "trials/grpc", "trials/agree"} {
		checkAgreement(t, wiretest.External(t, folder))
	}
}
