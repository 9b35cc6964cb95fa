package capture

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"io"
	"slices"
	"strings"

	"github.com/google/gopacket"
	"github.com/google/gopacket/layers"
	"github.com/google/gopacket/pcapgo"

	"rmqsniff/internal/prose"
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
	// Whole, if set before Finish, tells a reader of a pcapng excerpt what was not left out.
	Whole Whole
	// Comment, if set before the first packet, is shown by Wireshark among the
	// properties of a pcapng file. It is cut to 32 KiB.
	Comment string

	format Format
	out    holdingWriter
	links  []uint16 // in pcapng, one interface each
	names  []Name   // not yet written
	// saidMoved is set once the file says that its times were changed.
	saidMoved bool
	// saidDropped is the count of drops that the file has so far.
	saidDropped int64
	pcap        *pcapgo.Writer
	pcapng      *pcapgo.NgWriter
}

const (
	writeBuffer = 256 << 10
	// writtenSnaplen is the largest packet that libpcap and Wireshark accept in a file.
	writtenSnaplen = 262144
)

//prose:verbatim these are written into files, and read from them
const (
	// excerptComment begins the comment of an excerpt's section.
	excerptComment = "Only the packets that matched a filter were saved."
	// movedComment comes before the first packet whose time was changed.
	movedComment = "rmqsniff repaired times from this packet on, so they are not all as captured."
)

var (
	errNoOutput    = prose.Errorf("the writer has no output; make it with NewWriter")
	errMovedInPcap = prose.Errorf("the packets' times were corrected, which a pcap file cannot say; use a name that ends in .pcapng")
)

// NewWriter returns a Writer on w.
func NewWriter(w io.Writer, format Format) *Writer {
	writer := &Writer{format: format}
	if w != nil {
		writer.out.buffered = bufio.NewWriterSize(w, writeBuffer)
	}
	return writer
}

// Write adds a packet, cut to 256 KiB. If its time was changed, a pcapng file says so.
// Pcap cannot, and gets the time as it was captured.
func (w *Writer) Write(p *Packet) error { return w.WriteCommented(p, "") }

// WriteCommented is Write with a comment that Wireshark shows at the packet.
// Pcap cannot hold one, and leaves it out.
func (w *Writer) WriteCommented(p *Packet, comment string) error {
	if p == nil {
		return prose.Errorf("no packet to write")
	}
	index := slices.Index(w.links, p.Link)
	if index < 0 {
		index = len(w.links)
		err := w.addLink(p.Link)
		if err != nil {
			return err
		}
	}
	data := p.Data[:min(len(p.Data), writtenSnaplen)]
	info := gopacket.CaptureInfo{
		Timestamp:      p.Time.Std(),
		CaptureLength:  len(data),
		Length:         max(int(p.Length), len(p.Data)),
		InterfaceIndex: index,
	}
	if w.format == Pcap {
		if p.Moved && p.Repair == 0 {
			return errMovedInPcap
		}
		info.Timestamp = info.Timestamp.Add(-p.Repair)
		return w.pcap.WritePacket(info, data)
	}
	if p.Moved && !w.saidMoved {
		w.saidMoved = true
		err := w.writeComments([]string{movedComment})
		if err != nil {
			return err
		}
		comment = strings.TrimSpace(comment + "\n" + movedComment) // here Wireshark shows it
	}
	if comment == "" {
		return w.pcapng.WritePacket(info, data)
	}
	return w.writeBlock(encodeCommentedPacket(info, data, comment))
}

// writeBlock writes a block of our own making after those that pcapgo holds.
func (w *Writer) writeBlock(block []byte) error {
	err := w.pcapng.Flush()
	if err != nil {
		return err
	}
	_, err = w.out.Write(block)
	return err
}

// WriteNames adds names for addresses, which Wireshark and rmqsniff then show. It may be
// called at any time. Pcap cannot hold names, and leaves them out.
func (w *Writer) WriteNames(names []Name) error {
	if w.format == Pcap {
		return nil
	}
	w.names = append(w.names, names...)
	if w.pcapng == nil {
		return nil // they follow the file's header
	}
	return w.writeWaitingNames()
}

func (w *Writer) writeWaitingNames() error {
	const namesPerBlock = 1000
	for names := range slices.Chunk(w.names, namesPerBlock) {
		err := w.writeBlock(encodeNames(names))
		if err != nil {
			return err
		}
	}
	w.names = nil
	return nil
}

