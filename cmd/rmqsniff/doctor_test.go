package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"rmqsniff/codec"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/insight/doctor/rules"
	"rmqsniff/internal/record"
	"rmqsniff/internal/testkit/clitest"
	"rmqsniff/internal/testkit/wiretest"
)

type printedFinding struct {
	Rule, Filter string
	Evidence     []int64
}

func parseFindings(t *testing.T, lines string) (findings []printedFinding) {
	t.Helper()
	for line := range strings.Lines(lines) {
		var f printedFinding
		clitest.Check(t, json.Unmarshal([]byte(line), &f))
		findings = append(findings, f)
	}
	return findings
}

func TestDoctorReportsTheWorstFirstAndThenTheLedger(t *testing.T) {
	rest := clitest.Run(t, "", clitest.Binary(t), "doctor", "--demo")
	for _, words := range []string{"Found 2 errors and 1 warning",
		"ERROR  subscription-mismatch", "ERROR  dead-letter", "order-1007", "WARNING  slow-response", "Advice:", "Evidence:", "-Y '",
		"orders", "shipping  2 members", "10.20.0.10:9876", "broker-a", "JAVA 5.3.3", "Checked, no problem"} {
		_, after, found := strings.Cut(rest, words)
		if !found {
			t.Fatalf("%q is not in the rest of the report:\n%s", words, rest)
		}
		rest = after
	}
}

func TestDoctorsFiltersShowItsEvidence(t *testing.T) {
	for _, name := range []string{"demo", "slow-response", "no-route"} {
		findings := parseFindings(t, clitest.Run(t, "", clitest.Binary(t), "doctor", "-T", "json", wiretest.Sample(name)))
		if len(findings) == 0 {
			t.Errorf("%s: no findings", name)
		}
		for _, f := range findings {
			shown := strings.Fields(clitest.Run(t, "", clitest.Binary(t), "-Y", f.Filter, "-T", "fields", "-e", "frame", wiretest.Sample(name)))
			if slices.ContainsFunc(f.Evidence, func(frame int64) bool { return !slices.Contains(shown, fmt.Sprint(frame)) }) {
				t.Errorf("%s: %s shows %v, but the evidence is %v", name, f.Filter, shown, f.Evidence)
			}
		}
	}
}

func TestDoctorFailsOnlyWhenAskedTo(t *testing.T) {
	const onlyTheWarning = "latency > 1s"
	for _, test := range []struct {
		status int
		args   []string
	}{
		{0, []string{"--demo"}},
		{exitFindings, []string{"--demo", "--fail-on", "error"}},
		{exitFindings, []string{"--demo", "--fail-on", "warning", "-Y", onlyTheWarning}},
		{0, []string{"--demo", "--fail-on", "error", "-Y", onlyTheWarning}},
		{0, []string{wiretest.Sample("java-5"), "--fail-on", "warning"}},
		{0, []string{"--demo", "--fail-on", "warning", "-Y", onlyTheWarning, "--slow", "2s", "--skip", "subscription-mismatch"}},
		{0, []string{"--demo", "--fail-on", "warning", "--skip", "Dead-Letter:billing, subscription-mismatch", "--skip", "slow-response:10.20.0.21"}},
		{3, []string{"--demo", "--fail-on", "error", "--skip", "dead-letter:shipping,subscription-mismatch"}},
		{exitUsage, []string{"--demo", "--fail-on", "info"}},
		{exitInput, []string{"missing.pcap", "--fail-on", "error"}},
	} {
		t.Run(strings.Join(test.args[1:], " "), func(t *testing.T) {
			clitest.Start(t, clitest.Binary(t), append([]string{"doctor"}, test.args...)...).Exits(test.status)
		})
	}
}

func TestDoctorExplainsEveryRule(t *testing.T) {
	text := strings.Join(strings.Fields(clitest.Run(t, "", clitest.Binary(t), "doctor", "--explain", "all")), " ")
	for _, rule := range rules.All() {
		for _, part := range []string{rule.ID, rule.Meaning.String(), rule.Fires.String(), rule.Quiet.String(), rule.Advice.String()} {
			if !strings.Contains(text, part) {
				t.Errorf("%s lacks %q", rule.ID, part)
			}
		}
	}
	p := clitest.Start(t, clitest.Binary(t), "doctor", "--explain", "queue-stuk")
	p.Exits(exitUsage)
	p.Says("did you mean queue-stuck")
}

