package capture

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"
	"math/bits"
	"slices"

	"github.com/google/gopacket/pcapgo"
)

const sectionMagic = "\n\r\r\n"

// The pcapng blocks that are read. All others are passed over.
const (
	sectionBlock    = 0x0a0d0d0a
	interfaceBlock  = 1
	oldPacketBlock  = 2
	simpleBlock     = 3
	statisticsBlock = 5
	packetBlock     = 6
)

// smallestBlock gives each one's size without data or options.
func smallestBlock(kind uint32) int {
	switch kind {
	case sectionBlock:
		return 28
	case interfaceBlock:
		return 20
	case oldPacketBlock, packetBlock:
		return 32
	case simpleBlock:
		return 16
	case statisticsBlock:
		return 24
	}
	return 0
}

const maxInterfaces = 1 << 16

// pcapngReader reads packets with pcapgo, and stands between it and the file. pcapgo
// trusts every length, and mistakes some time units, so it is handed one checked
// block at a time, without options, and what it gets wrong is taken from here.
type pcapngReader struct {
	in         *bufio.Reader
	packets    *pcapgo.NgReader
	stats      *Stats
	order      binary.ByteOrder
	interfaces []ngInterface
	block      []byte
	unread     []byte
	time       Time // of the latest packet block; a simple block has none of its own
}

type ngInterface struct {
	link           uint16
	snaplen        uint32
	ticksPerSecond uint64
	offset         int64 // seconds
	dropped        int64
}

func newPcapngReader(in *bufio.Reader, stats *Stats) (r *pcapngReader, err error) {
	r = &pcapngReader{in: in, stats: stats, order: binary.LittleEndian}
	r.packets, err = pcapgo.NewNgReader(r, pcapgo.NgReaderOptions{WantMixedLinkType: true})
	return r, err
}

func (r *pcapngReader) next(p *Packet) error {
	data, info, err := r.packets.ZeroCopyReadPacketData()
	if err == nil {
		*p = Packet{r.time, data, int32(info.Length), int32(info.InterfaceIndex), r.interfaces[info.InterfaceIndex].link}
	}
	return err
}

