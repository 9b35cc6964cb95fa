//go:build unix

package main

import (
	"bytes"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"rmqsniff/internal/testkit/clitest"
	"rmqsniff/internal/testkit/wiretest"
)

func save(t *testing.T, name string, args ...string) (path, said string) {
	path = filepath.Join(t.TempDir(), name)
	p := clitest.Start(t, clitest.Binary(t), append(args, "-w", path)...)
	p.Exits(0)
	return path, p.Stderr.String()
}

func TestSavedFileHoldsEveryFrame(t *testing.T) {
	for name, magic := range map[string]string{"all.pcapng": "\n\r\r\n", "all.pcap": "\xd4\xc3\xb2\xa1"} {
		path, _ := save(t, name, "stats", "--demo")
		expectLines(t, savedLines(t, path), recordedLines(t, "demo", everyFrame))
		if data, _ := os.ReadFile(path); !bytes.HasPrefix(data, []byte(magic)) {
			t.Errorf("%s begins with %.4q", name, data)
		}
	}
}

func TestFilterSavesBothHalvesOfAnExchange(t *testing.T) {
	for _, filter := range []string{"310", "310 && type == request", "310 && type == response"} {
		path, _ := save(t, "sends.pcapng", "--demo", "-Y", filter)
		expectLines(t, savedLines(t, path), recordedLines(t, "demo", sendOrItsAnswer))
	}
}

func TestExcerptIsNotTakenForALossyCapture(t *testing.T) {
	path, _ := save(t, "sends.pcapng", "--demo", "-Y", "310")
	clitest.Start(t, clitest.Binary(t), "-q", path).Says("gaps .*: only the packets that matched a filter were saved\n")
}

func TestEmptySelectionIsStillACapture(t *testing.T) {
	path, _ := save(t, "none.pcapng", "--demo", "-Y", "topic == absent")
	clitest.Start(t, clitest.Binary(t), path).Says("holds no packets")
}

func TestTsharkReadsThePacketsAsTheyWere(t *testing.T) {
	t.Parallel()
	clitest.Need(t, "tshark")
	original := tsharkPackets(t, wiretest.Sample("demo"))
	if path, _ := save(t, "all.pcapng", "--demo"); !slices.Equal(tsharkPackets(t, path), original) {
		t.Error("the copy has other packets than the original")
	}
	path, _ := save(t, "sends.pcapng", "--demo", "-Y", "310")
	chosen := tsharkPackets(t, path)
	kept := slices.DeleteFunc(original, func(packet string) bool { return !slices.Contains(chosen, packet) })
	if len(chosen) < len(recordedLines(t, "demo", sendOrItsAnswer)) || !slices.Equal(chosen, kept) {
		t.Errorf("of %d chosen packets, %d are the original's, or their order differs", len(chosen), len(kept))
	}
}

func TestSavedFileIsPrivate(t *testing.T) {
	fresh, _ := save(t, "fresh.pcapng", "--demo")
	old := filepath.Join(t.TempDir(), "old.pcapng")
	clitest.Check(t, os.WriteFile(old, make([]byte, 1<<20), 0o644))
	clitest.Run(t, "", clitest.Binary(t), "--demo", "-w", old)
	for _, path := range []string{fresh, old} {
		if info, err := os.Stat(path); err != nil || info.Mode() != 0o600 || info.Size() >= 1<<20 {
			t.Errorf("%s is %+v, with error %v", path, info, err)
		}
	}
}

func TestInputIsNeverOverwritten(t *testing.T) {
	binary, data := clitest.Binary(t), sampleBytes(t, "secrets")
	t.Chdir(t.TempDir())
	clitest.Check(t, os.WriteFile("in.pcap", data, 0o600))
	clitest.Check(t, os.WriteFile("keys", nil, 0o600))
	clitest.Check(t, os.Symlink("in.pcap", "soft.pcap"))
	clitest.Check(t, os.Link("in.pcap", "hard.pcap"))
	for _, args := range []string{"in.pcap -w ./in.pcap", "in.pcap -w soft.pcap", "doctor in.pcap -w hard.pcap", "--demo --keylog keys -w keys", "-r - -w in.pcap <in.pcap", "in.pcap -w - >>in.pcap"} {
		p := clitest.Start(t, "sh", "-c", `exec "$0" `+args, binary)
		p.Says("would overwrite an input")
		p.Exits(exitUsage)
	}
	clitest.Start(t, binary, "--demo", "-Y", "topic ==", "-w", "in.pcap").Exits(exitUsage)
	clitest.Start(t, binary, "absent.pcap", "-w", "in.pcap").Exits(exitInput)
	if now, _ := os.ReadFile("in.pcap"); !bytes.Equal(now, data) {
		t.Error("the file has changed")
	}
}

