package main

import (
	"slices"
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/files"
	"rmqsniff/internal/filter"
	"rmqsniff/internal/pipeline"
	"rmqsniff/internal/run"
)

// session is a run, with the flags and the arguments from which it was made.
type session struct {
	*run.Run
	flags *flags
	args  []string // those that name the source
}

// start checks the filter and then opens the source.
func (f *flags) start(args []string) (*session, error) {
	time.Local = f.timeFormat().Zone() // for the dates inside a frame too
	compiled, err := f.compile(f.filter)
	if err != nil {
		return nil, err
	}
	source, _, err := f.open(args)
	if err != nil {
		return nil, err
	}
	f.warnUnusedFlags()
	options := run.Options{
		Source:       source,
		Pipeline:     f.runOptions(),
		Filter:       compiled,
		Interface:    f.liveName(source),
		Count:        f.count,
		LineBuffered: f.lineBuffered,
		Format:       f.outputFormat(),
		Time:         f.timeFormat(),
		SpoolSize:    f.spoolSize(source.Streaming()),
	}
	if f.write != "" {
		options.CreatePackets = func() (*files.File, error) { return f.createPackets(source) }
	}
	if f.annotate {
		options.Annotator = f.newAnnotator(&options)
	}
	return &session{Run: run.New(options), flags: f, args: args}, nil
}

// canReopen reports whether the source can be read a second time.
func (s *session) canReopen() bool {
	return !s.Source.Streaming() && !slices.Contains(s.flags.files(s.args), "-") && s.flags.bytes == ""
}

// reopen opens the source for a second reading. Its options have none of the hooks of -w and -c.
func (s *session) reopen() (*capture.Source, pipeline.Options, error) {
	source, _, err := s.flags.open(s.args)
	return source, s.flags.runOptions(), err
}

// compile returns a filter of this run. Its notes on bodies are said at the end.
func (f *flags) compile(text string) (*filter.Filter, error) {
	compiled, err := filter.Compile(text, f.timeFormat().Zone())
	if err != nil {
		return nil, usageError("%w", err)
	}
	f.bodies.filters = append(f.bodies.filters, compiled)
	return compiled, nil
}
