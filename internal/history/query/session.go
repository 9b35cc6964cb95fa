// Package query answers the browser's questions about a capture that may still be growing.
//
// Whatever could take longer than a key press runs in the background, as a Job or in a
// Memo, and hands over values that never change afterwards. All that work takes turns, so
// only one piece of it reads frames at any moment. None of it ever makes the pipeline wait.
package query

import (
	"context"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/bounded"
	"rmqsniff/internal/history/store"
	"rmqsniff/internal/insight/audit"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/pipeline"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
)

// Session reads one source into a history.
type Session struct {
	*store.History
	Name   string
	Source *capture.Source
	// Changed gets a value whenever there may be something new to show.
	Changed chan struct{}
	// Failed gets the first panic of any background work.
	Failed chan error

	ctx  context.Context
	stop context.CancelFunc
	// wholeDepth is how frames are read: with their credentials masked, or not.
	wholeDepth store.Depth
	memory     *bounded.Pool
	rules      doctor.Options
	// sourceEnded is closed once the status says so.
	sourceEnded chan struct{}
	status      atomic.Pointer[Status]
	diagnosis   atomic.Pointer[doctor.Report]
	promises    atomic.Pointer[[]audit.Row]

	turns turns
	// running counts the goroutines of the session.
	running atomic.Int32
	// lasting is the work that Close waits for.
	lasting sync.WaitGroup
	// waitUntil is the end of the wait budget. Only the goroutine that asks questions uses it.
	waitUntil time.Time
}

// Config says how a source is read.
type Config struct {
	// Name is the source's, for the screen.
	Name      string
	Pipeline  pipeline.Options
	SpoolSize int64
	Rules     doctor.Options
}

// Start begins to read source. Close the Session when done.
func Start(source *capture.Source, config Config) *Session {
	options := config.Pipeline
	s := &Session{
		History:     store.NewHistory(config.SpoolSize, options.Memory),
		Name:        config.Name,
		Source:      source,
		Changed:     make(chan struct{}, 1),
		Failed:      make(chan error, 1),
		wholeDepth:  store.Whole,
		memory:      options.Memory,
		rules:       config.Rules,
		sourceEnded: make(chan struct{}),
		turns:       turns{taken: make(chan struct{}, 1)},
	}
	if options.ShowSecrets {
		s.wholeDepth = store.Unmasked
	}
	options.Placed = s.Place
	s.Names = store.NewNames(&options)
	s.ctx, s.stop = context.WithCancel(context.Background())
	s.status.Store(&Status{})
	s.diagnosis.Store(&doctor.Report{})
	s.promises.Store(new([]audit.Row))

	s.lasting.Add(1)
	s.spawn(func() {
		defer s.lasting.Done()
		s.read(options)
	})
	return s
}

// read runs the pipeline until the source ends or the session is closed.
func (s *Session) read(options pipeline.Options) {
	ctx := s.ctx
	if options.Duration > 0 && s.Source.Streaming() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, options.Duration)
		defer cancel()
	}
	report, err := pipeline.Run(ctx, s.Source, options, record.Sinks{s.History, s.newPublishedModel()})
	s.status.Store(&Status{Report: report, Ended: true, Err: err})
	close(s.sourceEnded)
}

// Status returns how far the source has been read. The value never changes.
func (s *Session) Status() *Status { return s.status.Load() }

// StillReadingFile reports whether the source is a file whose end has not been reached.
func (s *Session) StillReadingFile() bool { return !s.Source.Streaming() && !s.Status().Ended }

// Promises returns each promise for each subject. They are at least as new as the Diagnosis.
func (s *Session) Promises() []audit.Row { return *s.promises.Load() }

// Diagnosis returns what the doctor makes of the traffic so far.
func (s *Session) Diagnosis() *doctor.Report { return s.diagnosis.Load() }

// Whole returns a Recaller of records with their bytes, masked or not as the session's options say.
func (s *Session) Whole() *store.Recaller { return s.Recall(s.wholeDepth) }

// Busy reports whether anything is still going on in the background. Tests wait for that to end.
func (s *Session) Busy() bool { return s.running.Load() > 0 }

// Close stops all work, but lets a file that is being saved be finished. It deletes the spool.
func (s *Session) Close() {
	s.stop()
	s.lasting.Wait()
	s.History.Close()
	s.wake()
}

func (s *Session) wake() {
	select {
	case s.Changed <- struct{}{}:
	default:
	}
}

// spawn is the only way in which this package starts a goroutine.
func (s *Session) spawn(work func()) {
	s.running.Add(1)
	go func() {
		defer s.wake()
		defer s.running.Add(-1)
		defer s.reportPanic()
		work()
	}()
}

// reportPanic hands a panic to the browser, which can restore the terminal before it ends.
func (s *Session) reportPanic() {
	failure := recover()
	if failure == nil {
		return
	}
	select {
	case s.Failed <- prose.Errorf("internal error: %s\n%s", failure, debug.Stack()):
	default:
	}
}
