package main

import (
	"bufio"
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/analysis"
	"rmqsniff/internal/filter"
	"rmqsniff/internal/output"
	"rmqsniff/internal/store"
)

// session is one command's run over its source, without the browser.
type session struct {
	flags   *flags
	filter  *filter.Filter // nil without -Y
	source  *capture.Source
	options analysis.Options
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
	report analysis.Report

	bar progressBar
}

// start checks the filter and then opens the source.
func (f *flags) start(args []string) (*session, error) {
	s := &session{flags: f, options: f.options(), colour: isTerminal(os.Stdout) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
	s.out = bufio.NewWriterSize(&s.bar, 256<<10)
	time.Local = f.timeFormat().Zone() // for the dates inside a frame too
	var err error
	if s.filter, err = f.compileFilter(); err != nil {
		return nil, err
	}
	if s.source, _, err = f.open(args); err != nil {
		return nil, err
	}
	return s, nil
}

func (f *flags) compileFilter() (*filter.Filter, error) {
	compiled, err := filter.Compile(f.filter, f.timeFormat().Zone())
	if err != nil {
		return nil, &exitError{exitUsage, err}
	}
	return compiled, nil
}

// untilStopped returns a context that ends at Ctrl-C or SIGTERM. A second signal kills.
func untilStopped() (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

// run feeds the source to the sink, saves what -w asks for, and gives the account
// of damage. The sink gets every record, whatever the filter, and all that was read
// even if there is an error.
func (s *session) run(sink analysis.Sink) error {
	ctx, stop := untilStopped()
	defer stop()
	return s.runUntil(ctx, sink)
}

func (s *session) runUntil(ctx context.Context, sink analysis.Sink) error {
	sinks, finishSaving, err := s.saving()
	if err != nil {
		s.source.Close()
		return err
	}
	if s.showsTimes && s.flags.outputFormat() == output.Text {
		sinks = append(sinks, &caption{session: s})
	}
	sinks = append(append(sinks, sink), s.limit()...)
	limited := ctx
	if s.flags.duration > 0 && s.source.Streaming() {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, time.Duration(s.flags.duration))
		defer cancel()
	}
	if s.flags.iface != "" {
		say("capturing on %s; Ctrl-C stops", s.flags.iface)
	}
	s.bar.begin(s.source.Streaming())
	s.report, err = analysis.Run(limited, s.source, s.options, append(sinks, flusher{session: s}))
	s.bar.erase()
	err = errors.Join(err, finishSaving(err == nil))
	if !errors.Is(err, syscall.EPIPE) {
		s.account(ctx.Err() != nil, err == nil)
	}
	return firstOf(err)
}

// firstOf picks from joined errors, which repeat themselves once a write has failed.
func firstOf(err error) error {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		return firstOf(joined.Unwrap()[0])
	}
	return err
}

// limit arranges for -c.
func (s *session) limit() (sinks analysis.Sinks) {
	if s.flags.count == 0 {
		return nil
	}
	if s.counted == nil {
		s.counted = new(int64)
		sinks = append(sinks, s.filter.Gate(func(r *analysis.Record) {
			if r.IsFrame() {
				*s.counted++
			}
		}))
	}
	s.options.Enough = s.full
	return sinks
}

// full reports whether -c has been reached.
func (s *session) full() bool { return s.flags.count > 0 && *s.counted >= s.flags.count }

// saving arranges for -w.
func (s *session) saving() (sinks analysis.Sinks, finish func(succeeded bool) error, err error) {
	path, file := s.flags.write, os.Stdout
	switch {
	case path == "":
		return nil, func(bool) error { return nil }, nil
	case path == "-" && isTerminal(os.Stdout):
		return nil, nil, usageError("-w - would write packets to the terminal; pipe or redirect it")
	case path == "-":
		s.bar.discard = true
	case s.source.Reads(path):
		return nil, nil, usageError("-w %s would overwrite an input", path)
	default:
		if file, err = store.Create(path); err != nil {
			return nil, nil, err
		}
	}
	streaming := s.source.Streaming()
	saver := store.NewSaver(file, store.FormatFor(path), s.filter, s.flags.spoolSize(streaming), streaming, &s.options)
	return analysis.Sinks{saver}, func(succeeded bool) error {
		packets, lost := saver.Close()
		err := file.Close()
		if succeeded && err == nil {
			say("saved %s to %s", analysis.Count(packets, "packet"), path)
		}
		if lost > 0 {
			say("%s could not be saved, as the spool no longer held the packets; raise --spool", analysis.Count(lost, "matching record"))
		}
		if saver.Secrets {
			say(store.SecretsWarning)
		}
		return err
	}, nil
}

// account says on standard error what the result lacks.
func (s *session) account(interrupted, succeeded bool) {
	read := &s.report.Capture
	if s.flags.iface != "" {
		say("%s captured, %d dropped; %s", analysis.Count(read.Packets, "packet"), read.Dropped, analysis.Count(s.report.Frames, "frame"))
	} else if interrupted && !s.source.Streaming() {
		say("interrupted: the result covers only the first %s", analysis.Count(read.Packets, "packet"))
	}
	for _, line := range s.report.Account() {
		say("%s", line)
	}
	if instead := s.report.Instead(); instead != "" && succeeded {
		say("%s", instead)
	}
}

// explainEmpty says why a filter may have matched nothing.
func (s *session) explainEmpty(matched int64) {
	if matched > 0 || s.filter == nil || s.report.Records == 0 {
		return
	}
	if hints := s.filter.Hints(); len(hints) > 0 || isTerminal(os.Stderr) {
		say("the filter matched none of %s", analysis.Count(s.report.Records, "record"))
		for _, hint := range hints {
			say("%s", hint)
		}
	}
}

// flusher is the last sink. It flushes when the source may have to wait, and stops the run if output fails.
type flusher struct {
	analysis.Ignore
	*session
}

func (flusher) Record(*analysis.Record) {}

func (f flusher) Progress(report *analysis.Report) error {
	if report.Final || f.flags.lineBuffered || report.Idle && f.source.Streaming() {
		if f.flush != nil {
			f.flush()
		}
		return f.out.Flush()
	}
	f.bar.show(report)
	return f.bar.failure()
}

// caption names the zone and the date before the first time of day is printed.
type caption struct {
	analysis.Ignore
	session *session
	done    bool
}

func (c *caption) Record(r *analysis.Record) {
	if c.done || r.Hidden {
		return
	}
	if text := c.session.flags.timeFormat().Caption(r.Time); text != "" {
		c.session.bar.erase()
		say("%s", text)
	}
	c.done = true
}

// atEnd is a sink that prints a result when the source has ended, ahead of the account.
type atEnd func()

func (atEnd) Record(*analysis.Record)  {}
func (atEnd) Settled(*analysis.Record) {}
func (atEnd) Ended(*analysis.Conn)     {}

func (finish atEnd) Progress(report *analysis.Report) error {
	if report.Final {
		finish()
	}
	return nil
}
