//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"rmqsniff/internal/testkit/clitest"
)

func savedIn(t *testing.T, folder string) []string {
	paths, err := filepath.Glob(filepath.Join(folder, "*"))
	clitest.Check(t, err)
	return paths
}

func TestRecorderFinishesTheOpenFileAtSIGTERMAndRunsTheProgram(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "a b; c")
	p := clitest.Start(t, clitest.Binary(t), "record", "--dir", folder, "--on", "send", "--after", "1h", "--exec", "echo", "-r", "-")
	// The write returns only when most of it has been read, since a pipe holds far less.
	_, err := p.Stdin.Write(sampleBytes(t, "demo"))
	clitest.Check(t, err)
	p.Says("keeping up to")
	if whole, _ := filepath.Glob(filepath.Join(folder, "*.pcapng")); len(whole) > 0 {
		t.Error("a file appeared before its window had ended")
	}
	p.Stop(syscall.SIGTERM)
	files := savedIn(t, folder)
	if len(files) != 1 || p.Stdout.String() != files[0]+"\n" || savedLines(t, files[0]) == "" {
		t.Errorf("it saved %q, and the program printed %q", files, &p.Stdout)
	}
}

func TestRecordAndRedactRefuseMistakesBeforeTheyWrite(t *testing.T) {
	binary := clitest.Binary(t)
	input := sampleBytes(t, "secrets")
	t.Chdir(t.TempDir())
	clitest.Check(t, os.WriteFile("in.pcap", input, 0o600))
	for args, want := range map[string]string{
		"record --demo":                          "needs --dir",
		"record --demo --dir d --max 2":          "give it a unit",
		"record --demo --dir d --on topic==":     "bad filter",
		"record --demo --dir d --on send -Y 310": "give it with --on",
		"record --demo --dir d --exec ./absent":  "without a shell",
		"record --demo --dir d -w out":           "takes no -w",
		"redact in.pcap":                         "needs -w",
		"redact in.pcap -w in.pcap":              "would overwrite an input",
		"redact in.pcap -w out --map in.pcap":    "would overwrite an input",
		"redact in.pcap -w out --map ./out":      "the same file",
	} {
		p := clitest.Start(t, binary, strings.Fields(args)...)
		p.Says(want)
		p.Exits(exitUsage)
	}
	_, err := os.Stat("d")
	if err == nil {
		t.Error("the folder was made")
	}
}

func TestMapOfPseudonymsIsPrivateAndTranslatesTheResult(t *testing.T) {
	mapPath := filepath.Join(t.TempDir(), "map.tsv")
	path, _ := save(t, "public.pcapng", "redact", "--demo", "--map", mapPath)
	table, err := os.ReadFile(mapPath)
	clitest.Check(t, err)
	topic := strings.Fields(clitest.Run(t, "", clitest.Binary(t), "-e", "topic", "-c", "1", path))[0]
	info, err := os.Stat(mapPath)
	clitest.Check(t, err)
	if !strings.Contains(string(table), "\n"+topic+"\torders\n") || info.Mode() != 0o600 {
		t.Errorf("the map has the mode %v, or does not say that %s is orders", info.Mode(), topic)
	}
}

func TestTsharkOpensRecordedAndRedactedFiles(t *testing.T) {
	t.Parallel()
	clitest.Need(t, "tshark")
	tshark := func(args ...string) string {
		out, err := exec.Command("tshark", append(args, "-T", "fields")...).Output()
		clitest.Check(t, err)
		return string(out)
	}
	folder := t.TempDir()
	clitest.Run(t, "", clitest.Binary(t), "record", "--dir", folder, "--demo")
	recorded := savedIn(t, folder)[0]
	if !strings.Contains(tshark("-r", recorded, "-e", "frame.comment"), "dead-letter") {
		t.Error("tshark shows no trigger")
	}
	redacted, _ := save(t, "public.pcapng", "redact", recorded)
	segments := []string{"-Y", "tcp", "-e", "frame.time_epoch", "-e", "tcp.seq", "-e", "tcp.ack", "-e", "tcp.len", "-e", "tcp.flags", "-e", "tcp.window_size", "-r"}
	if tshark(append(segments, redacted)...) != tshark(append(segments, recorded)...) {
		t.Error("tshark sees other segments after redact")
	}
}
