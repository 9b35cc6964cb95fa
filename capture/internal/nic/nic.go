// Package nic captures packets from network interfaces.
//
// The build chooses the back end: a packet ring on Linux, which needs no cgo;
// libpcap on macOS with cgo, on windows/amd64 and on Linux with cgo and the
// pcap tag; and elsewhere none, so that [Open] says how to use a pipe instead.
package nic

import (
	"cmp"
	"errors"
	"math"
	"net/netip"

	"github.com/google/gopacket"

	"rmqsniff/internal/prose"
)

const (
	defaultSnaplen     = 256 << 10
	defaultBufferBytes = 32 << 20
	// maxSize bounds both sizes, which libpcap takes as a C int.
	maxSize = math.MaxInt32
)

// Config says what to capture.
type Config struct {
	// Interface is a name from [Interfaces].
	Interface string
	// Filter is a capture filter in tcpdump's language. Empty keeps everything.
	Filter string
	// Snaplen is the most bytes kept of a packet, link header included. Zero
	// keeps packets of up to 255 KiB whole.
	Snaplen int
	// BufferBytes is the size of the kernel's buffer; zero means 32 MiB. Packets
	// that arrive while it is full are counted by [Handle.Drops].
	BufferBytes int
	// Promiscuous also captures packets addressed to other hosts. It has no
	// effect on "any".
	Promiscuous bool
}

// ErrIdle is returned by a read that saw no packet for about 130 ms, so that
// the caller can tick or quit. The handle stays usable.
//
//prose:verbatim it is never shown
var ErrIdle = errors.New("no packet arrived")

// Handle is an open capture. It is for one goroutine, Close included.
//
// A read returns bytes that are valid until the next read or Close, with the
// kernel's timestamp and the uncut length, link header included. Any error but
// [ErrIdle] ends the capture, and comes after all the packets captured before it.
type Handle interface {
	gopacket.ZeroCopyPacketDataSource
	// LinkType is the LINKTYPE number that a pcap file of these packets has.
	LinkType() uint16
	// Buffered reports that more packets are likely to be waiting, so that those
	// read so far need not be passed on yet. It is false after [ErrIdle] on a silent link.
	Buffered() bool
	// Drops is the number of packets the kernel has dropped since Open.
	Drops() uint64
	Close() error
}

// FilterError is a capture filter that cannot be used.
type FilterError struct {
	Filter string
	Err    error
}

func (e *FilterError) Error() string { return e.Unwrap().Error() }

// Unwrap returns the error in the form that prose translates, which wraps Err.
func (e *FilterError) Unwrap() error {
	const shown = 80
	if len(e.Filter) > shown {
		return prose.Errorf("capture filter %q...: %w", e.Filter[:shown], e.Err)
	}
	return prose.Errorf("capture filter %q: %w", e.Filter, e.Err)
}

// Interface is a place to capture from.
type Interface struct {
	Name, Description string
	Addresses         []netip.Addr
	Up                bool
}

// Open starts a capture. A bad filter is a [*FilterError], with or without the
// privilege to capture; a lack of privilege matches [io/fs.ErrPermission].
func Open(cfg Config) (Handle, error) {
	if cfg.Snaplen < 0 || cfg.Snaplen > maxSize {
		return nil, prose.Errorf("snapshot length %s is not between 0 and %s", cfg.Snaplen, maxSize)
	}
	if cfg.BufferBytes < 0 || cfg.BufferBytes > maxSize {
		return nil, prose.Errorf("capture buffer of %s bytes is not between 0 and %s", cfg.BufferBytes, maxSize)
	}
	cfg.Snaplen = cmp.Or(cfg.Snaplen, defaultSnaplen)
	cfg.BufferBytes = cmp.Or(cfg.BufferBytes, defaultBufferBytes)
	return open(cfg)
}

// Interfaces lists what can be captured from, with "any" first where it exists.
// It needs no privilege.
func Interfaces() ([]Interface, error) { return listInterfaces() }
