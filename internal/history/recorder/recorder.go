// Package recorder is a flight recorder. It keeps the latest packets in memory, and when the
// doctor finds something or a filter matches, it saves those before and after into a folder.
//
// The pipeline's goroutine fills the ring and decides what to save. It lends the packets to
// a second goroutine, which alone touches the disk. Live, it never waits for that one.
package recorder

import (
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/bounded"
	"rmqsniff/internal/filter/field"
	"rmqsniff/internal/history/store"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/model"
	"rmqsniff/internal/privilege"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
)

const (
	// ringShare is the part of the memory budget that holds packets.
	ringShare bounded.Percent = 25
	// maxLent is how many pieces may wait for the writer. Each can keep one dropped chunk in memory.
	maxLent = 16
	// maxWaitingClips bounds those that wait for a writer that is stuck. Further triggers join the last.
	maxWaitingClips = 16
)

// Config says what a Recorder saves, and where.
type Config struct {
	Folder string
	// MaxFolder is the most that the recorder's own files in it may take together, in bytes.
	MaxFolder int64
	// Doctor, if it is set, reads Model, which the Recorder feeds. Its warnings and errors are triggers.
	Doctor        *doctor.Doctor
	Model         *model.Model
	Matches       []Match
	Before, After time.Duration
	Memory        *bounded.Pool
	// Names, if it is set, collects the names that the files keep.
	Names *store.Names
	// Live says that the source cannot wait. Packets are then given up if the disk is too slow.
	Live bool
	// Program, if it is set, is run with the path of each saved file.
	Program string
	// ProgramUser, if it is set, is who runs it. Otherwise that is the user of this process.
	ProgramUser *privilege.User
	// IsInput reports whether a file is being read. Such a file is never removed.
	IsInput func(path string) bool
	// Say tells the user something. It is called on goroutines other than the pipeline's.
	Say func(format prose.Format, args ...any)
}

// Recorder is a record.Sink. Call Attach with the options of its run.
type Recorder struct {
	config   Config
	ring     *ring
	share    *bounded.Share // the ring's, which is taken at the start
	sieve    *sieve
	findings *findingWatch // nil without a doctor
	filters  []*filterWatch
	now      capture.Time
	reported capture.Time // the time of the latest Progress
	// stray is a copy of the latest packet without data. hasStray is set until it is in the ring.
	stray    capture.Segment
	hasStray bool
	// statefulSince is when the oldest gRPC or TLS connection began, and statefulUntil when any last had a frame.
	statefulSince, statefulUntil capture.Time
	// clips are those not yet wholly sent to the writer, oldest first. Only the last can be open.
	clips     []*clip
	pieces    chan piece
	done      chan Totals
	catalogue *catalogue
}

// Totals is what a Recorder did.
type Totals struct{ Saved, Failed int }

// New creates the folder, and checks that it can be written. Close the Recorder when done.
func New(config Config) (*Recorder, error) {
	w, err := newWriter(config)
	if err != nil {
		return nil, err
	}
	r := newRecorder(config)
	r.catalogue = w.catalogue
	go func() { r.done <- w.run(r.pieces) }()
	return r, nil
}

func newRecorder(config Config) *Recorder {
	share := config.Memory.Share(ringShare)
	share.Add(share.Limit())
	r := &Recorder{
		config: config,
		ring:   newRing(share.Held()),
		share:  share,
		sieve:  newSieve(),
		pieces: make(chan piece, maxLent),
		done:   make(chan Totals),
	}
	if config.Doctor != nil {
		r.findings = newFindingWatch(config.Doctor)
	}
	for _, match := range config.Matches {
		r.filters = append(r.filters, newFilterWatch(match, config.Before+config.After))
	}
	return r
}

// RingSize returns how many bytes of packets are kept.
func (r *Recorder) RingSize() int64 { return r.ring.size() }

// Close saves the window that is still open, as far as it has come, and waits for the files and the program.
func (r *Recorder) Close() Totals {
	for _, c := range r.clips {
		c.closed = true
	}
	r.send(true)
	close(r.pieces)
	return <-r.done
}

// Record implements record.Sink.
func (r *Recorder) Record(rec *record.Record) {
	if r.sieve.concerns(rec.Conn) {
		r.admit(rec.Conn)
	}
	if rec.Stateful {
		r.noteStateful(rec)
	}
	for _, watch := range r.filters {
		r.test(watch, rec)
	}
	if rec.Request != nil {
		r.testOutcome(rec.Request)
	}
	if r.findings != nil {
		r.config.Model.Record(rec)
		r.findings.record(rec)
		r.askDoctor(false)
	}
}

func (r *Recorder) admit(conn *record.Conn) {
	r.sieve.admit(conn)
	r.config.Names.Note(conn)
}

func (r *Recorder) noteStateful(rec *record.Record) {
	if rec.Time.Sub(r.statefulUntil) > lasting {
		r.statefulSince = rec.Conn.First
	}
	r.statefulSince = min(r.statefulSince, rec.Conn.First)
	r.statefulUntil = rec.Time
}

// Settled implements record.Sink.
func (r *Recorder) Settled(request *record.Record) {
	r.testOutcome(request)
	if r.findings != nil {
		r.config.Model.Settled(request)
	}
}

// Replicated implements record.ReplicaSink.
func (r *Recorder) Replicated(replica *record.Replica) {
	r.sieve.admit(replica.Conn)
	if r.findings != nil {
		r.config.Model.Replicated(replica)
	}
}

