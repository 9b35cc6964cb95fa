//go:build linux

package main

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"testing"
	"time"

	"rmqsniff/internal/testkit/clitest"
)

// BenchmarkLive passes sends of the demo and their answers over loopback, each in a packet
// of its own, at a steady rate for ten seconds. It needs root.
func BenchmarkLive(b *testing.B) {
	for _, c := range []struct{ name, command string }{
		{"monitor", "monitor --listen 127.0.0.1:0"},
		{"record", "record --dir " + b.TempDir()},
		{"record-listen", "record --listen 127.0.0.1:0 --dir " + b.TempDir()},
		{"stats", "stats"},
		{"text", "-T text"},
		{"json", "-T json"},
	} {
		for _, rate := range []int{10_000, 100_000} {
			b.Run(fmt.Sprint(c.name, "/", rate), func(b *testing.B) { measureLive(b, c.command, rate) })
		}
	}
}

func measureLive(b *testing.B, command string, rate int) {
	const seconds, burst = 10, 25
	s := onLoopback(b)
	p := clitest.Start(b, "sh", "-c", `exec "$0" `+command+` -i lo >/dev/null`, clitest.Binary(b))
	p.Says("capturing on")
	client, server := s.connect()
	requests, responses := recordedSends(b, burst)
	sent := 0
	for b.Loop() {
		start := time.Now()
		for n := 0; n < rate*seconds; n += 2 * burst {
			time.Sleep(time.Until(start.Add(time.Duration(n) * time.Second / time.Duration(rate))))
			s.passEach(client, server, requests)
			s.passEach(server, client, responses)
			sent += 2 * burst
		}
	}
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Pid))
	clitest.Check(b, err)
	peak, _ := strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]), 64)
	p.Stop(os.Interrupt)
	figure := func(pattern string) float64 {
		n, _ := strconv.ParseFloat(p.Says(pattern), 64) // the patterns take digits
		return n
	}
	b.ReportMetric(float64(sent)/b.Elapsed().Seconds(), "frames/s")
	b.ReportMetric(figure(`(\d+) dropped`), "dropped")
	b.ReportMetric(float64(sent)-figure(`dropped; (\d+) frames`), "missed")
	b.ReportMetric(p.CPU().Seconds()/b.Elapsed().Seconds(), "cores")
	b.ReportMetric(peak/1024, "MiB")
}
