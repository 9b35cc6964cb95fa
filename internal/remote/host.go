package remote

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	// beatPause is how often tcpdump is asked for its count of drops.
	beatPause = 2 * time.Second
	// A host has stopPatience to send its last packets, and closePatience to end when they are not wanted.
	stopPatience  = 10 * time.Second
	closePatience = 2 * time.Second
	// signalLag covers a signal that ends ssh a moment before it reaches us.
	signalLag = 200 * time.Millisecond
)

// host is the ssh or kubectl that captures at one target. It is a capture.Remote.
type host struct {
	Target
	// linger is how long the capture goes on after Stop.
	linger time.Duration

	command *exec.Cmd
	input   io.WriteCloser
	output  *os.File
	packets *bufio.Reader

	// Each of these happens once.
	greeted, capturing, hasBytes, stopped, overdue, exited event
	// exitErr is set before exited happens.
	exitErr  error
	settings atomic.Pointer[string]
	close    func() error

	// mutex guards news and partialLine.
	mutex       sync.Mutex
	news        news
	partialLine []byte
}

// event is something that goroutines can wait for.
type event struct {
	context.Context
	happen context.CancelFunc
}

func newEvent() event {
	ctx, cancel := context.WithCancel(context.Background())
	return event{Context: ctx, happen: cancel}
}

func (e event) hasHappened() bool { return e.Err() != nil }

// happensWithin waits for the event, but no longer than that.
func (e event) happensWithin(patience time.Duration) bool {
	select {
	case <-e.Done():
		return true
	case <-time.After(patience):
		return false
	}
}

func newHost(target Target) *host {
	h := &host{
		Target:    target,
		greeted:   newEvent(),
		capturing: newEvent(),
		hasBytes:  newEvent(),
		stopped:   newEvent(),
		overdue:   newEvent(),
		exited:    newEvent(),
	}
	h.close = sync.OnceValue(h.finish)
	return h
}

// connect starts ssh or kubectl. If that fails, the host has exited.
func connect(target Target) *host {
	h := newHost(target)
	h.exitErr = h.start()
	if h.exitErr != nil {
		h.exited.happen()
		return h
	}
	go h.findPackets()
	go h.beat()
	go func() {
		h.exitErr = h.command.Wait()
		_, _ = h.hear([]byte("\n")) // the last line may lack its end
		h.exited.happen()
	}()
	return h
}

func (h *host) start() error {
	program, err := exec.LookPath(h.Target.command[0])
	if err != nil {
		return err
	}
	h.command = sheltered(program, h.Target.command[1:])
	h.command.Stderr = writerFunc(h.hear)
	h.command.WaitDelay = time.Second // an ssh that shares its connection leaves a process that holds standard error
	// The pipe is our own, as Wait would close one of the command's before all of it is read.
	output, theirs, err := os.Pipe()
	if err != nil {
		return err
	}
	defer theirs.Close()
	h.command.Stdout = theirs
	input, err := h.command.StdinPipe()
	if err == nil {
		err = h.command.Start()
	}
	if err != nil {
		output.Close()
		return err
	}
	h.input = input
	h.output = output
	h.packets = bufio.NewReader(output)
	return nil
}

type writerFunc func([]byte) (int, error)

func (write writerFunc) Write(b []byte) (int, error) { return write(b) }

// findPackets passes over what a login script printed, and waits for the capture's first byte.
//
//prose:verbatim the script says this
func (h *host) findPackets() {
	defer h.hasBytes.happen()
	for {
		line, err := h.packets.ReadSlice('\n')
		if bytes.HasSuffix(line, []byte(marker+"packets follow\n")) {
			break
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return
		}
	}
	_, err := h.packets.Peek(1)
	if err == nil {
		h.capturing.happen()
	}
}

// beat asks for the count of drops now and then. Before the capture has begun, the script would take a line for an answer.
func (h *host) beat() {
	for !h.exited.happensWithin(beatPause) {
		if h.capturing.hasHappened() && h.heard().program == "tcpdump" {
			h.send("\n")
		}
	}
}

func (h *host) send(lines string) {
	_, _ = io.WriteString(h.input, lines) // if the host has gone, its exit says why
}

func (h *host) awaitHello(ctx context.Context) {
	select {
	case <-h.greeted.Done():
	case <-h.exited.Done():
	case <-ctx.Done():
	case <-time.After(connectPatience):
	}
}

// begin sends the settings to a host that has said hello.
func (h *host) begin(settings string) {
	if h.greeted.hasHappened() {
		h.settings.Store(&settings)
		h.send(settings)
	}
}

// awaitCapture reports whether the capture has begun, or has at least not failed by the end of ctx.
func (h *host) awaitCapture(ctx context.Context) bool {
	if h.settings.Load() == nil {
		return false
	}
	select {
	case <-h.capturing.Done():
	case <-h.exited.Done():
		h.hasBytes.happensWithin(closePatience)
	case <-ctx.Done():
	}
	return h.capturing.hasHappened() || !h.exited.hasHappened()
}

func (h *host) Name() string             { return h.Target.Name }
func (h *host) ClockLead() time.Duration { return h.heard().clockLead }
func (h *host) Dropped() int64           { return h.heard().dropped }
func (h *host) Close() error             { return h.close() }

func (h *host) Read(b []byte) (int, error) {
	<-h.hasBytes.Done()
	return h.packets.Read(b)
}

func (h *host) Stop() {
	h.stopped.happen()
	go func() {
		h.exited.happensWithin(h.linger)
		h.input.Close()
		if !h.exited.happensWithin(stopPatience) {
			h.overdue.happen()
			_ = h.Close() // its reader gets the same error
		}
	}()
}

// terminate gives an ssh that is asking for a password the chance to turn the terminal's echo on again.
func (h *host) terminate() {
	err := h.command.Process.Signal(syscall.SIGTERM)
	if err != nil || !h.exited.happensWithin(closePatience) {
		_ = h.command.Process.Kill() // it may just have ended
	}
	<-h.exited.Done()
}

// finish ends ssh or kubectl, gently if it can, and says what went wrong.
func (h *host) finish() error {
	if h.input == nil {
		return h.explain()
	}
	h.input.Close()
	h.output.Close() // a capture that waits to write would not end
	patience := closePatience
	if !h.greeted.hasHappened() { // nothing runs there yet
		patience = signalLag
	}
	if !h.exited.happensWithin(patience) {
		h.terminate()
	}
	if h.stopped.happensWithin(signalLag) && !h.heard().hasFailed && !h.overdue.hasHappened() {
		return nil
	}
	return h.explain()
}
