package capture

import (
	"context"
	"io"
	"io/fs"
	"os"
	"runtime/debug"
	"time"

	"rmqsniff/internal/prose"
)

// Source is an open capture, as Open, OpenLive and Join return it. Call Run once.
type Source struct {
	// Prepare, if it is set before Run, is given batches on the reading goroutine while that
	// is ahead, so that it can take work off Run's function. It must not change them.
	Prepare func(*Batch)

	feed  feed
	files []fs.FileInfo
	live  bool     // an interface, here or on other hosts
	hosts []string // those that capture, if Join made it
	piped bool
	used  bool // Run or Close has been called

	// The reading goroutine owns metadata and batch. It sends the batches that it has filled
	// to full, and gets them back through free.
	metadata
	batch      *Batch
	full, free chan *Batch
	stop       <-chan struct{}
	abandoned  chan struct{} // closed when Run has returned
}

// feed produces a source's packets.
type feed interface {
	// next adds at most one segment to the source's batch. It returns io.EOF at the end.
	next() error
	close()
}

// Slots is how many batches a source has, and so how far reading may be ahead of analysis.
const Slots = 6

// Streaming reports whether packets arrive as they happen, or may: from an interface or a pipe.
func (s *Source) Streaming() bool { return s.live || s.piped }

// IsRemote reports whether Join made the source.
func (s *Source) IsRemote() bool { return len(s.hosts) > 0 }

// Hosts names the other hosts that capture.
func (s *Source) Hosts() []string { return s.hosts }

// Reads reports whether path names one of the source's inputs.
func (s *Source) Reads(path string) bool {
	info, err := os.Stat(path)
	return err == nil && s.hasFile(info)
}

// Close releases a source that will not be Run.
func (s *Source) Close() {
	if s.feed != nil && !s.used {
		s.used = true
		s.feed.close()
	}
}

// Run reads on a goroutine of its own and hands each batch to handle on the
// caller's. It returns when the source ends, ctx is done or handle fails, and
// closes the source. Damage to a file is no error: it is in Stats.Warnings.
func (s *Source) Run(ctx context.Context, handle func(*Batch) error) error {
	if s.feed == nil || s.used {
		return prose.Errorf("the source is not open")
	}
	if ctx == nil || handle == nil {
		s.Close()
		return prose.Errorf("a source needs a context and a function to run")
	}
	s.used = true
	s.stop = ctx.Done()
	s.abandoned = make(chan struct{})
	s.full = make(chan *Batch, Slots)
	s.free = make(chan *Batch, Slots)
	for slot := range Slots {
		s.free <- &Batch{Slot: slot}
	}
	s.batch = <-s.free

	readErr := make(chan error, 1)
	closed := make(chan struct{})
	go func() {
		readErr <- s.read()
		close(s.full)
		close(closed)
	}()
	defer func() {
		close(s.abandoned)
		if s.IsRemote() { // nothing is to be left running on the other hosts
			<-closed
		}
	}()
	return s.deliver(handle, readErr)
}

// deliver hands over the batches that the reading goroutine fills.
func (s *Source) deliver(handle func(*Batch) error, readErr <-chan error) error {
	// A read from a pipe cannot be interrupted, so there we neither wait for the
	// reader to notice a stop, nor rely on it to mark the passing of time.
	var stop <-chan struct{}
	var ticks <-chan time.Time
	var clock pipeClock
	if s.piped {
		stop = s.stop
		ticks = time.Tick(pipeTick)
	}

	var err error
	for err == nil {
		select {
		case b, open := <-s.full:
			if !open {
				return <-readErr
			}
			if s.piped {
				clock.saw(b)
			}
			err = handle(b)
			if err == nil {
				s.free <- b
			}
		case <-ticks:
			b := clock.tick()
			if b != nil && len(s.full) == 0 {
				err = handle(b)
			}
		case <-stop:
			for left := len(s.full); left > 0 && err == nil; left-- {
				err = handle(<-s.full)
			}
			return err
		}
	}
	return err
}

// read fills batches until the feed ends or the source is stopped.
func (s *Source) read() (err error) {
	defer func() {
		// The caller may have a terminal to restore, so it must hear of this first.
		failure := recover()
		if failure != nil {
			err = prose.Errorf("internal error while reading packets: %s\n%s", failure, debug.Stack())
		}
	}()
	defer s.feed.close()
	for err == nil {
		if s.batch.isFull() {
			s.flush()
		}
		// A live feed stops by itself, once it has read what the kernel already holds.
		if !s.live && len(s.batch.Segments) == 0 && s.stopped() {
			break
		}
		err = s.feed.next()
	}
	s.flushIdle()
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
func (s *Source) flush() {
	s.batch.Stats = s.stats
	s.batch.Names = s.names
	s.batch.Secrets = s.secrets
	s.names = nil
	s.secrets = nil
	isAhead := len(s.full) >= Slots/3
	if isAhead && s.Prepare != nil {
		s.Prepare(s.batch)
	}
	select {
	case next := <-s.free:
		s.full <- s.batch // there is room for every batch
		s.batch = next
	case <-s.abandoned:
	}
	s.batch.reset()
}

// flushIdle is flush for when no more packets are at hand.
func (s *Source) flushIdle() {
	s.batch.Idle = true
	s.flush()
}

// flushBeforeWait keeps packets from being held back while a pipe is silent.
func (s *Source) flushBeforeWait() {
	if s.batch != nil && len(s.batch.Segments) > 0 {
		s.flushIdle()
	}
}

// add copies a packet into the batch and decodes it there.
func (s *Source) add(p *Packet, d *decoder) *Segment {
	b := s.batch
	b.Segments = append(b.Segments, Segment{Packet: *p})
	segment := &b.Segments[len(b.Segments)-1]
	segment.Data = b.keep(p.Data)
	d.decode(segment, &s.stats)
	return segment
}
