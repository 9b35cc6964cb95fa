package recorder

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"rmqsniff/capture"
	"rmqsniff/codec"
	"rmqsniff/internal/pipeline"
	"rmqsniff/internal/record"
	"rmqsniff/internal/testkit/clitest"
	"rmqsniff/internal/testkit/wiretest"
)

func packetCount(t *testing.T, input capture.Input) int64 {
	report, err := pipeline.Run(t.Context(), wiretest.Open(t, input), pipeline.Options{}, record.Sinks{})
	clitest.Check(t, err)
	return report.Capture.Packets
}

func TestOnlyRocketMQsConnectionsAreSaved(t *testing.T) {
	const oddBroker, database = "10.0.0.9:7000", "10.0.0.9:3306"
	build := func(withOthers bool) *wiretest.Capture {
		c := wiretest.New()
		if withOthers {
			c.Dial("10.0.0.1:40001", database).Client.Write([]byte("login made-up-password"))
			c.Dial("10.0.0.1:9876", database).Client.Write([]byte("login made-up-password"))
			c.Join("10.0.0.1:40006", database).Server.Reset()
			joined := c.Join("10.0.0.1:40002", database)
			joined.Client.Lose([]byte("lost"))
			joined.Client.Write([]byte("login made-up-password"))
		}
		c.Dial("10.0.0.1:40003", oddBroker).Client.Write([]byte("GET /health HTTP/1.1\r\n\r\n"))
		c.Join("10.0.0.1:40004", wiretest.Broker).Client.Write([]byte("not known to be anything"))
		c.Join("10.0.0.1:40007", wiretest.Broker).Server.Reset()
		conn := c.Dial("10.0.0.1:40005", oddBroker)
		conn.Client.Send(wiretest.Request(codec.SendMessageV2, 1, "b", "orders"))
		conn.Server.Send(wiretest.Response(codec.SystemBusy, 1))
		return c
	}
	want := packetCount(t, build(false).Input())
	for _, live := range []bool{false, true} {
		g := newRig(t)
		g.Live = live
		g.run(build(true).Input())
		data, err := os.ReadFile(g.files()[0])
		clitest.Check(t, err)
		got := packetCount(t, capture.Input{Name: g.files()[0]})
		if got != want || bytes.Contains(data, []byte("made-up-password")) {
			t.Errorf("live %v: it saved %d packets, want the %d of RocketMQ", live, got, want)
		}
	}
}

// leaveOpen feeds a live recorder an incident whose window does not end, and waits until that is on disk.
func leaveOpen(t *testing.T) (*rig, *Recorder) {
	g := newRig(t)
	g.Live = true
	g.After = time.Hour
	r, err := New(g.Config)
	clitest.Check(t, err)
	g.feed(r, traffic(10, 10, at(5)))
	clitest.Eventually(t, "the draft", func() bool {
		data, _ := os.ReadFile(filepath.Join(g.Folder, "rmqsniff-20250101T000005Z-filter.pcapng.unfinished"))
		return bytes.Contains(data, []byte(`"opaque":9`)) && bytes.Count(data, []byte("orders")) == 7
	})
	return g, r
}

func TestIncidentIsOnDiskBeforeItsWindowEnds(t *testing.T) {
	g, r := leaveOpen(t)
	defer r.Close()
	if !strings.HasPrefix(g.windows()[0], "3-") {
		t.Errorf("the draft holds the seconds %v", g.windows())
	}

	draft := g.files()[0]
	g.Live = false
	g.run(traffic(10, 10, at(5)))
	g.expectSaid(draft + " has an incident")
	if len(g.files()) != 2 {
		t.Errorf("after a second recorder the folder has %v", g.files())
	}
}

func TestFolderThatIsRemovedDuringAnIncidentIsMadeAgain(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("an open file cannot be removed")
	}
	g, r := leaveOpen(t)
	clitest.Check(t, os.RemoveAll(g.Folder))
	if r.Close() != (Totals{Saved: 1}) {
		t.Errorf("it said\n%s", &g.said)
	}
	g.expectWindows("3-9")
}

func TestDoctorIsAskedWhenAPipePauses(t *testing.T) {
	g := newRig(t)
	g.addDoctor()
	r := newRecorder(g.Config)
	start := wiretest.Start
	end := start.Add(findingsPause / 2)
	for _, now := range []capture.Time{start, end, end} {
		clitest.Check(t, r.Progress(&record.Report{Now: now, Idle: true}))
	}
	if r.findings.asked != end {
		t.Error("what came last would wait for more packets")
	}
}

func TestInputIsNeverRemoved(t *testing.T) {
	g := newRig(t)
	g.MaxFolder = 70_000 // one file of five sends
	g.run(traffic(10, 10_000, at(5)))
	input := g.files()[0]
	g.IsInput = func(path string) bool { return path == input }
	g.run(traffic(30, 10_000, at(15, 25)))
	g.expectWindows("3-7", "23-27")
}

func TestProgramNeverGetsAFileThatWasRemoved(t *testing.T) {
	clitest.Need(t, "sh")
	script := filepath.Join(t.TempDir(), "slow")
	clitest.Check(t, os.WriteFile(script, []byte("#!/bin/sh\nsleep 0.1\ntest -s \"$1\"\n"), 0o700))
	for _, live := range []bool{false, true} {
		g := newRig(t)
		g.Live = live
		g.MaxFolder = 70_000 // one file of five sends
		g.Program = script
		g.run(traffic(200, 10_000, at(20, 70, 120, 170)))
		g.expectWindows("168-172")
		said := g.said.String()
		if strings.Contains(said, "failed") || !live && strings.Contains(said, "not run") {
			t.Errorf("live %v: it said\n%s", live, said)
		}
	}
}