func TestSavedFileIsWholeAfterASignal(t *testing.T) {
	all := recordedLines(t, "demo", everyFrame)
	for _, stop := range []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP} {
		for filter, want := range map[string][]string{"": all, "310": recordedLines(t, "demo", sendOrItsAnswer)} {
			if stop == syscall.SIGHUP && signal.Ignored(stop) {
				continue // the tests run under nohup
			}
			path := filepath.Join(t.TempDir(), "saved.pcapng")
			p := clitest.Start(t, clitest.Binary(t), "-r", "-", "-Y", filter, "-w", path, frameFields)
			_, err := p.Stdin.Write(sampleBytes(t, "demo"))
			clitest.Check(t, err)
			awaitLines(t, p, len(want))
			p.Stop(stop)
			expectLines(t, savedLines(t, path), want)
		}
	}
}

func TestSavedFileIsWholeWhenTheOutputIsClosed(t *testing.T) {
	for _, filter := range []string{"", "pull"} {
		path := filepath.Join(t.TempDir(), "saved.pcapng")
		var said strings.Builder
		cmd := exec.Command(clitest.Binary(t), "--demo", "-l", "-Y", filter, "-w", path)
		output, err := cmd.StdoutPipe()
		clitest.Check(t, err)
		output.Close()
		cmd.Stderr = &said
		clitest.Check(t, cmd.Run())
		if !strings.Contains(said.String(), "saved only the first") || savedLines(t, path) == "" {
			t.Errorf("with filter %q the file has no frames, or it said %q", filter, &said)
		}
	}
}

func TestFullDiskIsAnErrorThatLosesNoOutput(t *testing.T) {
	if _, err := os.Stat("/dev/full"); err != nil {
		t.Skip(err)
	}
	for _, args := range [][]string{{}, {"-Y", "310"}, {"stats"}} {
		p := clitest.Start(t, clitest.Binary(t), append(args, "--demo", "-w", "/dev/full")...)
		p.Exits(exitInput)
		p.Says("saving packets: .*no space left")
		if strings.Contains(p.Stderr.String(), "saved") || !strings.Contains(p.Stdout.String(), "SEND_MESSAGE_V2") {
			t.Errorf("%q claims to have saved, or printed only %.200q", args, &p.Stdout)
		}
	}
}

func TestSavingCredentialsWarns(t *testing.T) {
	for filter, want := range map[string]bool{"": true, "send": true, "send && type == response": true, "route && topic == absent": false} {
		if _, said := save(t, "saved.pcapng", wiretest.Sample("secrets"), "-Y", filter); strings.Contains(said, "credentials") != want {
			t.Errorf("with filter %q it said %q", filter, said)
		}
	}
	if _, said := save(t, "saved.pcapng", "--demo"); strings.Contains(said, "credentials") {
		t.Errorf("without credentials it said %q", said)
	}
}

func TestPacketsGoToStandardOutputAlone(t *testing.T) {
	packets := clitest.Run(t, "", clitest.Binary(t), "--demo", "-w", "-")
	expectLines(t, clitest.Run(t, packets, clitest.Binary(t), "-r", "-", frameFields), recordedLines(t, "demo", everyFrame))
}

func TestFailedRunLeavesEarlierFilesAsTheyWere(t *testing.T) {
	if _, err := os.Stat("/dev/full"); err != nil {
		t.Skip(err)
	}
	binary := clitest.Binary(t)
	t.Chdir(t.TempDir())
	clitest.Check(t, os.WriteFile("old", []byte("earlier"), 0o600))
	for _, script := range []string{
		`ulimit -f 8; "$0" --demo -q -w old`,
		`ulimit -f 8; "$0" report --demo -o old`,
		`"$0" --demo -w old >/dev/full`,
		`"$0" report --demo -o old -w missing/all.pcapng`,
		`"$0" report --demo -o old -w /dev/full`,
		`"$0" report --demo -o missing/page.html -w old`,
		`echo text | "$0" -r - -w old`,
	} {
		clitest.Start(t, "sh", "-c", script, binary).Exits(exitInput)
		left, _ := os.ReadFile("old")
		entries, _ := os.ReadDir(".")
		if string(left) != "earlier" || len(entries) != 1 {
			t.Fatalf("%s left %.20q among %v", script, left, entries)
		}
	}
}

func TestLiveSaveHasItsNameWhileItGrows(t *testing.T) {
	path := filepath.Join(t.TempDir(), "saved.pcapng")
	p := clitest.Start(t, clitest.Binary(t), "-r", "-", "-w", path, frameFields)
	_, err := p.Stdin.Write(sampleBytes(t, "demo"))
	clitest.Check(t, err)
	awaitLines(t, p, len(recordedLines(t, "demo", everyFrame)))
	_, err = os.Stat(path)
	clitest.Check(t, err)
	p.Stop(os.Interrupt)
}
