//go:build linux

package main

import (
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"rmqsniff/codec"
	"rmqsniff/internal/testkit/clitest"
	"rmqsniff/internal/testkit/wiretest"
)

// trickle sends 1,000 frames a second, each in a packet of its own.
// It returns how many it sent.
func (s *stage) trickle(client, server net.Conn, lasting time.Duration) int {
	const period = 2 * time.Millisecond
	body := []byte(strings.Repeat("x", 1000))
	frame := wiretest.Encode(wiretest.WithBody(wiretest.Oneway(codec.SendMessage, 1, "topic", "orders"), body))
	sent := 0
	for start := time.Now(); time.Since(start) < lasting; sent += 2 {
		time.Sleep(time.Until(start.Add(time.Duration(sent/2) * period)))
		s.pass(client, server, frame)
		s.pass(server, client, frame)
	}
	return sent
}

func TestStalledCaptureDropsNothing(t *testing.T) {
	if testing.Short() {
		t.Skip("stalls for ten seconds")
	}
	s := onLoopback(t)
	folder := t.TempDir()
	saved := filepath.Join(folder, "saved.pcapng")
	pipePath := filepath.Join(folder, "pipe")
	clitest.Check(t, syscall.Mkfifo(pipePath, 0o600))

	stopped := s.sniff("-i", "lo", "-q")
	blocked := clitest.Start(t, "sh", "-c", `exec "$0" -i lo -T json -w "$1" >"$2"`, clitest.Binary(t), saved, pipePath)
	pipe, err := os.Open(pipePath)
	clitest.Check(t, err)
	defer pipe.Close()
	blocked.Says("capturing on")

	client, server := s.connect()
	clitest.Check(t, stopped.Signal(syscall.SIGSTOP))
	sent := s.trickle(client, server, 10*time.Second)
	clitest.Check(t, stopped.Signal(syscall.SIGCONT))
	stopped.Stop(os.Interrupt)
	whole := fmt.Sprintf(`captured, 0 dropped; %d frames\n`, sent)
	stopped.Says(whole)

	// The file is finished although nobody has read a line yet.
	clitest.Check(t, blocked.Signal(os.Interrupt))
	blocked.Says(`saved \d+ packets`)
	printed, err := io.ReadAll(pipe)
	clitest.Check(t, err)
	blocked.Exits(0)
	blocked.Says(whole)
	lines := strings.Count(string(printed), `"type":"oneway"`)
	savedFrames := strings.Count(savedLines(t, saved), "\n")
	if lines != sent || savedFrames != sent {
		t.Errorf("of %d frames, %d were printed and %d saved", sent, lines, savedFrames)
	}
}