// Ended implements record.Sink.
func (r *Recorder) Ended(conn *record.Conn) {
	r.sieve.ended(conn, r.ring)
	if r.findings != nil {
		r.config.Model.Ended(conn)
	}
}

// Progress implements record.Sink.
func (r *Recorder) Progress(report *record.Report) (err error) {
	r.keepStray()
	// When a pipe that replays a file pauses, its time stands still, and the doctor would not be asked again.
	hasPaused := report.Idle && report.Now == r.reported
	r.reported = report.Now
	r.now = report.Now
	if r.findings != nil {
		err = r.config.Model.Progress(report)
		r.askDoctor(report.Final || hasPaused && r.findings.asked != r.now)
	}
	r.closeIfOver()
	r.send(!r.config.Live)
	return err
}

func (r *Recorder) test(watch *filterWatch, rec *record.Record) {
	t, triggered := watch.test(rec, r.now)
	if triggered {
		carriedNothing := rec.Conn.FromClient.Bytes+rec.Conn.FromServer.Bytes == 0
		if carriedNothing { // the user may ask for a refused connection to any address
			r.admit(rec.Conn)
		}
		r.trigger(t)
	}
}

// testOutcome tests a request again for the filters that ask what became of it.
func (r *Recorder) testOutcome(request *record.Record) {
	for _, watch := range r.filters {
		if watch.Filter.Needs(field.Late) {
			r.test(watch, request)
		}
	}
}

func (r *Recorder) askDoctor(atOnce bool) {
	for _, t := range r.findings.newTriggers(r.now, atOnce) {
		r.trigger(t)
	}
}

// trigger adds a window to the open clip if the two overlap, and otherwise opens a new clip.
func (r *Recorder) trigger(t trigger) {
	from := t.first.Add(-r.config.Before)
	to := t.noticed.Add(r.config.After)
	r.closeIfOver()
	last := r.lastClip()
	overlaps := last != nil && !last.closed && from <= last.to
	if overlaps || len(r.clips) == maxWaitingClips {
		last.join(t, from, to)
		return
	}
	if last != nil {
		last.closed = true
	}
	r.clips = append(r.clips, &clip{from: from, to: to, triggers: []trigger{t}})
	r.send(!r.config.Live)
}

func (r *Recorder) lastClip() *clip {
	if len(r.clips) == 0 {
		return nil
	}
	return r.clips[len(r.clips)-1]
}

// closeIfOver closes the open clip once its time has passed. Live, somebody may be waiting for the file.
// Otherwise it stays open for as long as the window of a later trigger could reach back into it.
func (r *Recorder) closeIfOver() {
	last := r.lastClip()
	if last == nil {
		return
	}
	end := last.to
	if !r.config.Live {
		end = end.Add(r.config.Before)
	}
	longest := last.triggers[0].noticed.Add(lasting + r.config.After)
	goesOnTooLong := r.now > longest && r.now <= last.to
	if r.now > end || goesOnTooLong {
		last.closed = true
	}
}

// send gives the writer what is ready for it. Unless it may wait, it stops when the writer has enough to do.
func (r *Recorder) send(mayWait bool) {
	for len(r.clips) > 0 && (mayWait || len(r.pieces) < cap(r.pieces)) {
		next, ready := r.nextPiece(r.clips[0])
		if !ready {
			return
		}
		r.pieces <- next
		if next.isLast {
			r.clips = r.clips[1:]
		}
	}
}

func (r *Recorder) nextPiece(c *clip) (next piece, ready bool) {
	next.opening = r.beginPhase(c)
	if c.phase == waiting {
		return piece{}, false
	}
	if c.next < r.ring.oldest() {
		c.next = r.ring.oldest()
		c.hasHole = true
	}
	lent := r.ring.lend(c.next, c.to)
	c.next += int64(len(lent))
	isExhausted := len(lent) == 0
	if isExhausted && r.dropsSoon(c.next) { // the time after it is leaving the ring, so nothing can join it
		c.closed = true
	}
	next.isLast = isExhausted && c.closed && c.phase == saving
	if isExhausted && !next.isLast && next.opening == nil {
		return piece{}, false
	}
	next.packets = r.sieve.sift(lent)
	next.triggers = c.triggers[c.noted:]
	c.noted = len(c.triggers)
	next.isCurrent = len(r.ring.lend(c.next, c.to)) == 0
	next.hasHole = c.hasHole
	return next, true
}

// beginPhase moves a clip on to its draft or its file, if the time has come, and then returns how that opens.
func (r *Recorder) beginPhase(c *clip) *opening {
	if c.phase == saving {
		return nil
	}
	start := c.startIn(r.ring, r.config.MaxFolder)
	switch {
	case c.closed || r.dropsSoon(start):
		c.phase = saving
	case r.config.Live && c.phase == waiting:
		c.phase = drafting
	default:
		return nil
	}
	c.next = start
	c.noted = 0
	c.hasHole = false
	return r.opening(c)
}

// dropsSoon reports whether a position is in the oldest quarter of a ring that is nearly full.
func (r *Recorder) dropsSoon(position int64) bool {
	const leastSpare = 2 // chunks
	return r.ring.spare(position) <= max(r.ring.maxChunks/4, leastSpare)
}

func (r *Recorder) opening(c *clip) *opening {
	ringIsShort := r.ring.oldest() > 0 && c.next == r.ring.oldest()
	lacksStarts := r.statefulUntil >= c.from && (r.statefulSince < c.from || ringIsShort)
	return &opening{names: r.config.Names.All(), ringIsShort: ringIsShort, lacksStarts: lacksStarts}
}
