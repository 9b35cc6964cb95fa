package capture

import (
	"bufio"
	"encoding/binary"
	"io"
	"slices"

	"github.com/google/gopacket/pcapgo"

	"rmqsniff/internal/prose"
)

const sectionMagic = "\n\r\r\n"

// The pcapng blocks that are read. All others are passed over.
const (
	sectionBlock    = 0x0a0d0d0a
	interfaceBlock  = 1
	oldPacketBlock  = 2
	simpleBlock     = 3
	namesBlock      = 4
	statisticsBlock = 5
	packetBlock     = 6
	secretsBlock    = 10
)

// Every block is its kind, its size, a body, and its size again.
const (
	blockSizeAt     = 4
	blockBodyAt     = 8
	blockTrailer    = 4
	emptyBlockSize  = blockBodyAt + blockTrailer
	maxDeclaredSize = 64 << 20 // of a block of names or secrets
)

// Offsets in the body of a packet block, which begins with the interface.
const (
	packetTimeHighAt = 4
	packetTimeLowAt  = 8
	packetCapturedAt = 12
	packetLengthAt   = 16
	packetDataAt     = 20
)

// smallestBlock gives the size of a block without data or options, or 0 for a kind that is not read.
func smallestBlock(kind uint32) int {
	switch kind {
	case sectionBlock:
		return 28
	case interfaceBlock, secretsBlock:
		return 20
	case oldPacketBlock, packetBlock:
		return 32
	case simpleBlock:
		return 16
	case namesBlock:
		return emptyBlockSize
	case statisticsBlock:
		return 24
	}
	return 0
}

var errPacketTooLarge = prose.Errorf("a pcapng packet is larger than its block")

// pcapngReader reads packets with pcapgo, and stands between it and the file. pcapgo
// trusts every length, and mistakes some time units, so it is handed one checked
// block at a time, without options, and what it gets wrong is taken from here.
type pcapngReader struct {
	in         *bufio.Reader
	packets    *pcapgo.NgReader
	metadata   *metadata
	order      binary.ByteOrder
	interfaces []ngInterface
	block      []byte
	unread     []byte // the part of block that pcapgo has yet to take
	time       Time   // of the latest packet block; a simple block has none of its own
	// timesMoved is set once the section has said that times were changed before it was saved.
	timesMoved bool
}

func newPcapngReader(in *bufio.Reader, m *metadata) (*pcapngReader, error) {
	r := &pcapngReader{in: in, metadata: m, order: binary.LittleEndian}
	var err error
	r.packets, err = pcapgo.NewNgReader(r, pcapgo.NgReaderOptions{WantMixedLinkType: true})
	return r, err
}

// takeBuffered spares three copies of the packet in the usual case: a sound packet block
// that is whole in the buffer. It reports whether the next block was such a one.
func (r *pcapngReader) takeBuffered(p *Packet) bool {
	block := buffered(r.in)
	smallest := smallestBlock(packetBlock)
	if len(block) < smallest || r.order.Uint32(block) != packetBlock {
		return false
	}
	size := int(r.order.Uint32(block[blockSizeAt:]))
	if size < smallest || size > len(block) || size != padded(size) {
		return false
	}
	body := block[blockBodyAt : size-blockTrailer]
	index := r.order.Uint32(body)
	lengthsAgree := int(r.order.Uint32(block[size-blockTrailer:])) == size
	if !lengthsAgree || r.checkPacket(index, body) != nil {
		return false
	}
	*p = Packet{
		Time:      r.time,
		Moved:     r.timesMoved,
		Data:      body[packetDataAt:][:r.order.Uint32(body[packetCapturedAt:])],
		Length:    int32(r.order.Uint32(body[packetLengthAt:])),
		Interface: int32(index),
		Link:      r.interfaces[index].link,
	}
	_, _ = r.in.Discard(size) // the bytes are there
	return true
}

func (r *pcapngReader) next(p *Packet) error {
	if r.takeBuffered(p) {
		return nil
	}
	data, info, err := r.packets.ZeroCopyReadPacketData()
	if err != nil {
		return err
	}
	*p = Packet{
		Time:      r.time,
		Moved:     r.timesMoved,
		Data:      data,
		Length:    int32(info.Length),
		Interface: int32(info.InterfaceIndex),
		Link:      r.interfaces[info.InterfaceIndex].link,
	}
	return nil
}

