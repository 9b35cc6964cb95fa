package clitest

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"regexp"
	"sync"
	"testing"
	"time"
)

// Output is what a process has written so far.
type Output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *Output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *Output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// Process is a running program. It is killed when the test ends.
type Process struct {
	*os.Process
	Stdin          io.WriteCloser
	Stdout, Stderr Output

	t     testing.TB
	state *os.ProcessState
	ended chan struct{}
}

// Start starts a program.
func Start(t testing.TB, program string, args ...string) *Process {
	t.Helper()
	p := &Process{t: t, ended: make(chan struct{})}
	cmd := exec.Command(program, args...)
	cmd.Stdout = &p.Stdout
	cmd.Stderr = &p.Stderr
	var err error
	p.Stdin, err = cmd.StdinPipe()
	Check(t, err)
	Check(t, cmd.Start())
	p.Process = cmd.Process
	go func() {
		_ = cmd.Wait() // the status tells
		p.state = cmd.ProcessState
		close(p.ended)
	}()
	t.Cleanup(func() {
		_ = p.Kill() // it may have ended
		<-p.ended
		if t.Failed() {
			t.Logf("%s wrote on standard error:\n%s", cmd, &p.Stderr)
		}
	})
	return p
}

// Run runs a program that must succeed, and returns its standard output.
func Run(t testing.TB, input, program string, args ...string) string {
	t.Helper()
	p := Start(t, program, args...)
	_, _ = io.WriteString(p.Stdin, input) // if it would not read, its status says why
	p.Stdin.Close()
	p.Exits(0)
	return p.Stdout.String()
}

// Ended reports whether the process has ended.
func (p *Process) Ended() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

// Says waits for standard error to match a regular expression, and returns its last group.
func (p *Process) Says(pattern string) string {
	p.t.Helper()
	wanted := regexp.MustCompile(pattern)
	Eventually(p.t, pattern, func() bool { return p.Ended() || wanted.MatchString(p.Stderr.String()) })
	found := wanted.FindStringSubmatch(p.Stderr.String())
	if found == nil {
		p.t.Fatalf("it ended without saying %q", pattern)
	}
	return found[len(found)-1]
}

// Exits waits for the process to end with that status.
func (p *Process) Exits(status int) {
	p.t.Helper()
	Eventually(p.t, "its end", p.Ended)
	if p.state.ExitCode() != status {
		p.t.Fatalf("exit status %d, want %d; standard output:\n%.2000s", p.state.ExitCode(), status, &p.Stdout)
	}
}

// CPU returns the processor time that a process which has ended took.
func (p *Process) CPU() time.Duration { return p.state.UserTime() + p.state.SystemTime() }

// Stop sends a signal, after which the process must end with status 0.
func (p *Process) Stop(signal os.Signal) {
	p.t.Helper()
	Check(p.t, p.Signal(signal))
	p.Exits(0)
}

// Serves waits for a monitor to say at which address it listens.
func (p *Process) Serves() string {
	p.t.Helper()
	return p.Says(`serving metrics at http://(\S+)/metrics`)
}
