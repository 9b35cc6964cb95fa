package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"rmqsniff/internal/testkit/clitest"
)

func TestVersionNamesTheBuildAndHowItCaptures(t *testing.T) {
	text := clitest.Run(t, "", clitest.Binary(t), "--version")
	if !regexp.MustCompile(`^rmqsniff \S+ \(commit \w+, go.+\)\nlive capture: .+\n$`).MatchString(text) || clitest.Run(t, "", clitest.Binary(t), "version") != text {
		t.Errorf("--version prints %q, or the command differs", text)
	}
}

func TestEveryCommandHasAManPage(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "man1")
	clitest.Run(t, "", clitest.Binary(t), "man", folder)
	for _, cmd := range newRoot().Commands() {
		if cmd.Name() == "help" {
			continue
		}
		page, err := os.ReadFile(filepath.Join(folder, "rmqsniff-"+cmd.Name()+".1"))
		if described := err == nil && strings.Contains(string(page), cmd.Short); described == cmd.Hidden {
			t.Errorf("%s: hidden is %v, and described is %v", cmd.Name(), cmd.Hidden, described)
		}
	}
}
