package store

import (
	"cmp"
	"io"
	"maps"
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/filter"
	"rmqsniff/internal/filter/field"
	"rmqsniff/internal/pipeline"
	"rmqsniff/internal/record"
	"rmqsniff/reassembly"
)

// liveDelay is how far a live excerpt is written behind the capture, because a
// response that matches may still bring in a request so old.
const liveDelay = 3 * time.Minute

// Excerpt says what SaveMatching saves.
type Excerpt struct {
	Filter    *filter.Filter
	SpoolSize int64
	// Live has the file grow while the run goes on. Otherwise it is written as late as the spool allows.
	Live bool
	// Annotator, if set, gives the packets comments. It must be a sink of the run, ahead of the Saver.
	Annotator Annotator
}

// SaveMatching returns a Saver of the exchanges of which either half matches a filter.
// It sets the hook in options that it needs.
func SaveMatching(w io.Writer, format capture.Format, excerpt Excerpt, options *pipeline.Options) Saver {
	s := newExcerptSaver(w, format, excerpt, options)
	options.Placed = s.placed
	return s
}

func newExcerptSaver(w io.Writer, format capture.Format, excerpt Excerpt, options *pipeline.Options) *excerptSaver {
	s := &excerptSaver{
		Excerpt: excerpt,
		delay:   liveDelay,
		output:  output{writer: capture.NewWriter(w, format)},
		spool:   newSpool(excerpt.SpoolSize),
		whole:   newWholeness(),
		failing: outages{},
		awaited: map[int64]capture.Time{},
	}
	s.selection = s.spool.newSelection(NewNames(options))
	s.selection.comments = newComments(excerpt.Annotator, s.spool)
	return s
}

type excerptSaver struct {
	record.Ignore
	Excerpt
	output
	delay     time.Duration // by which a live file is behind
	spool     *spool
	selection *Selection
	subject   field.Subject
	whole     wholeness
	// awaited holds the numbers of the chosen requests that have no response yet, and when that is due.
	awaited map[int64]capture.Time
	failing outages
	tidied  capture.Time
}

// placed spools a packet. Of a connection without frames, the data is needed only if it has been chosen.
func (s *excerptSaver) placed(segment *capture.Segment, place reassembly.Place) {
	if place.Opaque {
		chosen := s.selection.conns[place.Conn]
		place.Opaque = chosen == nil || segment.Time > chosen.wholeUntil
	}
	s.spool.keepPacket(segment, place)
}

func (s *excerptSaver) matches(r *record.Record) bool {
	s.subject.Record = r
	matches, known := s.Filter.MatchNow(&s.subject)
	return matches && known
}

// matchesLate tests a request again, if the filter reads what became known only with its outcome.
func (s *excerptSaver) matchesLate(request *record.Record) bool {
	return s.Filter.Needs(field.Late) && s.matches(request)
}

func (s *excerptSaver) chooseRequest(request *record.Record) {
	s.selection.Add(request)
	s.awaited[request.Number] = request.Time.Add(request.Hold)
}

func (s *excerptSaver) Record(r *record.Record) {
	s.selection.names.Note(r.Conn)
	s.selection.comments.describe(r)
	if r.Request != nil {
		s.answered(r)
		return
	}
	matches := s.matches(r)
	if r.IsRequest() {
		s.whole.note(r, matches)
	}
	switch {
	case !matches:
	case r.Type == record.Request:
		s.chooseRequest(r)
	case r.Type.IsFailedConnect():
		s.selection.Add(r)
		s.failing.addFailure(r)
	case s.asksForReplication(r):
		s.selection.addReplication(r)
	default:
		s.selection.Add(r)
	}
}

// asksForReplication reports whether a record that matches is a replication link, and matches because it is one.
// Such a link carries the messages of every topic, so a filter that only happens to match must not save it.
func (s *excerptSaver) asksForReplication(r *record.Record) bool {
	if r.Type != record.Foreign || r.Detail != reassembly.Replication.String() {
		return false
	}
	unnamed := record.Record{Facts: r.Facts}
	unnamed.Detail = ""
	return !s.matches(&unnamed)
}

func (s *excerptSaver) answered(response *record.Record) {
	request := response.Request
	_, isChosen := s.awaited[request.Number]
	switch {
	case isChosen:
		delete(s.awaited, request.Number)
		s.selection.Add(response)
	case s.matches(response) || s.matchesLate(request):
		s.selection.Add(request)
		s.selection.Add(response)
	}
}

func (s *excerptSaver) Settled(request *record.Record) {
	_, isChosen := s.awaited[request.Number]
	if isChosen {
		s.selection.addOutcome(request)
	} else if s.matchesLate(request) {
		s.chooseRequest(request)
	}
}

func (s *excerptSaver) Ended(conn *record.Conn) { s.failing.keepEnd(conn, s.selection) }

func (s *excerptSaver) Progress(report *record.Report) error {
	if s.err == nil {
		s.err = s.write(report)
	}
	if report.Final && s.selection.Lost == 0 {
		s.writer.Whole = s.whole.result(report)
	}
	s.tidy(report.Now)
	return s.progress(report)
}

// write writes everything at the end. Before that, it writes only what is old or will soon leave the spool.
func (s *excerptSaver) write(report *record.Report) error {
	s.selection.comments.collectFindings()
	if report.Final {
		return cmp.Or(s.selection.writeOld(s.writer, 0, endOfTime), s.selection.comments.finish(s.writer))
	}
	keptFrom := s.spool.end - s.spool.ring.bounds().size/2
	var keptSince capture.Time
	if s.Live {
		keptSince = report.Now.Add(-s.delay)
	}
	return s.selection.writeOld(s.writer, keptFrom, keptSince)
}

// tidy frees, now and then, what will not be needed again.
func (s *excerptSaver) tidy(now capture.Time) {
	if now.Sub(s.tidied) < time.Minute {
		return
	}
	s.tidied = now
	s.selection.forgetWritten()
	maps.DeleteFunc(s.awaited, func(_ int64, due capture.Time) bool { return now.Sub(due) > liveDelay })
}

func (s *excerptSaver) Close() (Saved, error) {
	s.spool.ring.close()
	return s.selection.Saved, s.err
}