// Read gives pcapgo the checked blocks. It never reads ahead, so a pipe is not delayed.
func (r *pcapngReader) Read(b []byte) (int, error) {
	for len(r.unread) == 0 {
		kind, err := r.readBlock()
		if err != nil {
			return 0, err
		}
		r.unread, err = r.check(kind, r.block)
		if err != nil {
			return 0, err
		}
	}
	n := copy(b, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

// readBlock fills r.block, unless the block is of a kind that is passed over.
func (r *pcapngReader) readBlock() (kind uint32, err error) {
	const bigEndianMark = 0x1a
	head, err := r.in.Peek(emptyBlockSize)
	if err == io.EOF && len(head) > 0 {
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		return 0, err
	}
	if string(head[:magicSize]) == sectionMagic {
		r.order = binary.LittleEndian
		if head[blockBodyAt] == bigEndianMark {
			r.order = binary.BigEndian
		}
	}

	kind = r.order.Uint32(head)
	size := int(r.order.Uint32(head[blockSizeAt:]))
	wanted := smallestBlock(kind) > 0
	largest := maxPacket
	if kind == namesBlock || kind == secretsBlock {
		largest = maxDeclaredSize
	}
	tooSmall := size < max(emptyBlockSize, smallestBlock(kind))
	if size != padded(size) || tooSmall || wanted && size > largest {
		return 0, prose.Errorf("a pcapng block claims %s bytes", size)
	}

	if wanted {
		err = r.readWhole(size)
	} else {
		_, err = r.in.Discard(size)
	}
	if err == io.EOF {
		err = io.ErrUnexpectedEOF
	}
	return kind, err
}

func (r *pcapngReader) readWhole(size int) error {
	r.block = slices.Grow(r.block[:0], size)[:size]
	_, err := io.ReadFull(r.in, r.block)
	if err != nil {
		return err
	}
	if int(r.order.Uint32(r.block[size-blockTrailer:])) != size {
		return prose.Errorf("a pcapng block's two lengths differ")
	}
	return nil
}

// check takes what we need from a block, and returns the block as pcapgo may see it, or nothing.
func (r *pcapngReader) check(kind uint32, block []byte) ([]byte, error) {
	if smallestBlock(kind) == 0 {
		return nil, nil
	}
	body := block[blockBodyAt : len(block)-blockTrailer]
	switch kind {
	case sectionBlock:
		r.beginSection(body)
		return r.withoutOptions(kind, block), nil
	case interfaceBlock:
		err := r.addInterface(body)
		return r.withoutOptions(kind, block), err
	case simpleBlock:
		return block, r.checkSimplePacket(body)
	case packetBlock:
		return block, r.checkPacket(r.order.Uint32(body), body)
	case oldPacketBlock:
		return block, r.checkPacket(uint32(r.order.Uint16(body)), body)
	case statisticsBlock:
		return nil, r.readStatistics(body)
	case namesBlock:
		r.readNames(body)
	case secretsBlock:
		r.readSecrets(body)
	}
	return nil, nil
}

func (r *pcapngReader) withoutOptions(kind uint32, block []byte) []byte {
	size := smallestBlock(kind)
	r.order.PutUint32(block[blockSizeAt:], uint32(size))
	return block[:size]
}

func (r *pcapngReader) checkSimplePacket(body []byte) error {
	const dataAt = 4
	if len(r.interfaces) == 0 {
		return errPacketTooLarge
	}
	captured := min(r.order.Uint32(body), r.interfaces[0].snaplen)
	if int(captured) > len(body)-dataAt {
		return errPacketTooLarge
	}
	return nil
}

// checkPacket also works out the packet's time.
func (r *pcapngReader) checkPacket(interfaceIndex uint32, body []byte) error {
	ifc, err := r.interfaceAt(interfaceIndex)
	if err != nil {
		return err
	}
	captured := int64(r.order.Uint32(body[packetCapturedAt:]))
	if captured > int64(len(body)-packetDataAt) {
		return errPacketTooLarge
	}
	high := uint64(r.order.Uint32(body[packetTimeHighAt:]))
	low := uint64(r.order.Uint32(body[packetTimeLowAt:]))
	r.time = ifc.time(high<<32 | low)
	return nil
}
