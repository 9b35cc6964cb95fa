//go:build !(pcap && cgo)

package nic

import (
	"encoding/binary"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/google/gopacket"
	"golang.org/x/sys/unix"

	"rmqsniff/internal/prose"
)

const (
	// blockSize must be a power of two. The kernel cuts a packet that, with its
	// headers, is larger than a block; BIG TCP makes packets of about 192 KiB.
	blockSize = 256 << 10
	// blockTimeout is how long the kernel fills a block before it hands it over, however
	// little is in it. So the default buffer of 128 blocks outlasts a reader's stall of
	// 10.8 s, and a packet is still on the screen within 0.2 s.
	blockTimeout = 85 * time.Millisecond
	// minBlocks lets the kernel fill one block while another is being read.
	minBlocks = 2

	linkTypeSLL2 = 276
	sll2Len      = 20
)

// Offsets in struct tpacket_block_desc.
const (
	blockStatusAt = 8
	blockCountAt  = 12
	blockFirstAt  = 16
)

// Offsets in struct tpacket3_hdr and the struct sockaddr_ll that follows it.
const (
	packetNextAt     = 0
	packetSecAt      = 4
	packetNsecAt     = 8
	packetSnaplenAt  = 12
	packetLenAt      = 16
	packetNetAt      = 26
	packetProtocolAt = 50
	packetIndexAt    = 52
	packetHatypeAt   = 56
	packetTypeAt     = 58
	packetHalenAt    = 59
	packetAddrAt     = 60
)

// ring is a TPACKET_V3 receive ring: blocks of packets that the kernel hands
// over in order, and reuses once they are handed back.
type ring struct {
	mem    []byte
	block  int    // offset of the block being read, or of the next one if none is held
	held   bool   // the kernel may not touch that block
	unread uint32 // packets left in the held block
	packet int    // offset of the first of them
}

func mapRing(fd, bufferBytes int) (ring, error) {
	err := unix.SetsockoptInt(fd, unix.SOL_PACKET, unix.PACKET_VERSION, unix.TPACKET_V3)
	if err != nil {
		return ring{}, prose.Errorf("select TPACKET_V3: %w", err)
	}
	err = unix.SetsockoptInt(fd, unix.SOL_PACKET, unix.PACKET_RESERVE, sll2Len)
	if err != nil {
		return ring{}, prose.Errorf("reserve room for link headers: %w", err)
	}
	blocks := max(bufferBytes/blockSize, minBlocks)
	err = unix.SetsockoptTpacketReq3(fd, unix.SOL_PACKET, unix.PACKET_RX_RING, &unix.TpacketReq3{
		Block_size:     blockSize,
		Block_nr:       uint32(blocks),
		Frame_size:     blockSize,
		Frame_nr:       uint32(blocks),
		Retire_blk_tov: uint32(blockTimeout.Milliseconds()),
	})
	if err != nil {
		return ring{}, prose.Errorf("allocate a buffer of %d KiB: %w; try a smaller one", blocks*blockSize>>10, err)
	}
	mem, err := unix.Mmap(fd, 0, blocks*blockSize, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return ring{}, prose.Errorf("map the buffer: %w", err)
	}
	return ring{mem: mem}, nil
}

// status is the word through which the kernel and we pass a block to and fro.
// It takes atomic access to order it with the block's contents, hence unsafe.
// The cast is sound because blocks are page-aligned, so the word is aligned and
// within the mapping, which the garbage collector neither moves nor frees.
func (r *ring) status(block int) *atomic.Uint32 {
	return (*atomic.Uint32)(unsafe.Pointer(&r.mem[block+blockStatusAt]))
}

func (r *ring) handedOver(block int) bool { return r.status(block).Load()&unix.TP_STATUS_USER != 0 }

func (r *ring) uint32At(offset int) uint32 { return binary.NativeEndian.Uint32(r.mem[offset:]) }

func (r *ring) following(block int) int { return (block + blockSize) % len(r.mem) }

// ready reports whether a packet is waiting. Unlike advance, it leaves the last
// packet taken valid.
func (r *ring) ready() bool {
	if r.unread > 0 {
		return true
	}
	block := r.block
	if r.held {
		block = r.following(block)
	}
	return r.handedOver(block) && r.uint32At(block+blockCountAt) > 0
}

// advance hands a finished block back, and reports whether a packet can be taken.
func (r *ring) advance() bool {
	for r.unread == 0 {
		if r.held {
			r.status(r.block).Store(unix.TP_STATUS_KERNEL)
			r.block = r.following(r.block)
			r.held = false
		}
		if !r.handedOver(r.block) {
			return false
		}
		r.held = true
		r.unread = r.uint32At(r.block + blockCountAt)
		r.packet = r.block + int(r.uint32At(r.block+blockFirstAt))
	}
	return true
}

// take returns the next packet, cut to snaplen, behind a Linux cooked v2 header
// that it writes into the room reserved in front of the data.
func (r *ring) take(snaplen int) ([]byte, gopacket.CaptureInfo) {
	host := binary.NativeEndian
	p := r.mem[r.packet:]
	r.packet += int(host.Uint32(p[packetNextAt:]))
	r.unread--

	networkAt := host.Uint16(p[packetNetAt:])
	data := p[networkAt-sll2Len:]
	writeCookedHeader(data[:sll2Len], p)

	seconds := host.Uint32(p[packetSecAt:])
	nanos := host.Uint32(p[packetNsecAt:])
	captured := sll2Len + int(host.Uint32(p[packetSnaplenAt:]))
	kept := min(captured, snaplen)
	return data[:kept:kept], gopacket.CaptureInfo{
		Timestamp:      time.Unix(int64(seconds), int64(nanos)),
		CaptureLength:  kept,
		Length:         sll2Len + int(host.Uint32(p[packetLenAt:])),
		InterfaceIndex: int(host.Uint32(p[packetIndexAt:])),
	}
}

// writeCookedHeader fills header from what the kernel says of the packet at p.
func writeCookedHeader(header, p []byte) {
	const indexAt, hardwareTypeAt, packetKindAt, addressLenAt, addressAt = 4, 8, 10, 11, 12
	host, wire := binary.NativeEndian, binary.BigEndian
	clear(header)
	copy(header[:2], p[packetProtocolAt:]) // already in network order
	wire.PutUint32(header[indexAt:], host.Uint32(p[packetIndexAt:]))
	wire.PutUint16(header[hardwareTypeAt:], host.Uint16(p[packetHatypeAt:]))
	header[packetKindAt] = p[packetTypeAt]
	header[addressLenAt] = p[packetHalenAt]
	addressLen := min(p[packetHalenAt], sll2Len-addressAt)
	copy(header[addressAt:], p[packetAddrAt:][:addressLen])
}
