package capture

import (
	"errors"
	"io"
	"time"

	"rmqsniff/capture/internal/nic"
	"rmqsniff/internal/prose"
)

// kernelLag is longer than the kernel keeps a packet before we can read it.
const kernelLag = 200 * time.Millisecond

// sniffer is the feed of an interface.
type sniffer struct {
	source    *Source
	handle    nic.Handle
	decoder   decoder
	clock     steadyClock
	stoppedAt Time // 0 until the source is told to stop
}

func (f *sniffer) close() { f.handle.Close() }

func (f *sniffer) next() error {
	s := f.source
	// What the kernel took before the stop is still read.
	stopping := f.stoppedAt != 0
	data, info, err := f.handle.ZeroCopyReadPacketData()
	if len(s.batch.Segments) == 0 || err != nil {
		f.checkSurroundings()
	}

	switch {
	case errors.Is(err, nic.ErrIdle) && stopping:
		return io.EOF
	case errors.Is(err, nic.ErrIdle):
		s.batch.Now = f.clock.now.Add(-kernelLag)
	case err != nil:
		return err
	default:
		stamped := Time(info.Timestamp.UnixNano())
		packet := Packet{
			Time:      f.clock.correct(stamped),
			Data:      data,
			Length:    int32(info.Length),
			Interface: int32(info.InterfaceIndex),
			Link:      f.handle.LinkType(),
		}
		packet.repairedFrom(stamped)
		if stopping && packet.Time > f.stoppedAt {
			return io.EOF
		}
		s.add(&packet, &f.decoder)
	}
	if !f.handle.Buffered() {
		s.flushIdle()
	}
	return nil
}

// checkSurroundings does what is too slow to do for every packet.
func (f *sniffer) checkSurroundings() {
	s := f.source
	s.stats.Dropped = int64(f.handle.Drops())
	step := f.clock.read()
	if step != 0 {
		s.stats.warn("%s", stepWarning(prose.Textf("this host"), step))
	}
	if f.stoppedAt == 0 && s.stopped() {
		f.stoppedAt = f.clock.now
	}
}
