package capture

import (
	"bytes"
	"context"
	"io"
	"slices"
	"time"

	"rmqsniff/internal/prose"
)

// Remote is a capture that runs on another host. Its bytes are pcap or pcapng.
type Remote interface {
	io.Reader
	// Name is the host's.
	Name() string
	// ClockLead is roughly how far the host's clock is ahead of ours.
	ClockLead() time.Duration
	// Dropped counts the dropped packets that the bytes do not tell of.
	Dropped() int64
	// Stop asks the host for its last packets. It does not wait, and the bytes end soon after.
	Stop()
	// Close ends the capture and waits for that. If it had ended unasked, the error names the host and says why.
	// It may be called again, and on any goroutine.
	Close() error
}

// ErrEndedThere is in the error of a Remote that somebody ended in good order on its own host.
var ErrEndedThere = prose.Errorf("the capture was ended there")

// arrival is a batch of a Remote's packets, with bytes of their own.
type arrival struct {
	segments []Segment
	names    []Name
	stats    Stats
	at       time.Time
}

// remoteLane is one host of a joiner.
type remoteLane struct {
	*lane
	remote Remote
	origin uint16 // its index in Stats.Hosts

	// The goroutine that receives sets failure, and then closes arrivals.
	arrivals chan arrival
	failure  error

	// queue has what has arrived and waits for its turn. Its times are still the host's own.
	queue []arrival
	bytes int
	stats Stats
	// heard is when packets last arrived, and isFresh whether they had only just been captured.
	heard   time.Time
	isFresh bool
	closed  bool // nothing more will arrive
	begun   bool // a packet has been passed on
	// vanished is set from when it ended unasked until its connections have been given up.
	vanished bool

	// target is the shift that the shared packets ask for, and reference the lane on whose clock that puts it.
	target    time.Duration
	reference *lane
}

func newRemoteLane(remote Remote, origin int) *remoteLane {
	const arrivalsAhead = 4
	return &remoteLane{
		lane: &lane{
			reader: &reader{input: Input{Name: remote.Name()}},
			survey: newRollingSurvey(),
		},
		remote:   remote,
		origin:   uint16(origin),
		arrivals: make(chan arrival, arrivalsAhead),
		heard:    time.Now(),
	}
}

// receive reads the host's bytes to their end, and signals news after each batch. It runs on a goroutine of its own.
func (l *remoteLane) receive(ctx context.Context, news chan<- struct{}) {
	defer signal(news)
	defer close(l.arrivals)
	source, err := Open(Input{Name: l.remote.Name(), Reader: l.remote, isPipe: true})
	if err == nil {
		err = source.Run(ctx, func(b *Batch) error {
			select {
			case l.arrivals <- newArrival(b):
				signal(news)
			case <-ctx.Done():
			}
			return nil
		})
	}
	l.failure = l.remote.Close()
	if l.failure == nil && !isUnfinished(err) { // a host that captured nothing may not even send a header
		l.failure = err
	}
}

func signal(news chan<- struct{}) {
	select {
	case news <- struct{}{}:
	default:
	}
}

func newArrival(b *Batch) arrival {
	a := arrival{segments: slices.Clone(b.Segments), names: b.Names, stats: b.Stats, at: time.Now()}
	for i := range a.segments {
		s := &a.segments[i]
		s.moveTo(bytes.Clone(s.Data))
	}
	return a
}

// enqueue takes an arrival that has packets.
func (l *remoteLane) enqueue(a arrival) {
	l.queue = append(l.queue, a)
	for i := range a.segments {
		l.bytes += queuedSize(&a.segments[i])
	}
	l.heard = a.at
	newest := a.segments[len(a.segments)-1].Time
	l.isFresh = a.at.Add(l.remote.ClockLead()).Sub(newest.Std()).Abs() <= pipeFresh
}

func queuedSize(s *Segment) int {
	const segmentSize = 256
	return segmentSize + len(s.Data)
}

// nextTime returns the corrected time of the oldest packet in the queue.
func (l *remoteLane) nextTime() Time { return l.queue[0].segments[0].Time.Add(l.shift) }

// dequeue returns the oldest packet, with its time corrected, and when it arrived.
func (l *remoteLane) dequeue() (Segment, time.Time) {
	oldest := &l.queue[0]
	s := oldest.segments[0]
	arrived := oldest.at
	oldest.segments = oldest.segments[1:]
	if len(oldest.segments) == 0 {
		*oldest = arrival{}
		l.queue = l.queue[1:]
	}
	l.bytes -= queuedSize(&s)

	l.slew(s.Time)
	s.Origin = l.origin
	if l.shift != 0 {
		s.Time = s.Time.Add(l.shift)
		s.Moved = true
		s.Repair = 0
	}
	l.at = s.Time
	return s, arrived
}
