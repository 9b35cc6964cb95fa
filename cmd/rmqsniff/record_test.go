//go:build linux

package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"rmqsniff/internal/testkit/clitest"
)

func TestRecordersProgramIsNotRootsUnlessAsked(t *testing.T) {
	binary := clitest.Binary(t)
	top, err := os.MkdirTemp("", "rmqsniff-exec") // others cannot enter that of t.TempDir
	clitest.Check(t, err)
	defer os.RemoveAll(top)
	if os.Geteuid() != 0 || os.Chown(top, 1234, 1234) != nil {
		t.Skip("needs root")
	}
	program := filepath.Join(top, "who")
	clitest.Check(t, os.WriteFile(program, []byte("#!/bin/sh\ntest -r \"$1\" && id -u\n"), 0o755))
	start := func(folder string, more ...string) *clitest.Process {
		return clitest.Start(t, binary, append([]string{"record", "--dir", filepath.Join(top, folder), "--exec", program}, more...)...)
	}

	t.Setenv("SUDO_UID", "")
	refused := start("plain", "-i", "lo")
	refused.Exits(exitUsage)
	refused.Says("add --user")

	t.Setenv("SUDO_UID", "1234")
	t.Setenv("SUDO_GID", "1234")
	for want, args := range map[string][]string{"1234": {"--demo"}, "0": {"--demo", "--user", "root"}} {
		p := start(want, args...)
		p.Exits(0)
		if !strings.HasPrefix(p.Stdout.String(), want+"\n") {
			t.Errorf("with %q the program printed %q", args, &p.Stdout)
		}
	}

	clitest.Check(t, os.Mkdir(filepath.Join(top, "closed"), 0o700))
	refused = start("closed", "--demo")
	refused.Exits(exitUsage)
	refused.Says("may not use .*closed")
}

func TestRecorderServesTheMonitorsMetricsAndNamesItsFiles(t *testing.T) {
	ours := regexp.MustCompile(`(?m)^rmqsniff_(requests_total|findings|consumer_lag_messages)\{.*`)
	monitor := clitest.Start(t, clitest.Binary(t), "monitor", "--demo", "--listen", "127.0.0.1:0").Serves()
	want := ours.FindAllString(clitest.Get(t, "http://"+monitor+"/metrics"), -1)
	for trigger, rule := range map[string]string{"finding": "dead-letter", "latency > 1s": "filter"} {
		p := clitest.Start(t, clitest.Binary(t), "record", "--demo", "--dir", t.TempDir(), "--on", trigger, "--listen", "127.0.0.1:0")
		served := clitest.Get(t, "http://"+p.Serves()+"/metrics")
		if got := ours.FindAllString(served, -1); len(got) == 0 || !slices.Equal(got, want) {
			t.Errorf("with --on %s the metrics are not the monitor's", trigger)
		}
		if file := `{file="` + p.Says(`to (\S+pcapng) for`) + `",rule="` + rule + `"}`; !strings.Contains(served, file) {
			t.Errorf("no series is %s", file)
		}
		for _, address := range []string{monitor, p.Serves()} {
			if health := clitest.Get(t, "http://"+address+"/healthz"); health != "ok\n" {
				t.Errorf("/healthz says %q", health)
			}
		}
		p.Stop(os.Interrupt)
	}
}
