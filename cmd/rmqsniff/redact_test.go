package main

import (
	"maps"
	"os"
	"strings"
	"testing"

	"rmqsniff/internal/testkit/clitest"
)

// releasedMap is as the first release wrote one.
const releasedMap = "pseudonym\toriginal\n10.7.3.55\t10.0.0.21\n=qwm\t=sum\nzfkwua\torders\n"

func filesHere(t *testing.T) map[string]string {
	entries, err := os.ReadDir(".")
	clitest.Check(t, err)
	contents := map[string]string{}
	for _, entry := range entries {
		content, err := os.ReadFile(entry.Name())
		clitest.Check(t, err)
		contents[entry.Name()] = string(content)
	}
	return contents
}

func TestRedactKeepsTheEarlierLinesOfAMap(t *testing.T) {
	binary := clitest.Binary(t)
	t.Chdir(t.TempDir())
	earlier := strings.TrimSuffix(releasedMap, "\n")
	clitest.Check(t, os.WriteFile("map.tsv", []byte(earlier), 0o600))
	for _, out := range []string{"first.pcapng", "second.pcapng"} {
		clitest.Start(t, binary, "redact", "--demo", "-w", out, "--map", "map.tsv").Exits(0)
		now := filesHere(t)["map.tsv"]
		added, isKept := strings.CutPrefix(now, earlier+"\npseudonym\toriginal\n")
		if !isKept || strings.Count(added, "\torders\n") != 1 {
			t.Fatalf("the map is now %.300q", now)
		}
		earlier = strings.TrimSuffix(now, "\n")
	}
}

func TestRedactThatIsRefusedOrFailsLeavesEveryFileAsItWas(t *testing.T) {
	binary := clitest.Binary(t)
	input := sampleBytes(t, "secrets")
	t.Chdir(t.TempDir())
	for name, content := range map[string]string{
		"in.pcap": string(input), "other.cap": string(input), "map.tsv": releasedMap, "notes": "mine\n",
	} {
		clitest.Check(t, os.WriteFile(name, []byte(content), 0o600))
	}
	before := filesHere(t)
	for _, test := range []struct {
		args, tempDir, says string
		status              int
	}{
		{args: "-w other.cap in.pcap", says: "looks like a capture", status: exitUsage},
		{args: "-w out --map other.cap in.pcap", says: "looks like a capture", status: exitUsage},
		{args: "-w map.tsv in.pcap", says: "is a map", status: exitUsage},
		{args: "-w out --map notes in.pcap", says: "not a map", status: exitUsage},
		{args: "-w notes --map absent/map.tsv in.pcap", says: "absent/map.tsv", status: 1},
		{args: "-w notes --map map.tsv in.pcap", tempDir: "absent", says: "TMPDIR", status: 1},
	} {
		t.Setenv("TMPDIR", test.tempDir)
		p := clitest.Start(t, binary, append([]string{"redact"}, strings.Fields(test.args)...)...)
		p.Says(test.says)
		p.Exits(test.status)
		if !maps.Equal(filesHere(t), before) {
			t.Fatalf("redact %s has changed the folder", test.args)
		}
	}
}

func TestRedactWithAKeyLogNeedsNoneAfterwards(t *testing.T) {
	const recording = "../../samples/tls/remoting"
	path, said := save(t, "public.pcap", "redact", "--keylog", recording+".keys", recording+".pcap.gz")
	fields := []string{"-e", "type,code,latency_ms", "-Y", "type == request || type == response"}
	want := clitest.Run(t, "", clitest.Binary(t), append(fields, "--keylog", recording+".keys", recording+".pcap.gz")...)
	got := clitest.Run(t, "", clitest.Binary(t), append(fields, path)...)
	if got != want || want == "" || !strings.Contains(said, "decrypted") {
		t.Errorf("redact said %q, and the frames are %.200q", said, got)
	}
}
