package main

import (
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"rmqsniff/internal/testkit/clitest"
	"rmqsniff/internal/testkit/wiretest"
)

// examineSimulated pipes made-up traffic into the doctor, and returns its CPU seconds and its peak memory in MiB.
func examineSimulated(b *testing.B, traffic string) (seconds, mebibytes float64) {
	simulate := exec.Command(wiretest.External(b, "simulate"), strings.Fields(traffic)...)
	doctor := exec.Command(clitest.Binary(b), "doctor", "--memory", "256MiB", "-r", "-")
	var err error
	doctor.Stdin, err = simulate.StdoutPipe()
	clitest.Check(b, err)
	clitest.Check(b, simulate.Start())
	report, err := doctor.CombinedOutput()
	clitest.Check(b, err)
	clitest.Check(b, simulate.Wait())
	if strings.Contains(string(report), "given up") || !strings.Contains(string(report), "messages were stored") {
		b.Errorf("not all was followed:\n%s", report)
	}
	used := doctor.ProcessState
	return (used.UserTime() + used.SystemTime()).Seconds(), float64(used.SysUsage().(*syscall.Rusage).Maxrss) / 1024
}

func BenchmarkFollowingEveryMessage(b *testing.B) {
	for b.Loop() {
		seconds, mebibytes := examineSimulated(b, "-rate 5000 -secs 360 -body 10 -topics 20")
		b.ReportMetric(seconds, "cpu-s")
		b.ReportMetric(mebibytes, "MiB")
	}
}

// BenchmarkDays takes a day's cost as the difference between two runs. A group comes and goes each minute.
func BenchmarkDays(b *testing.B) {
	for b.Loop() {
		var before float64
		for day := 1; day <= 3; day++ {
			seconds, _ := examineSimulated(b, "-rate 0.5 -topics 1 -queues 2 -members 1 -producers 1 -temp 60 -secs "+strconv.Itoa(day*24*3600))
			b.ReportMetric(seconds-before, fmt.Sprint("cpu-s/day", day))
			before = seconds
		}
	}
}
