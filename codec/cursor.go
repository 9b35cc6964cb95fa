package codec

import (
	"encoding/binary"
	"fmt"
	"net/netip"
)

// cursor reads big-endian values. After its first failure it returns zeros, so
// a decoder checks err once.
type cursor struct {
	buf []byte
	off int
	err error
}

func (r *cursor) more() bool { return r.err == nil && r.off < len(r.buf) }

func (r *cursor) take(n int) []byte {
	if r.err == nil && (n < 0 || n > len(r.buf)-r.off) {
		r.err = fmt.Errorf("byte %d: %d bytes wanted, %d left", r.off, n, len(r.buf)-r.off)
	}
	if r.err != nil {
		return nil
	}
	r.off += n
	return r.buf[r.off-n : r.off]
}

var zeros [16]byte

func (r *cursor) fixed(n int) []byte {
	if b := r.take(n); r.err == nil {
		return b
	}
	return zeros[:n]
}

func (r *cursor) uint8() int   { return int(r.fixed(1)[0]) }
func (r *cursor) uint16() int  { return int(binary.BigEndian.Uint16(r.fixed(2))) }
func (r *cursor) int32() int32 { return int32(binary.BigEndian.Uint32(r.fixed(4))) }
func (r *cursor) int64() int64 { return int64(binary.BigEndian.Uint64(r.fixed(8))) }

// block reads an int32 length and that many bytes.
func (r *cursor) block() []byte { return r.take(int(r.int32())) }

// last returns the place of the bytes just taken.
func (r *cursor) last(b []byte) Span { return Span{int32(r.off - len(b)), int32(r.off)} }

// host reads an address and its port, which RocketMQ stores in four bytes.
func (r *cursor) host(ipv6 bool) netip.AddrPort {
	size := 4
	if ipv6 {
		size = 16
	}
	addr, _ := netip.AddrFromSlice(r.fixed(size))
	return netip.AddrPortFrom(addr, uint16(r.int32()))
}
