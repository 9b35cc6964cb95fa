//go:build linux

package main

import (
	"os"
	"path/filepath"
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