func TestDoctorPrintsAFindingOnceWhileTheStreamIsOpen(t *testing.T) {
	c := wiretest.New()
	conn := c.Dial(wiretest.Client, wiretest.Broker)
	conn.Client.Send(wiretest.Request(codec.SendMessage, 1, "topic", "orders"))
	conn.Server.Send(wiretest.Response(codec.SystemBusy, 1))
	p := clitest.Start(t, clitest.Binary(t), "doctor", "-T", "json", "--fail-on", "error", "-r", "-")
	written := 0
	clitest.Eventually(t, "a finding", func() bool {
		c.Idle(10 * time.Millisecond)
		n, err := p.Stdin.Write(c.Bytes()[written:])
		clitest.Check(t, err)
		written += n
		return p.Stdout.String() != ""
	})
	p.Stdin.Close()
	p.Exits(exitFindings)
	if findings := parseFindings(t, p.Stdout.String()); len(findings) != 1 || findings[0].Rule != "broker-busy" {
		t.Errorf("got %+v", findings)
	}
}

func TestFailOnHoldsWhenNobodyReadsTheReport(t *testing.T) {
	reader, writer, err := os.Pipe()
	clitest.Check(t, err)
	reader.Close()
	defer writer.Close()
	cmd := exec.Command(clitest.Binary(t), "doctor", "--demo", "--fail-on", "error")
	cmd.Stdout = writer
	err = cmd.Run()
	if cmd.ProcessState.ExitCode() != exitFindings {
		t.Errorf("got %v", err)
	}
}

func TestFailOnDoesNotPassACaptureThatWasReadInPart(t *testing.T) {
	f := doctorFlags{failOn: choice{index: int(doctor.Error)}}
	stopped := unexamined(&record.Report{Frames: 1}, true)
	err := f.outcome(doctor.Warning, stopped)
	if _, hasOwnStatus := errors.AsType[*exitError](err); err == nil || hasOwnStatus {
		t.Errorf("without a finding: got %v, want status 1", err)
	}
	exit, _ := errors.AsType[*exitError](f.outcome(doctor.Error, stopped))
	if exit == nil || exit.status != exitFindings {
		t.Errorf("with a finding: got %v, want status 3", exit)
	}
}

func TestFailOnDoesNotPassWhatItCouldNotRead(t *testing.T) {
	const fileHeader, packetLengthAt = 24, 8
	c := wiretest.New()
	conn := c.Dial(wiretest.Client, wiretest.Broker)
	conn.Client.Send(wiretest.Request(codec.SendMessage, 1, "topic", "orders"))
	conn.Server.Send(wiretest.Response(codec.Success, 1))
	healthy := slices.Clone(c.Bytes())
	conn.Client.Send(wiretest.Request(codec.SendMessage, 2, "topic", "orders"))
	conn.Server.Send(wiretest.Response(codec.SystemBusy, 2))
	busy := c.Bytes()
	corrupt := slices.Clone(busy)
	copy(corrupt[len(healthy)+packetLengthAt:], "\xff\xff\xff\x7f")
	for name, test := range map[string]struct {
		file   []byte
		status int
	}{
		"healthy":               {file: healthy, status: 0},
		"no packet":             {file: healthy[:fileHeader], status: exitInput},
		"corrupt":               {file: corrupt, status: exitInput},
		"cut short":             {file: busy[:len(healthy)+20], status: exitInput},
		"cut after the finding": {file: busy[:len(busy)-1], status: exitFindings},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "input.pcap")
			clitest.Check(t, os.WriteFile(path, test.file, 0o600))
			clitest.Start(t, clitest.Binary(t), "doctor", "--fail-on", "error", path).Exits(test.status)
		})
	}
}

func TestDoctorUsesTheNamesOfHosts(t *testing.T) {
	names := filepath.Join(t.TempDir(), "hosts")
	clitest.Check(t, os.WriteFile(names, []byte("10.20.1.1 shop-7\n"), 0o600))
	text := strings.Join(strings.Fields(clitest.Run(t, "", clitest.Binary(t), "doctor", "--demo", "--names", names)), " ")
	if !strings.Contains(text, "10.20.1.1 is shop-7.") || !strings.Contains(text, "shop-7 10.20.1.1") {
		t.Error(text)
	}
}
