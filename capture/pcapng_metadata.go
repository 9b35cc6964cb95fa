package capture

import (
	"bytes"
	"fmt"
	"iter"
	"math/bits"
	"net/netip"
	"strings"

	"rmqsniff/internal/prose"
)

// This file reads the bodies of the pcapng blocks that hold no packet.

const maxInterfaces = 1 << 16

// optionHeaderSize is that of an option's code and length.
const optionHeaderSize = 4

// The codes of options that any block may have.
const (
	endOfOptions  = 0
	commentOption = 1
)

type ngInterface struct {
	link           uint16
	snaplen        uint32
	ticksPerSecond uint64
	offsetSeconds  int64
	dropped        int64
}

func (f *ngInterface) time(ticks uint64) Time {
	seconds := int64(ticks/f.ticksPerSecond) + f.offsetSeconds
	// The product may need more than 64 bits.
	high, low := bits.Mul64(ticks%f.ticksPerSecond, 1e9)
	nanos, _ := bits.Div64(high, low, f.ticksPerSecond)
	return Time(seconds*1e9 + int64(nanos))
}

func (r *pcapngReader) interfaceAt(index uint32) (*ngInterface, error) {
	if index >= uint32(len(r.interfaces)) {
		return nil, prose.Errorf("a pcapng block names interface %s of %d", index, len(r.interfaces))
	}
	return &r.interfaces[index], nil
}

func (r *pcapngReader) beginSection(body []byte) {
	const minorVersionAt, optionsAt = 6, 16
	r.interfaces = r.interfaces[:0]
	r.timesMoved = false
	r.metadata.sections++
	r.metadata.stats.Whole = Whole{} // it says nothing of this section
	for _, value := range r.options(body[optionsAt:]) {
		if bytes.HasPrefix(value, []byte(excerptComment)) {
			r.metadata.stats.Excerpt = true
		}
	}
	// pcapgo refuses minor version 2, which is the same format.
	r.order.PutUint16(body[minorVersionAt:], 0)
}

func (r *pcapngReader) addInterface(body []byte) error {
	const snaplenAt, optionsAt = 4, 8
	const resolutionOption, offsetOption = 9, 14
	if len(r.interfaces) == maxInterfaces {
		return prose.Errorf("more than %d pcapng interfaces", maxInterfaces)
	}
	added := ngInterface{
		link:           r.order.Uint16(body),
		snaplen:        r.order.Uint32(body[snaplenAt:]),
		ticksPerSecond: 1e6,
	}
	if added.snaplen == 0 || added.snaplen > maxPacket {
		added.snaplen = maxPacket
		r.order.PutUint32(body[snaplenAt:], maxPacket) // pcapgo allocates this much
	}
	for code, value := range r.options(body[optionsAt:]) {
		switch {
		case code == offsetOption && len(value) == 8:
			added.offsetSeconds = int64(r.order.Uint64(value))
		case code == resolutionOption && len(value) == 1:
			var err error
			added.ticksPerSecond, err = ticksPerSecond(value[0])
			if err != nil {
				return err
			}
		}
	}
	r.interfaces = append(r.interfaces, added)
	return nil
}

// ticksPerSecond reads a time resolution, which is a power of 10 or of 2.
func ticksPerSecond(resolution byte) (uint64, error) {
	const isBinary = 0x80
	base := uint64(10)
	if resolution&isBinary != 0 {
		base = 2
	}
	ticks := uint64(1)
	for range resolution &^ isBinary {
		var overflow uint64
		overflow, ticks = bits.Mul64(ticks, base)
		if overflow != 0 {
			return 0, prose.Errorf("a pcapng interface has the impossible time resolution %s", fmt.Sprintf("%#x", resolution))
		}
	}
	return ticks, nil
}

// readStatistics takes the count of dropped packets, and what our own comments say of the file.
func (r *pcapngReader) readStatistics(body []byte) error {
	const optionsAt, droppedOption = 12, 5
	ifc, err := r.interfaceAt(r.order.Uint32(body))
	if err != nil {
		return err
	}
	for code, value := range r.options(body[optionsAt:]) {
		if code == commentOption && bytes.HasPrefix(value, []byte(movedComment)) {
			r.noteMovedTimes()
		}
		isOnlyInput := r.metadata.sections == 1 && r.metadata.stats.Files <= 1
		if code == commentOption && isOnlyInput {
			r.metadata.stats.Whole.addComment(value)
		}
		if code == droppedOption && len(value) == 8 {
			// Each block gives the total since the capture began.
			total := max(ifc.dropped, int64(r.order.Uint64(value)))
			r.metadata.stats.Dropped += total - ifc.dropped
			ifc.dropped = total
		}
	}
	return nil
}

func (r *pcapngReader) noteMovedTimes() {
	r.timesMoved = true
	stats := &r.metadata.stats
	if !stats.saidMoved {
		stats.saidMoved = true
		stats.warn("the file says that rmqsniff repaired its times before it was saved, so they are not all as captured")
	}
}

// The kinds of record in a block of names. Each is an address and names that end in a zero byte.
const (
	ipv4NameRecord = 1
	ipv6NameRecord = 2
)

// pcapng has no record for a process. We keep one as a comment on a block of names:
// processComment, the client's socket, a space and the process.
//
//prose:verbatim it is written into files, and read from them
const processComment = "process of "

// readNames takes the first name of each address. The records are laid out as options are.
func (r *pcapngReader) readNames(body []byte) {
	recordsSize := optionHeaderSize // of the one that ends them
	for kind, value := range r.options(body) {
		recordsSize += optionHeaderSize + padded(len(value))
		var addressSize int
		switch kind {
		case ipv4NameRecord:
			addressSize = 4
		case ipv6NameRecord:
			addressSize = 16
		default:
			continue
		}
		name, _, _ := bytes.Cut(skip(value, addressSize), []byte{0})
		if len(name) > 0 {
			addr, _ := netip.AddrFromSlice(value[:addressSize]) // both sizes are valid
			r.metadata.names = append(r.metadata.names, Name{Addr: addr, Name: string(name)})
		}
	}
	r.readProcesses(skip(body, recordsSize))
}

func (r *pcapngReader) readProcesses(options []byte) {
	for code, value := range r.options(options) {
		text, isProcess := strings.CutPrefix(string(value), processComment)
		socketText, process, _ := strings.Cut(text, " ")
		socket, err := netip.ParseAddrPort(socketText)
		if code == commentOption && isProcess && err == nil && socket.Port() != 0 {
			r.metadata.names = append(r.metadata.names, Name{Addr: socket.Addr(), Port: socket.Port(), Name: process})
		}
	}
}

func (r *pcapngReader) readSecrets(body []byte) {
	const tlsKeyLog, lengthAt, dataAt = 0x544c534b, 4, 8
	length := r.order.Uint32(body[lengthAt:])
	data := body[dataAt:]
	if r.order.Uint32(body) == tlsKeyLog && length <= uint32(len(data)) {
		r.metadata.secrets = append(r.metadata.secrets, bytes.Clone(data[:length]))
	}
}

// options yields the code and value of each option in b, as far as they fit in it.
func (r *pcapngReader) options(b []byte) iter.Seq2[uint16, []byte] {
	return func(yield func(uint16, []byte) bool) {
		for len(b) >= optionHeaderSize {
			code := r.order.Uint16(b)
			size := int(r.order.Uint16(b[2:]))
			b = b[optionHeaderSize:]
			if code == endOfOptions || size > len(b) {
				return
			}
			if !yield(code, b[:size]) {
				return
			}
			b = skip(b, padded(size))
		}
	}
}
