package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"slices"
	"syscall"
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/filter"
	"rmqsniff/internal/pipeline"
	"rmqsniff/internal/present/outqueue"
	"rmqsniff/internal/present/table"
	"rmqsniff/internal/record"
)

// session is one command's run over its source, without the browser.
type session struct {
	flags   *flags
	args    []string       // those that name the source
	filter  *filter.Filter // nil without -Y
	source  *capture.Source
	options pipeline.Options
	// out is standard output. run flushes it; flush it again after any later write.
	out    *bufio.Writer
	colour bool
	// flush, if set, passes on what the command holds back, before out is flushed.
	flush func()
	// showsTimes asks for the zone to be named once, if the format is text.
	showsTimes bool
	// counted, if the command sets it, is what -c limits. Otherwise that is matching frames.
	counted *int64

	// report is that of the finished run.
	report record.Report
	// interrupted is set if a signal stopped the run partway through a file.
	interrupted bool

	bar progressBar
	// queue stands between out and the bar while a live source is read.
	queue *outqueue.Writer
}

// start checks the filter and then opens the source.
func (f *flags) start(args []string) (*session, error) {
	const outputBuffer = 256 << 10
	time.Local = f.timeFormat().Zone() // for the dates inside a frame too
	compiled, err := f.compileFilter()
	if err != nil {
		return nil, err
	}
	source, _, err := f.open(args)
	if err != nil {
		return nil, err
	}
	f.warnUnusedFlags()
	s := &session{
		flags:   f,
		args:    args,
		filter:  compiled,
		source:  source,
		options: f.runOptions(),
		colour:  wantsColour(),
	}
	s.out = bufio.NewWriterSize(&s.bar, outputBuffer)
	return s, nil
}

// canReopen reports whether the source can be read a second time.
func (s *session) canReopen() bool {
	return !s.source.Streaming() && !slices.Contains(s.flags.files(s.args), "-")
}

// reopen opens the source for a second reading. Its options have none of the hooks of -w and -c.
func (s *session) reopen() (*capture.Source, pipeline.Options, error) {
	source, _, err := s.flags.open(s.args)
	return source, s.flags.runOptions(), err
}

func (f *flags) compileFilter() (*filter.Filter, error) {
	compiled, err := filter.Compile(f.filter, f.timeFormat().Zone())
	if err != nil {
		return nil, &exitError{status: exitUsage, err: err}
	}
	return compiled, nil
}

// run feeds the source to the sink, saves what -w asks for, and warns of what the capture
// lacks. The sink gets every record, whatever the filter, and all that was read even if there is an error.
func (s *session) run(sink record.Sink) error {
	ctx, stop := untilStopped()
	defer stop()
	return s.runUntil(ctx, sink)
}

func (s *session) runUntil(ctx context.Context, sink record.Sink) error {
	sinks, finishSaving, err := s.startSaving()
	if err != nil {
		s.source.Close()
		return err
	}
	sinks = append(sinks, s.withCommonSinks(sink)...)
	if s.flags.iface != "" {
		say("capturing on %s; Ctrl-C stops", s.flags.iface)
	}

	limited, cancel := s.withDuration(ctx)
	defer cancel()
	s.bar.begin(s.source.Streaming())
	s.startQueue()
	s.report, err = pipeline.Run(limited, s.source, s.options, sinks)
	s.interrupted = ctx.Err() != nil && !s.source.Streaming()

	outputFailed := !s.report.Final
	if outputFailed { // the other outputs are still to be finished
		s.report.Final = true
		err = errors.Join(err, sinks.Progress(&s.report))
	}
	s.bar.erase()
	err = cmp.Or(finishSaving(outputFailed, err), err, s.finishQueue())
	if !errors.Is(err, syscall.EPIPE) {
		s.sayWarnings(err == nil)
	}
	return firstOf(err)
}

// startQueue lets a live capture go on while its terminal or pipe takes no output.
func (s *session) startQueue() {
	if !s.source.Streaming() {
		return
	}
	whenFull := outqueue.Wait
	if s.flags.write != "" { // the packets matter more than the lines
		whenFull = outqueue.SkipLines
	}
	_ = s.out.Flush() // a failure shows again at the next write
	s.queue = outqueue.New(&s.bar, whenFull)
	s.out.Reset(s.queue)
}

// finishQueue waits until all that was queued is written.
func (s *session) finishQueue() error {
	if s.queue == nil {
		return nil
	}
	flushErr := s.out.Flush()
	skipped, err := s.queue.Close()
	s.queue = nil
	s.out.Reset(&s.bar)
	if skipped > 0 {
		say("%s not printed, as the output did not keep up; the saved file has their packets", record.Count(skipped, "line"))
	}
	return cmp.Or(flushErr, err)
}

// withCommonSinks returns a command's sink with those that every command has. They stand in the order in which they write.
func (s *session) withCommonSinks(sink record.Sink) record.Sinks {
	var sinks record.Sinks
	if s.showsTimes && s.flags.outputFormat() == table.Text {
		sinks = append(sinks, &caption{session: s})
	}
	sinks = append(sinks, sink)
	sinks = append(sinks, s.applyCount()...)
	if s.flags.iface != "" {
		sinks = append(sinks, &dropAlarm{})
	}
	return append(sinks, flusher{session: s})
}

// withDuration applies --duration to a live source, which may be silent. In a file the pipeline applies it.
func (s *session) withDuration(ctx context.Context) (context.Context, context.CancelFunc) {
	if s.flags.duration > 0 && s.source.Streaming() {
		return context.WithTimeout(ctx, time.Duration(s.flags.duration))
	}
	return context.WithCancel(ctx)
}

// firstOf picks from joined errors, which repeat themselves once a write has failed.
func firstOf(err error) error {
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok {
		return err
	}
	return firstOf(joined.Unwrap()[0])
}

// applyCount makes the run stop at -c. It returns the sink that counts, unless the command counts by itself.
func (s *session) applyCount() record.Sinks {
	if s.flags.count == 0 {
		return nil
	}
	s.options.Enough = s.full
	if s.counted != nil {
		return nil
	}
	s.counted = new(int64)
	countFrame := func(r *record.Record) {
		if r.IsFrame() {
			*s.counted++
		}
	}
	return record.Sinks{s.filter.Gate(countFrame)}
}

// full reports whether -c has been reached.
func (s *session) full() bool { return s.flags.count > 0 && *s.counted >= s.flags.count }