// Flush writes out what is buffered, and Dropped if that has grown. The output then ends at a packet's end.
func (w *Writer) Flush() error {
	if w.out.buffered == nil {
		return errNoOutput
	}
	if w.pcapng != nil {
		err := cmp.Or(w.writeDrops(), w.pcapng.Flush())
		if err != nil {
			return err
		}
	}
	return w.out.buffered.Flush()
}

// Finish flushes, and makes the output a valid capture even if it has no packet.
func (w *Writer) Finish() error {
	if len(w.links) == 0 {
		err := w.addLink(linkEthernet)
		if err != nil {
			return err
		}
	}
	err := w.writeComments(w.Whole.comments())
	if err != nil {
		return err
	}
	return w.Flush()
}

func (w *Writer) writeDrops() error {
	if w.Dropped <= w.saidDropped {
		return nil
	}
	w.saidDropped = w.Dropped
	drops := pcapgo.NgInterfaceStatistics{
		PacketsReceived: pcapgo.NgNoValue64,
		PacketsDropped:  uint64(w.Dropped),
	}
	return w.pcapng.WriteInterfaceStats(0, drops)
}

// writeComments writes comments about the whole file. Pcap cannot hold them, and leaves them out.
func (w *Writer) writeComments(comments []string) error {
	const commentsPerBlock = 100
	if w.pcapng == nil {
		return nil
	}
	for some := range slices.Chunk(comments, commentsPerBlock) {
		err := w.writeBlock(encodeComments(some))
		if err != nil {
			return err
		}
	}
	return nil
}

// addLink writes the header that packets of this link type need.
func (w *Writer) addLink(link uint16) error {
	switch {
	case w.format != Pcap && w.format != Pcapng:
		return prose.Errorf("unknown file format %s", w.format)
	case w.format == Pcap && w.pcap != nil:
		return prose.Errorf("the packets have several link types, which pcap cannot hold; use a name that ends in .pcapng")
	}
	err := w.Flush()
	if err != nil {
		return err
	}

	// pcapgo writes only 8 bits of the link type, so the header is held back and corrected.
	var header bytes.Buffer
	w.out.held = &header
	err = w.writeHeader(layers.LinkType(link))
	w.out.held = nil
	if err != nil {
		return err
	}
	binary.LittleEndian.PutUint16(w.linkField(header.Bytes()), link)
	_, err = w.out.Write(header.Bytes())
	if err != nil {
		return err
	}
	w.links = append(w.links, link)
	return w.writeWaitingNames()
}

func (w *Writer) writeHeader(link layers.LinkType) error {
	if w.format == Pcap {
		w.pcap = pcapgo.NewWriter(&w.out)
		return w.pcap.WriteFileHeader(writtenSnaplen, link)
	}
	const nanoseconds = 9
	description := pcapgo.NgInterface{LinkType: link, TimestampResolution: nanoseconds}
	var err error
	if w.pcapng == nil {
		section := pcapgo.NgSectionInfo{Application: "rmqsniff", Comment: w.sectionComment()}
		w.pcapng, err = pcapgo.NewNgWriterInterface(&w.out, description, pcapgo.NgWriterOptions{SectionInfo: section})
	} else {
		_, err = w.pcapng.AddInterface(description)
	}
	if err != nil {
		return err
	}
	return w.pcapng.Flush()
}

func (w *Writer) sectionComment() string {
	if w.Excerpt {
		return fitText(strings.TrimSpace(excerptComment + "\n" + w.Comment))
	}
	return fitText(w.Comment)
}

// linkField returns the header from its link type on.
func (w *Writer) linkField(header []byte) []byte {
	if w.format == Pcap {
		return header[pcapLinkAt:]
	}
	// The interface is the last block, and the link type begins its body.
	size := int(binary.LittleEndian.Uint32(header[len(header)-blockTrailer:]))
	return header[len(header)-size+blockBodyAt:]
}

// holdingWriter writes to held while that is set, and otherwise to buffered.
type holdingWriter struct {
	buffered *bufio.Writer
	held     *bytes.Buffer
}

func (h *holdingWriter) Write(b []byte) (int, error) {
	if h.held != nil {
		return h.held.Write(b)
	}
	return h.buffered.Write(b)
}
