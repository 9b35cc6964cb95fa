package capture

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime/debug"
	"time"
)

// Source is an open capture. Call Run once.
type Source struct {
	feed  feed
	files []fs.FileInfo
	live  bool // an interface
	piped bool
	stats Stats // belongs to the reading goroutine, like all below

	batch      *Batch
	full, free chan *Batch
	stop       <-chan struct{}
	abandoned  chan struct{}
}

// feed produces a source's packets.
type feed interface {
	// next adds at most one segment to the source's batch. It returns io.EOF at the end.
	next() error
	close()
}

// Batch is some consecutive packets. It is reused when the function that received it returns.
type Batch struct {
	Segments []Segment
	// Now, unless it is 0, is a time that a silent link has reached.
	Now Time
	// Idle says that the source may now have to wait, so that output should be flushed.
	Idle  bool
	Stats Stats

	arena   []byte
	touched byte // keeps the compiler from dropping warm's loads
}

// A batch is small enough to still be in the processor's cache when it is analysed.
const (
	batchBytes    = 256 << 10
	batchSegments = 1024
	batches       = 8
)

// Streaming reports whether packets arrive as they happen, or may: from an interface or a pipe.
func (s *Source) Streaming() bool { return s.live || s.piped }

// Reads reports whether path names one of the source's inputs.
func (s *Source) Reads(path string) bool {
	target, err := os.Stat(path)
	for _, input := range s.files {
		if err == nil && os.SameFile(input, target) {
			return true
		}
	}
	return false
}

// Close releases a source that will not be Run.
func (s *Source) Close() { s.feed.close() }

// Run reads on a goroutine of its own and hands each batch to handle on the
// caller's. It returns when the source ends, ctx is done or handle fails, and
// closes the source. Damage to a file is no error: it is in Stats.Warnings.
func (s *Source) Run(ctx context.Context, handle func(*Batch) error) error {
	s.full, s.free, s.abandoned = make(chan *Batch, batches), make(chan *Batch, batches), make(chan struct{})
	defer close(s.abandoned)
	for range batches {
		s.free <- &Batch{}
	}
	s.batch, s.stop = <-s.free, ctx.Done()
	var readErr error
	go func() {
		defer close(s.full)
		readErr = s.read()
	}()

	// A read from a pipe cannot be interrupted, so there we neither wait for the
	// reader to notice a stop, nor rely on it to mark the passing of time.
	var stop <-chan struct{}
	var ticks <-chan time.Time
	var clock pipeClock
	if s.piped {
		ticker := time.NewTicker(pipeTick)
		defer ticker.Stop()
		stop, ticks = ctx.Done(), ticker.C
	}
	for {
		select {
		case b, open := <-s.full:
			if !open {
				return readErr
			}
			if s.piped {
				clock.saw(b)
			}
			b.warm()
			if err := handle(b); err != nil {
				return err
			}
			s.free <- b
		case <-ticks:
			if b := clock.tick(); b != nil && len(s.full) == 0 {
				if err := handle(b); err != nil {
					return err
				}
			}
		case <-stop:
			for n := len(s.full); n > 0; n-- {
				if err := handle(<-s.full); err != nil {
					return err
				}
			}
			return nil
		}
	}
}

func (s *Source) read() (err error) {
	defer func() {
		// The caller may have a terminal to restore, so it must hear of this first.
		if failure := recover(); failure != nil {
			err = fmt.Errorf("internal error while reading packets: %v\n%s", failure, debug.Stack())
		}
	}()
	defer s.feed.close()
	for err == nil {
		if len(s.batch.arena) >= batchBytes || len(s.batch.Segments) >= batchSegments {
			s.flush(false)
		}
		if !s.live && len(s.batch.Segments) == 0 && s.stopped() {
			break
		}
		err = s.feed.next()
	}
	s.flush(true)
	if err == io.EOF {
		return nil
	}
	return err
}

func (s *Source) stopped() bool {
	select {
	case <-s.stop:
		return true
	case <-s.abandoned:
		return true
	default:
		return false
	}
}

// flush hands over the batch and begins another.
func (s *Source) flush(idle bool) {
	s.batch.Idle, s.batch.Stats = idle, s.stats
	select {
	case next := <-s.free:
		s.full <- s.batch // there is room for every batch
		s.batch = next
	case <-s.abandoned:
	}
	*s.batch = Batch{Segments: s.batch.Segments[:0], arena: s.batch.arena[:0]}
}

// warm pulls the segments, and the start of each payload, into this core's cache. These
// loads do not wait for one another, whereas decoding would stall on each line in turn.
func (b *Batch) warm() {
	const line, head = 64, 512
	var sum byte
	for i := range b.Segments {
		s := &b.Segments[i]
		sum += byte(s.Time) + byte(s.Src.Port()) + byte(s.Flags)
		for at := 0; at < min(len(s.Payload), head); at += line {
			sum += s.Payload[at]
		}
	}
	b.touched = sum
}

// keep copies bytes into the batch.
func (b *Batch) keep(data []byte) []byte {
	if b.arena == nil {
		b.arena = make([]byte, 0, batchBytes+64<<10)
	}
	b.arena = append(b.arena, data...)
	return b.arena[len(b.arena)-len(data) : len(b.arena) : len(b.arena)]
}

// add copies a packet into the batch and decodes it there.
func (s *Source) add(p *Packet, d *decoder) {
	b := s.batch
	b.Segments = append(b.Segments, Segment{Packet: *p})
	segment := &b.Segments[len(b.Segments)-1]
	segment.Data = b.keep(p.Data)
	d.decode(segment, &s.stats)
}

const (
	pipeTick = 250 * time.Millisecond
	// pipeLag is how long a packet may take from the remote tcpdump to us.
	pipeLag = 2 * time.Second
	// A pipe whose packets are older than this is replaying a file, and its pauses mean nothing.
	pipeFresh = 10 * time.Second
)

// pipeClock lets capture time pass on a pipe that carries live traffic and has gone silent.
type pipeClock struct {
	latest  Time
	arrived time.Time
	stats   Stats
}

func (c *pipeClock) saw(b *Batch) {
	if c.stats = b.Stats; len(b.Segments) > 0 {
		c.latest, c.arrived = b.Segments[len(b.Segments)-1].Time, time.Now()
	}
}

func (c *pipeClock) tick() *Batch {
	silence := time.Since(c.arrived)
	if c.latest == 0 || silence < pipeLag || c.arrived.Sub(c.latest.Std()).Abs() > pipeFresh {
		return nil
	}
	return &Batch{Now: c.latest.Add(silence - pipeLag), Idle: true, Stats: c.stats}
}
