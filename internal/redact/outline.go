package redact

import (
	"bufio"
	"encoding/binary"
	"io"
	"net/netip"
	"slices"
	"time"

	"github.com/google/gopacket"
	"github.com/google/gopacket/layers"

	"rmqsniff/capture"
	"rmqsniff/reassembly"
)

// outline is what is noted of a packet until its payload is known. A packet is built afresh from it,
// so nothing else of the original can stay: no link layer, tunnel, IP option or checksum.
type outline struct {
	Time     capture.Time
	Moved    bool
	Repair   time.Duration
	Src, Dst netip.AddrPort // pseudonyms; not valid in a packet that only tells the time or carries the note
	Seq, Ack uint32
	ID       uint16
	Window   uint16
	Flags    capture.Flags
	Pushed   bool
	Options  []layers.TCPOption

	// Conn is 0 if the packet has no place in a stream.
	Conn     uint64
	Side     reassembly.Side
	Offset   int64
	Captured int // bytes of the payload
	Missing  int
	// Original is the payload, if the connection was not known to be RocketMQ's.
	Original []byte
}

// outlineOf returns an outline that is valid until the next call.
func (r *reader) outlineOf(segment *capture.Segment) outline {
	o := outline{
		Time:     segment.Time,
		Moved:    segment.Moved,
		Repair:   segment.Repair,
		Src:      r.frames.addressPort(segment.Src),
		Dst:      r.frames.addressPort(segment.Dst),
		Seq:      segment.Seq,
		Ack:      segment.Ack,
		ID:       segment.ID,
		Window:   segment.Window,
		Flags:    segment.Flags,
		Captured: len(segment.Payload),
		Missing:  int(segment.Missing),
	}
	tcp := &r.tcp
	err := tcp.DecodeFromBytes(segment.TCPHeader(), gopacket.NilDecodeFeedback)
	if err != nil {
		return o
	}
	o.Pushed = tcp.PSH
	o.Options = tcp.Options[:0]
	for _, option := range tcp.Options {
		switch option.OptionType {
		case layers.TCPOptionKindNop, layers.TCPOptionKindMSS, layers.TCPOptionKindWindowScale,
			layers.TCPOptionKindSACKPermitted, layers.TCPOptionKindSACK, layers.TCPOptionKindTimestamps:
			o.Options = append(o.Options, option)
		}
	}
	return o
}

// append adds the form that an outline has in the temporary file: its size, and its fields in the order in which read takes them.
// Package gob is too slow for that.
func (o *outline) append(b []byte) []byte {
	start := len(b)
	b = binary.BigEndian.AppendUint32(b, 0)
	numbers := [...]int64{
		int64(o.Time), oneIf(o.Moved), int64(o.Repair),
		int64(o.Seq), int64(o.Ack), int64(o.ID), int64(o.Window), int64(o.Flags), oneIf(o.Pushed),
		int64(o.Conn), int64(o.Side), o.Offset, int64(o.Captured), int64(o.Missing),
		int64(len(o.Options)),
	}
	for _, number := range numbers {
		b = binary.AppendVarint(b, number)
	}
	for _, option := range o.Options {
		b = binary.AppendVarint(b, int64(option.OptionType))
		b = appendSized(b, option.OptionData)
	}
	for _, end := range [...]netip.AddrPort{o.Src, o.Dst} {
		b = appendSized(b, end.Addr().AsSlice())
		b = binary.AppendVarint(b, int64(end.Port()))
	}
	b = appendSized(b, o.Original)
	binary.BigEndian.PutUint32(b[start:], uint32(len(b)-start-int32Size))
	return b
}

func oneIf(isTrue bool) int64 {
	if isTrue {
		return 1
	}
	return 0
}

func appendSized(b, field []byte) []byte {
	b = binary.AppendVarint(b, int64(len(field)))
	return append(b, field...)
}

// outlineReader reads the temporary file back.
type outlineReader struct {
	in *bufio.Reader
	// whole is the latest outline's bytes, and rest those that have not been taken yet.
	whole, rest []byte
}

// read fills o, which is valid until the next call. After the last outline it returns io.EOF.
func (r *outlineReader) read(o *outline) error {
	err := r.load(int32Size)
	if err != nil {
		return err
	}
	err = r.load(int(bigEndian(r.whole)))
	if err != nil {
		return err
	}
	o.Time = capture.Time(r.number())
	o.Moved = r.number() == 1
	o.Repair = time.Duration(r.number())
	o.Seq = uint32(r.number())
	o.Ack = uint32(r.number())
	o.ID = uint16(r.number())
	o.Window = uint16(r.number())
	o.Flags = capture.Flags(r.number())
	o.Pushed = r.number() == 1
	o.Conn = uint64(r.number())
	o.Side = reassembly.Side(r.number())
	o.Offset = r.number()
	o.Captured = int(r.number())
	o.Missing = int(r.number())
	o.Options = o.Options[:0]
	for range r.number() {
		kind := layers.TCPOptionKind(r.number())
		o.Options = append(o.Options, layers.TCPOption{OptionType: kind, OptionData: r.sized()})
	}
	o.Src = r.addressPort()
	o.Dst = r.addressPort()
	o.Original = r.sized()
	return nil
}

func (r *outlineReader) load(size int) error {
	r.whole = slices.Grow(r.whole[:0], size)[:size]
	r.rest = r.whole
	_, err := io.ReadFull(r.in, r.whole)
	return err
}

func (r *outlineReader) number() int64 {
	number, size := binary.Varint(r.rest)
	r.rest = r.rest[size:]
	return number
}

// sized returns nil for an empty field.
func (r *outlineReader) sized() []byte {
	size := r.number()
	if size == 0 {
		return nil
	}
	field := r.rest[:size]
	r.rest = r.rest[size:]
	return field
}

func (r *outlineReader) addressPort() netip.AddrPort {
	address, _ := netip.AddrFromSlice(r.sized())
	return netip.AddrPortFrom(address, uint16(r.number()))
}
