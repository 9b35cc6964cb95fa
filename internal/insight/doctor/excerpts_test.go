package doctor

import (
	"bytes"
	"context"
	"slices"
	"testing"
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/filter"
	"rmqsniff/internal/history/store"
	"rmqsniff/internal/pipeline"
	"rmqsniff/internal/testkit/wiretest"
)

// saveExcerpt returns what a filter saves of a capture.
func saveExcerpt(t *testing.T, input capture.Input, text string) capture.Input {
	t.Helper()
	compiled, err := filter.Compile(text, time.UTC)
	if err != nil {
		t.Fatal(err)
	}
	var file bytes.Buffer
	var options pipeline.Options
	saver := store.SaveMatching(&file, capture.Pcapng, store.Excerpt{Filter: compiled}, &options)
	_, runErr := pipeline.Run(context.Background(), wiretest.Open(t, input), options, saver)
	_, err = saver.Close()
	if runErr != nil || err != nil {
		t.Fatal(runErr, err)
	}
	return capture.Input{Reader: &file}
}

func findingsIn(t *testing.T, input capture.Input) []Finding {
	t.Helper()
	d := New(Options{})
	feed(t, input, d)
	return d.Findings()
}

func hasFinding(findings []Finding, f Finding) bool {
	return slices.ContainsFunc(findings, func(other Finding) bool {
		return other.Rule == f.Rule && other.Subject == f.Subject && other.Severity == f.Severity
	})
}

// checkOwnFilters checks that what each finding's filter saves gives that finding, and none that the whole capture lacks.
func checkOwnFilters(t *testing.T, input func() capture.Input, whole []Finding) {
	t.Helper()
	for _, f := range whole {
		if f.Filter == "" {
			continue
		}
		again := findingsIn(t, saveExcerpt(t, input(), f.Filter))
		if !hasFinding(again, f) {
			t.Errorf("%s %s is not in what %s saves", f.Severity, f.Rule, f.Filter)
		}
		for _, other := range again {
			if !hasFinding(whole, other) {
				t.Errorf("what %s saves for %s has %s %s too: %s", f.Filter, f.Rule, other.Severity, other.Rule, other.Summary)
			}
		}
	}
}

func TestWhatAFilterLeftOutIsNoFinding(t *testing.T) {
	demo := recording{name: "demo", file: read(t, wiretest.Sample("demo"))}
	whole := findingsIn(t, demo.input())
	for _, text := range []string{"send || heartbeat", "send || queue_id == 0", "send || frame < 300", "!pull"} {
		for _, f := range findingsIn(t, saveExcerpt(t, demo.input(), text)) {
			restsOnAbsence := f.Rule == queueUnread.ID || f.Rule == memberSilent.ID || f.Rule == groupGone.ID || f.Rule == captureLoss.ID
			if restsOnAbsence && !hasFinding(whole, f) {
				t.Errorf("%s: %s: %s", text, f.Rule, f.Summary)
			}
		}
	}
}

// The group falls behind because of a producer's hot queue, whose evidence is the sends.
func TestSelectedSymptomIsShownIfItsCauseIsNot(t *testing.T) {
	hot := recording{name: "hot-queue", file: read(t, "testdata/hot-queue.pcap.gz")}
	for text, want := range map[string]string{
		"group == search-sync":   "warning consumer-lag",
		"topic == binlog-orders": "warning hot-queue",
	} {
		compiled, err := filter.Compile(text, time.UTC)
		if err != nil {
			t.Fatal(err)
		}
		d := New(Options{})
		d.Select(Selection(compiled))
		feed(t, hot.input(), d)
		expect(t, d.Findings(), want)
	}
}

func TestExcerptShowsThatAnUnusualPortIsABrokers(t *testing.T) {
	r := recording{name: "odd ports", file: read(t, "testdata/odd-port-incidents.pcap.gz")}
	findings := examine(t, r.input())
	expect(t, findings, "error broker-unreachable, warning wrong-protocol")
	checkOwnFilters(t, r.input, findings)
}
