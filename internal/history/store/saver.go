package store

import (
	"io"

	"rmqsniff/capture"
	"rmqsniff/internal/pipeline"
	"rmqsniff/internal/record"
)

// Saver is a record.Sink that writes a run's packets.
type Saver interface {
	record.Sink
	// Close frees what the Saver holds. It says what was saved, and returns the error if the saving itself failed.
	Close() (Saved, error)
}

// Saved says what was written.
type Saved struct {
	// Packets counts those written.
	Packets int64
	// Lost counts the records whose packets had left the spool.
	Lost int64
	// Secrets says that a chosen frame holds credentials.
	Secrets bool
	// WholeConnections counts those that were kept from their start, because in TLS and
	// HTTP/2 a frame depends on those before it.
	WholeConnections int64
	// ReplicationLinks counts those that were kept. They carry the messages of every topic.
	ReplicationLinks int64
}

// output is a capture file that remembers its first error.
type output struct {
	writer *capture.Writer
	err    error
}

// progress finishes the file at the end of the run, and flushes it when the source may have to wait.
func (o *output) progress(report *record.Report) error {
	o.writer.Dropped = report.Capture.Dropped
	switch {
	case o.err != nil:
	case report.Final:
		o.err = o.writer.Finish()
	case report.Idle:
		o.err = o.writer.Flush()
	}
	return o.err
}

// SaveAll returns a Saver of every packet. It sets the hook in options that it needs.
func SaveAll(w io.Writer, format capture.Format, options *pipeline.Options) Saver {
	s := &allSaver{output: output{writer: capture.NewWriter(w, format)}, names: NewNames(options)}
	options.Captured = s.captured
	return s
}

type allSaver struct {
	record.Ignore
	output
	names *Names
	saved Saved
}

func (s *allSaver) captured(segment *capture.Segment) {
	if s.err == nil {
		s.saved.Packets++
		s.err = s.writer.Write(&segment.Packet)
	}
}

func (s *allSaver) Record(r *record.Record) {
	s.saved.Secrets = s.saved.Secrets || r.HasSecrets
	added := s.names.Note(r.Conn)
	if len(added) > 0 && s.err == nil {
		s.err = s.writer.WriteNames(added)
	}
}

func (s *allSaver) Progress(report *record.Report) error { return s.progress(report) }
func (s *allSaver) Close() (Saved, error)                { return s.saved, s.err }
