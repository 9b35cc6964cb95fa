package recorder

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"sync"
	"time"

	"rmqsniff/internal/privilege"
)

const (
	// programTimeout is when a program that hangs is killed, so that it gets later files.
	programTimeout = 10 * time.Minute
	// maxWaitingRuns bounds the files that wait for the program.
	maxWaitingRuns = 64
)

// program runs the user's program for each saved file, one run at a time, on a goroutine of its own.
type program struct {
	config Config
	done   chan struct{}

	mu      sync.Mutex
	changed *sync.Cond
	waiting []string
	running string // the path of the run that is under way, or ""
	// removesRunning says that the folder has given up the file of that run.
	removesRunning bool
	isLast         bool // no more files will come
}

func startProgram(config Config) *program {
	p := &program{config: config, done: make(chan struct{})}
	p.changed = sync.NewCond(&p.mu)
	go func() {
		defer close(p.done)
		privilege.WithholdCapabilities()
		for path := p.next(); path != ""; path = p.next() {
			p.run(path)
		}
	}()
	return p
}

// next ends a run, and waits for the path of the next. After the last it returns "".
func (p *program) next() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.removesRunning {
		_ = os.Remove(p.running) // if it stays, the next survey of the folder counts it again
	}
	p.running = ""
	p.removesRunning = false
	p.changed.Broadcast()
	for len(p.waiting) == 0 && !p.isLast {
		p.changed.Wait()
	}
	if len(p.waiting) > 0 {
		p.running = p.waiting[0]
		p.waiting = p.waiting[1:]
	}
	return p.running
}

func (p *program) enqueue(path string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for !p.config.Live && len(p.waiting) == maxWaitingRuns {
		p.changed.Wait()
	}
	if len(p.waiting) == maxWaitingRuns {
		p.config.Say("%s is not run for %s, because it is still busy with earlier files", p.config.Program, path)
		return
	}
	p.waiting = append(p.waiting, path)
	p.changed.Broadcast()
}

// remove removes a saved file, but never from under the program. If the source can wait, it waits
// for the file's run. Live, a run that has not begun is dropped, and one that has keeps its file to its end.
func (p *program) remove(path string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	for !p.config.Live && (p.running == path || slices.Contains(p.waiting, path)) {
		p.changed.Wait()
	}
	if p.running == path {
		p.removesRunning = true
		return nil
	}
	if slices.Contains(p.waiting, path) {
		p.waiting = slices.DeleteFunc(p.waiting, func(waiting string) bool { return waiting == path })
		p.config.Say("%s is not run for %s, because newer files needed its room first; raise --max", p.config.Program, path)
	}
	return os.Remove(path)
}

func (p *program) run(path string) {
	ctx, cancel := context.WithTimeout(context.Background(), programTimeout)
	defer cancel()
	command := exec.CommandContext(ctx, p.config.Program, path)
	command.Stdout = os.Stdout
	command.Stderr = os.Stderr
	if p.config.ProgramUser != nil {
		p.config.ProgramUser.Runs(command)
	}
	err := command.Run()
	if err != nil {
		p.config.Say("%s %s failed: %s", p.config.Program, path, err)
	}
}

// wait returns when every run has ended.
func (p *program) wait() {
	p.mu.Lock()
	p.isLast = true
	p.changed.Broadcast()
	p.mu.Unlock()
	<-p.done
}
