//go:build unix

package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"

	"rmqsniff/internal/testkit/wiretest"
)

// Each input is also measured at a tenth of its size, to show how the cost grows.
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
	{name: "stats, gzip", args: []string{"stats"}, compression: ".gz"},
	{name: "stats, zstd", args: []string{"stats"}, compression: ".zst"},
}

// busyCapture is a file that holds the busy recording several times.
type busyCapture struct {
	path   string
	frames int
}

// generateBusy writes the large capture and the small one.
func (b *bench) generateBusy(compression string) (large, small busyCapture) {
	generate := func(name string, megabytes int) busyCapture {
		return busyCapture{
			path:   b.generate(name+compression, "-megabytes", strconv.Itoa(megabytes)),
			frames: busyCopies(megabytes) * busyFrames,
		}
	}
	large = generate("large.pcap", *megabytes)
	small = generate("small.pcap", *megabytes/smallFraction)
	return large, small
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

// estimateTshark returns the seconds that tshark would take for the large capture.
// It is too slow to be run on that, so its time for the small one is scaled up.
func (b *bench) estimateTshark(large, small busyCapture) float64 {
	startUp := b.best("tshark", "-n", "-c", "1", "-r", small.path).seconds
	whole := b.best("tshark", "-n", "-r", small.path).seconds
	perFrame := (whole - startUp) / float64(small.frames)
	return startUp + perFrame*float64(large.frames)
}

// printComparison measures each job on real traffic, beside tcpdump and tshark.
func (b *bench) printComparison() {
	large, small := b.generateBusy("")
	b.checkFrames(large)
	b.checkFrames(small)
	tcpdumpSeconds := b.best("tcpdump", "-r", large.path, "-w", os.DevNull).seconds
	tsharkSeconds := b.estimateTshark(large, small)
	b.printf("%d frames. tcpdump copies the packets in %.2f s; tshark would list them in %.1f s.\n\n",
		large.frames, tcpdumpSeconds, tsharkSeconds)

	b.printf("%-12s %8s %8s %10s %16s %16s %6s %12s\n",
		"", "seconds", "CPU", "frames/s", "tcpdump's time", "tshark's speed", "MiB", "at a tenth")
	for _, job := range jobs {
		largeInput, smallInput := large, small
		if job.compression != "" {
			largeInput, smallInput = b.generateBusy(job.compression)
		}
		onLarge := b.measureJob(job, largeInput)
		onSmall := b.measureJob(job, smallInput)
		b.printf("%-12s %8.2f %8.2f %10.0f %14.1f x %14.0f x %6.0f %12.0f\n",
			job.name,
			onLarge.seconds,
			onLarge.cpuSeconds,
			float64(large.frames)/onLarge.seconds,
			onLarge.seconds/tcpdumpSeconds,
			tsharkSeconds/onLarge.seconds,
			onLarge.peakMiB,
			onSmall.peakMiB,
		)
	}
}

func (b *bench) measureJob(j job, input busyCapture) cost {
	args := slices.Concat(j.args, []string{input.path})
	return b.best(b.binary, args...)
}

// printShapes measures stats and doctor on each hard input.
func (b *bench) printShapes() {
	b.printf("%-36s %-26s%s\n", "", "stats", "doctor")
	for _, shape := range wiretest.Shapes {
		for _, n := range []int{shape.Size / smallFraction, shape.Size} {
			path := b.generate("shape.pcap", "-shape", shape.Name, "-n", strconv.Itoa(n))
			stats := b.best(b.binary, "stats", path)
			doctor := b.best(b.binary, "doctor", path)
			b.printf("%8d %-26s %5.2f s %4.0f MiB          %5.2f s %4.0f MiB\n",
				n, shape.Name, stats.seconds, stats.peakMiB, doctor.seconds, doctor.peakMiB)
		}
	}
}
