package capture

import (
	"bufio"
	"encoding/binary"
	"io"

	"github.com/google/gopacket/pcapgo"

	"rmqsniff/internal/prose"
)

// The first bytes of a pcap file, by byte order and unit of time.
const (
	pcapLittleMicros = "\xd4\xc3\xb2\xa1"
	pcapLittleNanos  = "\x4d\x3c\xb2\xa1"
	pcapBigMicros    = "\xa1\xb2\xc3\xd4"
	pcapBigNanos     = "\xa1\xb2\x3c\x4d"
)

var pcapMagics = [...]string{pcapLittleMicros, pcapLittleNanos, pcapBigMicros, pcapBigNanos}

const (
	pcapHeaderSize = 24
	pcapLinkAt     = 20
)

func isPcap(magic []byte) bool {
	switch string(magic) {
	case pcapLittleMicros, pcapLittleNanos, pcapBigMicros, pcapBigNanos:
		return true
	}
	return false
}

type pcapReader struct {
	in      *bufio.Reader
	records *pcapgo.Reader
	link    uint16
	// tick is the unit of a record's fraction of a second. It is 0 for a big-endian file.
	tick Time
}

func newPcapReader(in *bufio.Reader) (*pcapReader, error) {
	r := &pcapReader{in: in}
	return r, r.readHeader()
}

func (r *pcapReader) readHeader() error {
	header, err := r.in.Peek(pcapHeaderSize)
	if err != nil {
		return io.ErrUnexpectedEOF
	}
	var order binary.ByteOrder = binary.LittleEndian
	if header[0] == pcapBigMicros[0] {
		order = binary.BigEndian
	}
	switch string(header[:magicSize]) {
	case pcapLittleMicros:
		r.tick = 1000
	case pcapLittleNanos:
		r.tick = 1
	default:
		r.tick = 0
	}
	// pcapgo keeps only 8 bits of the link type.
	r.link = uint16(order.Uint32(header[pcapLinkAt:]))
	if !knownLink(r.link) {
		return unknownLinkError(r.link)
	}
	r.records, err = pcapgo.NewReader(r.in)
	if err != nil {
		return prose.Errorf("pcap header: %w", err)
	}
	r.records.SetSnaplen(maxPacket) // the header's own is often wrong
	return nil
}

// takeBuffered spares pcapgo's copy of the packet in the usual case: a sound little-endian
// record that is whole in the buffer. It reports whether the next record was such a one.
func (r *pcapReader) takeBuffered(p *Packet) bool {
	const fractionAt, capturedAt, lengthAt, dataAt = 4, 8, 12, 16
	record := buffered(r.in)
	if r.tick == 0 || len(record) < dataAt || isPcap(record[:magicSize]) {
		return false
	}
	captured := binary.LittleEndian.Uint32(record[capturedAt:])
	length := binary.LittleEndian.Uint32(record[lengthAt:])
	if captured > length || captured > uint32(len(record)-dataAt) {
		return false
	}
	seconds := binary.LittleEndian.Uint32(record)
	fraction := binary.LittleEndian.Uint32(record[fractionAt:])
	*p = Packet{
		Time:   Time(seconds)*1e9 + Time(fraction)*r.tick,
		Data:   record[dataAt : dataAt+captured],
		Length: int32(length),
		Link:   r.link,
	}
	_, _ = r.in.Discard(dataAt + int(captured)) // the bytes are there
	return true
}

func (r *pcapReader) next(p *Packet) error {
	if r.takeBuffered(p) {
		return nil
	}
	start, err := r.in.Peek(magicSize)
	for isPcap(start) { // files joined with cat
		err = r.readHeader()
		if err != nil {
			return err
		}
		start, err = r.in.Peek(magicSize)
	}
	if len(start) == 0 {
		return err
	}
	data, info, err := r.records.ZeroCopyReadPacketData()
	if err == io.EOF {
		return io.ErrUnexpectedEOF
	}
	*p = Packet{
		Time:   Time(info.Timestamp.UnixNano()),
		Data:   data,
		Length: int32(info.Length),
		Link:   r.link,
	}
	return err
}
