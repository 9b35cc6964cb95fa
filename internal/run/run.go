// Package run is what every command does besides its own work: it feeds the source to a sink, stops at a signal or a limit,
// saves packets, shows progress, and says what the capture lacks.
package run

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"syscall"

	"rmqsniff/capture"
	"rmqsniff/internal/files"
	"rmqsniff/internal/filter"
	"rmqsniff/internal/history/store"
	"rmqsniff/internal/pipeline"
	"rmqsniff/internal/present/outqueue"
	"rmqsniff/internal/present/table"
	"rmqsniff/internal/record"
	"rmqsniff/internal/timefmt"
)

// Options say what a run reads, and what the flags that all commands share ask of it.
type Options struct {
	Source   *capture.Source
	Pipeline pipeline.Options
	// Filter is nil without -Y.
	Filter *filter.Filter
	// Interface is the one that is captured, or names the other hosts that capture. Otherwise it is "".
	Interface string
	// Count is -c, or 0.
	Count        int64
	LineBuffered bool
	Format       table.Format
	Time         timefmt.Format

	// CreatePackets, if set, begins the file of -w. SpoolSize bounds the temporary file behind it.
	CreatePackets func() (*files.File, error)
	SpoolSize     int64
	// Annotator, if set, gives the file comments.
	Annotator store.Annotator
}

// Run is one command's run over its source.
type Run struct {
	Options

	// Out is standard output. Feed flushes it; flush it again after any later write.
	Out    *bufio.Writer
	Colour bool
	// Flush, if set, passes on what the command holds back, before Out is flushed.
	Flush func()
	// ShowsTimes asks for the zone to be named once, if the format is text.
	ShowsTimes bool
	// Counted, if the command sets it, is what -c limits. Otherwise that is matching frames.
	Counted *int64

	// Report is that of the finished run.
	Report record.Report
	// Interrupted is set if a signal stopped the run partway through a file.
	Interrupted bool

	hostAlarm hostAlarm
	bar       progressBar
	// queue stands between Out and the bar while a live source is read.
	queue *outqueue.Writer
}

// New returns a Run that has read nothing yet.
func New(options Options) *Run {
	const outputBuffer = 256 << 10
	s := &Run{Options: options, Colour: WantsColour()}
	s.Out = bufio.NewWriterSize(&s.bar, outputBuffer)
	return s
}

// HasFailed reports whether an error is a failure. That the reader of our output has gone away is none.
func HasFailed(err error) bool { return err != nil && !errors.Is(err, syscall.EPIPE) }

// Feed hands the source to the sink, saves what -w asks for, and warns of what the capture
// lacks. The sink gets every record, whatever the filter, and all that was read even if there is an error.
func (s *Run) Feed(sink record.Sink) error {
	ctx, stop := UntilStopped()
	defer stop()
	return s.FeedUntil(ctx, sink)
}

// FeedUntil is Feed for a caller that handles signals itself.
func (s *Run) FeedUntil(ctx context.Context, sink record.Sink) error {
	sinks, finishSaving, err := s.startSaving()
	if err != nil {
		s.Source.Close()
		return err
	}
	sinks = append(sinks, s.withCommonSinks(sink)...)
	if s.Interface != "" {
		Say("capturing on %s; Ctrl-C stops", s.Interface)
	}

	limited, cancel := s.withDuration(ctx)
	defer cancel()
	s.bar.begin(s.Source.Streaming())
	s.startQueue()
	s.Report, err = pipeline.Run(limited, s.Source, s.Pipeline, sinks)
	s.Interrupted = ctx.Err() != nil && !s.Source.Streaming()

	outputFailed := !s.Report.Final
	if outputFailed { // the other outputs are still to be finished
		s.Report.Final = true
		err = errors.Join(err, sinks.Progress(&s.Report))
	}
	s.bar.erase()
	err = cmp.Or(finishSaving(outputFailed, err), err, s.finishQueue())
	if !errors.Is(err, syscall.EPIPE) {
		s.sayWarnings(err == nil)
	}
	return firstOf(err)
}

// startQueue lets a live capture go on while its terminal or pipe takes no output.
func (s *Run) startQueue() {
	if !s.Source.Streaming() {
		return
	}
	whenFull := outqueue.Wait
	if s.CreatePackets != nil { // the packets matter more than the lines
		whenFull = outqueue.SkipLines
	}
	_ = s.Out.Flush() // a failure shows again at the next write
	s.queue = outqueue.New(&s.bar, whenFull)
	s.Out.Reset(s.queue)
}

// finishQueue waits until all that was queued is written.
func (s *Run) finishQueue() error {
	if s.queue == nil {
		return nil
	}
	flushErr := s.Out.Flush()
	skipped, err := s.queue.Close()
	s.queue = nil
	s.Out.Reset(&s.bar)
	if skipped > 0 {
		Say("%n {line|lines} not printed, as the output did not keep up; the saved file has their packets", skipped)
	}
	return cmp.Or(flushErr, err)
}

// withCommonSinks returns a command's sink with those that every command has. They stand in the order in which they write.
func (s *Run) withCommonSinks(sink record.Sink) record.Sinks {
	var sinks record.Sinks
	if s.ShowsTimes && s.Format == table.Text {
		sinks = append(sinks, &caption{run: s})
	}
	sinks = append(sinks, sink)
	sinks = append(sinks, s.applyCount()...)
	if s.Interface != "" {
		sinks = append(sinks, &dropAlarm{}, &s.hostAlarm)
	}
	return append(sinks, flusher{Run: s})
}

// withDuration applies --duration to a live source, which may be silent. In a file the pipeline applies it.
func (s *Run) withDuration(ctx context.Context) (context.Context, context.CancelFunc) {
	if s.Pipeline.Duration > 0 && s.Source.Streaming() {
		return context.WithTimeout(ctx, s.Pipeline.Duration)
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
func (s *Run) applyCount() record.Sinks {
	if s.Count == 0 {
		return nil
	}
	s.Pipeline.Enough = s.IsFull
	if s.Counted != nil {
		return nil
	}
	s.Counted = new(int64)
	countFrame := func(r *record.Record) {
		if r.IsFrame() {
			*s.Counted++
		}
	}
	return record.Sinks{s.Filter.Gate(countFrame)}
}

// IsFull reports whether -c has been reached.
func (s *Run) IsFull() bool { return s.Count > 0 && *s.Counted >= s.Count }
