package capture

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"

	"github.com/google/gopacket/pcapgo"
)

func isPcap(magic []byte) bool {
	switch string(magic) {
	case "\xd4\xc3\xb2\xa1", "\x4d\x3c\xb2\xa1", "\xa1\xb2\xc3\xd4", "\xa1\xb2\x3c\x4d":
		return true
	}
	return false
}

type pcapReader struct {
	in      *bufio.Reader
	records *pcapgo.Reader
	link    uint16
}

func newPcapReader(in *bufio.Reader) (*pcapReader, error) {
	r := &pcapReader{in: in}
	return r, r.readHeader()
}

func (r *pcapReader) readHeader() error {
	header, err := r.in.Peek(24)
	if err != nil {
		return io.ErrUnexpectedEOF
	}
	// pcapgo keeps only 8 bits of the link type.
	if r.link = binary.LittleEndian.Uint16(header[20:]); header[0] == 0xa1 {
		r.link = binary.BigEndian.Uint16(header[22:])
	}
	if !knownLink(r.link) {
		return unknownLinkError(r.link)
	}
	if r.records, err = pcapgo.NewReader(r.in); err != nil {
		return fmt.Errorf("pcap header: %w", err)
	}
	r.records.SetSnaplen(maxPacket) // the header's own is often wrong
	return nil
}

func (r *pcapReader) next(p *Packet) error {
	start, err := r.in.Peek(4)
	for isPcap(start) { // files joined with cat
		if err := r.readHeader(); err != nil {
			return err
		}
		start, err = r.in.Peek(4)
	}
	if len(start) == 0 {
		return err
	}
	data, info, err := r.records.ZeroCopyReadPacketData()
	if err == io.EOF {
		return io.ErrUnexpectedEOF
	}
	*p = Packet{Time: Time(info.Timestamp.UnixNano()), Data: data, Length: int32(info.Length), Link: r.link}
	return err
}
