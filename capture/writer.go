package capture

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/google/gopacket"
	"github.com/google/gopacket/layers"
	"github.com/google/gopacket/pcapgo"
)

// Format is a file format for packets.
type Format uint8

// The formats that are written. Pcap has microseconds and one link type.
const (
	Pcapng Format = iota
	Pcap
)

// Writer writes packets. Nothing is certain to have been written before Flush.
type Writer struct {
	// Excerpt, if set before the first packet, tells a reader that others were left out on
	// purpose. Dropped tells it how many the kernel dropped. Only pcapng can hold the two.
	Excerpt bool
	Dropped int64

	format Format
	out    linkPatcher
	links  []uint16 // in pcapng, one interface each
	pcap   *pcapgo.Writer
	pcapng *pcapgo.NgWriter
}

// NewWriter returns a Writer on w.
func NewWriter(w io.Writer, format Format) *Writer {
	return &Writer{format: format, out: linkPatcher{Writer: bufio.NewWriterSize(w, 256<<10)}}
}

// Write adds a packet, cut to 256 KiB.
func (w *Writer) Write(p *Packet) error {
	index := slices.Index(w.links, p.Link)
	if index < 0 {
		index = len(w.links)
		if err := w.addLink(p.Link); err != nil {
			return err
		}
	}
	data := p.Data[:min(len(p.Data), writtenSnaplen)]
	info := gopacket.CaptureInfo{Timestamp: p.Time.Std(), CaptureLength: len(data), Length: max(int(p.Length), len(p.Data)), InterfaceIndex: index}
	if w.format == Pcap {
		return w.pcap.WritePacket(info, data)
	}
	return w.pcapng.WritePacket(info, data)
}

// Flush writes out what is buffered. The output then ends at a packet's end.
func (w *Writer) Flush() error {
	if w.pcapng != nil {
		if err := w.pcapng.Flush(); err != nil {
			return err
		}
	}
	return w.out.Flush()
}

// Finish flushes, and makes the output a valid capture even if it has no packet.
func (w *Writer) Finish() error {
	if len(w.links) == 0 {
		if err := w.addLink(linkEthernet); err != nil {
			return err
		}
	}
	if w.pcapng != nil && w.Dropped > 0 {
		drops := pcapgo.NgInterfaceStatistics{PacketsReceived: pcapgo.NgNoValue64, PacketsDropped: uint64(w.Dropped)}
		if err := w.pcapng.WriteInterfaceStats(0, drops); err != nil {
			return err
		}
	}
	return w.Flush()
}

// excerptComment is the comment of an excerpt's section.
const excerptComment = "Only the packets that matched a filter were saved."

// writtenSnaplen is the largest packet that libpcap and Wireshark accept in a file.
const writtenSnaplen = 262144

func (w *Writer) addLink(link uint16) (err error) {
	if w.format == Pcap && w.pcap != nil {
		return errors.New("the packets have several link types, which pcap cannot hold; use a name that ends in .pcapng")
	}
	if err := w.Flush(); err != nil {
		return err
	}
	w.links, w.out.holding = append(w.links, link), true
	description := pcapgo.NgInterface{LinkType: layers.LinkType(link), TimestampResolution: 9}
	switch {
	case w.format == Pcap:
		w.pcap = pcapgo.NewWriter(&w.out)
		err = w.pcap.WriteFileHeader(writtenSnaplen, description.LinkType)
	case w.pcapng == nil:
		section := pcapgo.NgSectionInfo{Application: "rmqsniff"}
		if w.Excerpt {
			section.Comment = excerptComment
		}
		w.pcapng, err = pcapgo.NewNgWriterInterface(&w.out, description, pcapgo.NgWriterOptions{SectionInfo: section})
	default:
		_, err = w.pcapng.AddInterface(description)
	}
	if err == nil {
		err = w.Flush()
	}
	if err != nil {
		return err
	}
	header, at := w.out.held, 20
	if w.format == Pcapng { // the interface is the last block
		at = len(header) - int(binary.LittleEndian.Uint32(header[len(header)-4:])) + 8
	}
	binary.LittleEndian.PutUint16(header[at:], link)
	w.out.held, w.out.holding = nil, false
	_, err = w.out.Write(header)
	return err
}

// linkPatcher can hold back a header, in which pcapgo writes only 8 bits of the link type.
type linkPatcher struct {
	*bufio.Writer
	holding bool
	held    []byte
}

func (p *linkPatcher) Write(b []byte) (int, error) {
	if !p.holding {
		return p.Writer.Write(b)
	}
	p.held = append(p.held, b...)
	return len(b), nil
}