// Read gives pcapgo the checked blocks. It never reads ahead, so a pipe is not delayed.
func (r *pcapngReader) Read(b []byte) (int, error) {
	for len(r.unread) == 0 {
		kind, err := r.readBlock()
		if err == nil {
			r.unread, err = r.repair(kind, r.block)
		}
		if err != nil {
			return 0, err
		}
	}
	n := copy(b, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

func (r *pcapngReader) readBlock() (kind uint32, err error) {
	head, err := r.in.Peek(12)
	if err == io.EOF && len(head) > 0 {
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		return 0, err
	}
	if string(head[:4]) == sectionMagic {
		if r.order = binary.LittleEndian; head[8] == 0x1a {
			r.order = binary.BigEndian
		}
	}
	kind, size := r.order.Uint32(head), int(r.order.Uint32(head[4:]))
	wanted := smallestBlock(kind) > 0
	if size%4 != 0 || size < max(12, smallestBlock(kind)) || wanted && size > maxPacket {
		return 0, fmt.Errorf("a pcapng block claims %d bytes", size)
	}
	if !wanted {
		_, err = r.in.Discard(size)
	} else {
		r.block = slices.Grow(r.block[:0], size)[:size]
		if _, err = io.ReadFull(r.in, r.block); err == nil && int(r.order.Uint32(r.block[size-4:])) != size {
			err = errors.New("a pcapng block's two lengths differ")
		}
	}
	if err == io.EOF {
		err = io.ErrUnexpectedEOF
	}
	return kind, err
}

// repair returns the block as pcapgo may see it, or nothing.
func (r *pcapngReader) repair(kind uint32, b []byte) ([]byte, error) {
	switch kind {
	case sectionBlock:
		r.interfaces = r.interfaces[:0]
		for _, value := range r.options(b[24:]) {
			r.stats.Excerpt = r.stats.Excerpt || string(value) == excerptComment
		}
		r.order.PutUint16(b[14:], 0) // minor version 2 is the same format
		return r.withoutOptions(kind, b), nil
	case interfaceBlock:
		err := r.addInterface(b)
		return r.withoutOptions(kind, b), err
	case simpleBlock:
		if len(r.interfaces) == 0 || int(min(r.order.Uint32(b[8:]), r.interfaces[0].snaplen)) > len(b)-16 {
			return nil, errors.New("a pcapng packet is larger than its block")
		}
		return b, nil
	case packetBlock, oldPacketBlock, statisticsBlock:
		index := r.order.Uint32(b[8:])
		if kind == oldPacketBlock {
			index = uint32(r.order.Uint16(b[8:]))
		}
		if index >= uint32(len(r.interfaces)) {
			return nil, fmt.Errorf("a pcapng block names interface %d of %d", index, len(r.interfaces))
		}
		if kind == statisticsBlock {
			r.countDrops(&r.interfaces[index], b[20:])
			return nil, nil
		}
		if int64(r.order.Uint32(b[20:])) > int64(len(b)-32) {
			return nil, errors.New("a pcapng packet is larger than its block")
		}
		r.time = r.interfaces[index].time(uint64(r.order.Uint32(b[12:]))<<32 | uint64(r.order.Uint32(b[16:])))
		return b, nil
	}
	return nil, nil
}

func (r *pcapngReader) withoutOptions(kind uint32, b []byte) []byte {
	size := smallestBlock(kind)
	r.order.PutUint32(b[4:], uint32(size))
	return b[:size]
}

func (r *pcapngReader) addInterface(b []byte) error {
	const resolutionOption, offsetOption = 9, 14
	if len(r.interfaces) == maxInterfaces {
		return fmt.Errorf("more than %d pcapng interfaces", maxInterfaces)
	}
	f := ngInterface{link: r.order.Uint16(b[8:]), snaplen: r.order.Uint32(b[12:]), ticksPerSecond: 1e6}
	if f.snaplen == 0 || f.snaplen > maxPacket {
		f.snaplen = maxPacket
		r.order.PutUint32(b[12:], maxPacket)
	}
	for code, value := range r.options(b[16:]) {
		if code == offsetOption && len(value) == 8 {
			f.offset = int64(r.order.Uint64(value))
		}
		if code == resolutionOption && len(value) == 1 {
			base, overflow := uint64(10), uint64(0)
			if value[0]&0x80 != 0 {
				base = 2
			}
			f.ticksPerSecond = 1
			for range value[0] & 0x7f {
				if overflow, f.ticksPerSecond = bits.Mul64(f.ticksPerSecond, base); overflow != 0 {
					return fmt.Errorf("a pcapng interface has the impossible time resolution %#x", value[0])
				}
			}
		}
	}
	r.interfaces = append(r.interfaces, f)
	return nil
}

func (r *pcapngReader) countDrops(f *ngInterface, options []byte) {
	const droppedOption = 5
	for code, value := range r.options(options) {
		if code == droppedOption && len(value) == 8 {
			total := max(f.dropped, int64(r.order.Uint64(value)))
			r.stats.Dropped += total - f.dropped
			f.dropped = total
		}
	}
}

// options yields the options at the end of a block, as far as they fit in it.
func (r *pcapngReader) options(b []byte) iter.Seq2[uint16, []byte] {
	return func(yield func(uint16, []byte) bool) {
		for b = b[:len(b)-4]; len(b) >= 4; {
			code, size := r.order.Uint16(b), int(r.order.Uint16(b[2:]))
			if code == 0 || 4+size > len(b) || !yield(code, b[4:4+size]) {
				return
			}
			b = b[4+(size+3)&^3:]
		}
	}
}

func (f *ngInterface) time(ticks uint64) Time {
	high, low := bits.Mul64(ticks%f.ticksPerSecond, 1e9)
	nanos, _ := bits.Div64(high, low, f.ticksPerSecond)
	return Time((int64(ticks/f.ticksPerSecond)+f.offset)*1e9 + int64(nanos))
}
