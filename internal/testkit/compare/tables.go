//go:build unix

package main

import (
	"bytes"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"slices"
	"strconv"

	"rmqsniff/internal/testkit/grpctest"
	"rmqsniff/internal/testkit/wiretest"
)

// A tenth of an input is for tshark, and shows how the cost of a hard one grows.
const smallFraction = 10

// job is one row of the comparison.
type job struct {
	name string
	args []string
	// compression is the file name's ending, such as ".gz". It is empty for a plain capture.
	compression string
}

var jobs = []job{
	{name: "stats", args: []string{"stats"}},
	{name: "filter", args: []string{"-Y", "topic == orders && status == error"}},
	{name: "doctor", args: []string{"doctor"}},
	{name: "text", args: []string{"-T", "text"}},
	{name: "json", args: []string{"-T", "json"}},
	{name: "redact", args: []string{"redact", "-w", os.DevNull}},
	{name: "stats, gzip", args: []string{"stats"}, compression: ".gz"},
	{name: "stats, zstd", args: []string{"stats"}, compression: ".zst"},
}

// busyCapture is a file that holds the busy recording several times.
type busyCapture struct {
	path   string
	frames int
}

func (b *bench) generateBusy(megabytes int, compression string) busyCapture {
	size := strconv.Itoa(megabytes)
	return busyCapture{
		path:   b.generate(size+".pcap"+compression, "-megabytes", size),
		frames: busyCopies(megabytes) * busyFrames,
	}
}

// checkFrames fails the bench unless rmqsniff decodes every frame of the capture.
func (b *bench) checkFrames(input busyCapture) {
	var lines bytes.Buffer
	cmd := exec.Command(b.binary, "-Y", "length", "-e", "detail", input.path) // an empty line for each frame
	cmd.Stdout = &lines
	b.measure(cmd)
	if b.err == nil && lines.Len() != input.frames {
		b.err = fmt.Errorf("%d of %d frames were decoded", lines.Len(), input.frames)
	}
}

// printComparison measures each job on real traffic, beside tcpdump and tshark.
func (b *bench) printComparison() {
	large, small := b.generateBusy(*megabytes, ""), b.generateBusy(*megabytes/smallFraction, "")
	b.checkFrames(large)
	commands := [][]string{
		{"tcpdump", "-r", large.path, "-w", os.DevNull},
		{"tshark", "-n", "-c", "1", "-r", small.path},
		{"tshark", "-n", "-r", small.path}, // it is too slow for the large capture, so its time is scaled up
	}
	for _, job := range jobs {
		input := large
		if job.compression != "" {
			input = b.generateBusy(*megabytes, job.compression)
		}
		commands = append(commands, slices.Concat([]string{b.binary}, job.args, []string{input.path}))
	}
	costs := b.inTurns(commands...)
	tcpdump, startUp, listing := costs[0].seconds, costs[1].seconds, costs[2].seconds
	tshark := startUp + (listing-startUp)*float64(large.frames)/float64(small.frames)
	b.printf("%d frames. tcpdump copies the packets in %.2f s; tshark would list them in %.1f s.\n\n", large.frames, tcpdump, tshark)

	b.printf("%-12s %8s %8s %10s %16s %16s %6s\n", "", "seconds", "CPU", "frames/s", "tcpdump's time", "tshark's speed", "MiB")
	for i, c := range costs[len(costs)-len(jobs):] {
		b.printf("%-12s %8.2f %8.2f %10.0f %14.1f x %14.1f x %6.0f\n",
			jobs[i].name, c.seconds, c.cpuSeconds, float64(large.frames)/c.seconds, c.seconds/tcpdump, tshark/c.seconds, c.peakMiB)
	}
}

// printGRPC has both programs list made-up sends. tshark has to be told which port speaks HTTP/2.
func (b *bench) printGRPC() {
	const calls = 20_000
	path := b.generate("grpc.pcap", "-calls", strconv.Itoa(calls))
	b.checkFrames(busyCapture{path: path, frames: 2 * calls})
	port := netip.MustParseAddrPort(grpctest.Proxy).Port()
	costs := b.inTurns(
		[]string{b.binary, "-T", "text", path},
		[]string{"tshark", "-n", "-d", fmt.Sprintf("tcp.port==%d,http2", port), "-r", path},
	)
	ours, tshark := costs[0].seconds, costs[1].seconds
	b.printf("\n%d gRPC sends as text: %.2f s, and tshark %.2f s, which is %.1f times as long.\n", calls, ours, tshark, tshark/ours)
}

// printShapes measures stats and doctor on each hard input.
func (b *bench) printShapes() {
	b.printf("%-36s %-26s%s\n", "", "stats", "doctor")
	for _, shape := range wiretest.Shapes {
		for _, n := range []int{shape.Size / smallFraction, shape.Size} {
			path := b.generate("shape.pcap", "-shape", shape.Name, "-n", strconv.Itoa(n))
			costs := b.inTurns([]string{b.binary, "stats", path}, []string{b.binary, "doctor", path})
			stats, doctor := costs[0], costs[1]
			b.printf("%8d %-26s %5.2f s %4.0f MiB          %5.2f s %4.0f MiB\n",
				n, shape.Name, stats.seconds, stats.peakMiB, doctor.seconds, doctor.peakMiB)
		}
	}
}
