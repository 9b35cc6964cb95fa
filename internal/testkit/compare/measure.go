//go:build unix

package main

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// bench runs commands and measures them. It remembers its first failure, and does nothing after it.
type bench struct {
	binary  string // rmqsniff
	scratch string // a folder for the captures
	err     error
}

// cost is what a command took.
type cost struct {
	seconds    float64
	cpuSeconds float64
	peakMiB    float64
}

// measure runs a command once.
func (b *bench) measure(cmd *exec.Cmd) cost {
	if b.err != nil {
		return cost{}
	}
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	start := time.Now()
	err := cmd.Run()
	elapsed := time.Since(start)
	if err != nil {
		b.err = fmt.Errorf("%v: %w\n%s", cmd, err, &stderr)
		return cost{}
	}
	state := cmd.ProcessState
	cpu := state.UserTime() + state.SystemTime()
	return cost{
		seconds:    elapsed.Seconds(),
		cpuSeconds: cpu.Seconds(),
		peakMiB:    peakMiB(state),
	}
}

func peakMiB(state *os.ProcessState) float64 {
	usage := state.SysUsage().(*syscall.Rusage)
	peak := float64(usage.Maxrss)
	if runtime.GOOS == "darwin" { // it counts bytes, and the other systems KiB
		return peak / (1 << 20)
	}
	return peak / (1 << 10)
}

// inTurns runs commands one after another, several times over, so that a slow spell of the machine hits them all alike.
// It returns the median times and the highest memory of each.
func (b *bench) inTurns(commands ...[]string) []cost {
	taken := make([][]cost, len(commands))
	for range *runs {
		for i, command := range commands {
			taken[i] = append(taken[i], b.measure(exec.Command(command[0], command[1:]...)))
		}
	}
	var medians []cost
	for _, costs := range taken {
		slices.SortFunc(costs, func(a, b cost) int { return cmp.Compare(a.seconds, b.seconds) })
		median := costs[len(costs)/2]
		for _, c := range costs {
			median.peakMiB = max(median.peakMiB, c.peakMiB)
		}
		medians = append(medians, median)
	}
	return medians
}

// generate writes the capture that some of this program's own flags describe, and returns its path.
// Another process does the work, since a child's peak memory is never below its parent's.
func (b *bench) generate(name string, flags ...string) string {
	path := filepath.Join(b.scratch, name)
	args := append([]string{"-write", path}, flags...)
	b.measure(exec.Command(os.Args[0], args...))
	return path
}

func (b *bench) printf(format string, args ...any) {
	if b.err == nil {
		fmt.Printf(format, args...)
	}
}
