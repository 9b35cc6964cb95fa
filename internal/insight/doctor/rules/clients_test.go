package rules_test

import (
	"path/filepath"
	"slices"
	"testing"

	"rmqsniff/capture"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/model"
	. "rmqsniff/internal/testkit/doctortest"
)

// The captures behind nginx were recorded, and their counts are from the application's log. The others were built to show one trait each.
func TestGatewaysOtherClientsAndLessCommonFeatures(t *testing.T) {
	const ofGRPC = "../../../protocol/grpc/testdata/"
	for path, want := range map[string]struct {
		findings, says string
		stored         int64
	}{
		"testdata/nginx-upstream":            {stored: 26},
		ofGRPC + "nginx-goaway":              {stored: 30},
		ofGRPC + "nginx-413":                 {findings: "error request-failed, error request-failed", says: "and not RocketMQ, refused"},
		"../../../redact/testdata/nginx-502": {findings: "error request-failed, error request-failed, error request-failed", says: "status 502"},
		"testdata/two-proxies":               {},
		"testdata/recalled-timers":           {},
		"testdata/static-topic":              {},
		"testdata/lmq-consumer":              {},
		"testdata/batch-queue":               {stored: 50},
		"testdata/dotnet-stuck":              {findings: "error queue-stuck", says: "billing"},
		"testdata/length-counts-itself":      {findings: "error connection-dropped", says: "malformed"},
	} {
		t.Run(filepath.Base(path), func(t *testing.T) {
			patient := NewPatient(model.Options{})
			Feed(t, capture.Input{Name: path + ".pcap.gz"}, patient)
			report := patient.Doctor.Report()
			faults := slices.DeleteFunc(report.Findings, func(f doctor.Finding) bool { return f.Severity == doctor.Info })
			Expect(t, faults, want.findings, want.says)
			var stored int64
			for _, topic := range report.Overview.Topics {
				stored += topic.Stored
			}
			if want.stored != 0 && stored != want.stored {
				t.Errorf("%d stored, want %d", stored, want.stored)
			}
		})
	}
}

func TestConsumerThatPullsRightAfterItsCommitDoesNotRest(t *testing.T) {
	for f := range doctor.WithEffects(FindingsIn(t, capture.Input{Name: "testdata/dotnet-busy.pcap.gz"})) {
		if f.Rule == "pulls-paused" {
			t.Error(f.Summary)
		}
	}
}
