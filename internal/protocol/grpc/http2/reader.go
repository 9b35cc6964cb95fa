// Package http2 reads the frames that one end of an HTTP/2 connection sends, as gRPC uses
// them. It can begin at any byte, and carries on after bytes that are missing or wrong.
package http2

import (
	"encoding/binary"

	"rmqsniff/capture"
	"rmqsniff/internal/protocol/grpc/hpack"
	"rmqsniff/reassembly"
)

// Handler is told what a Reader finds. Its arguments are valid only during the call.
type Handler interface {
	// Headers gives a stream's headers or trailers. If they would not decode, it gives those before the fault.
	Headers(stream uint32, headers []hpack.Header, at *Extent)
	// Data gives a stream's next bytes, which may be any part of a DATA frame.
	Data(stream uint32, data []byte, at *Extent)
	// DataMissing says that so many of a stream's next bytes are not in the capture.
	DataMissing(stream uint32, size int, at *Extent)
	// EndStream says that the sender has no more for that stream.
	EndStream(stream uint32, at *Extent)
	// Reset says that the sender has abandoned a stream, with that error code.
	Reset(stream, code uint32, at *Extent)
	// GoAway says that the sender will not serve the streams after lastStream, with an error code and its debug data.
	GoAway(lastStream, code uint32, debug []byte, at *Extent)
	// Lost says that frames of any stream may be missing.
	// The cause is bytes that are malformed, or else a hole.
	Lost(isMalformed bool, at capture.Time)
	// Joined says that reading began in mid-connection, after so many bytes were skipped.
	Joined(skipped int64, at capture.Time)
}

// Extent is where and when some bytes were captured.
type Extent struct {
	// Offset is the place of the first byte in the sender's stream, and Size counts the bytes.
	Offset int64
	Size   int
	Wire   reassembly.Range
	// Start and Time are of the packets with the first and the last byte.
	Start, Time     capture.Time
	Retransmissions int32 // the sender's count at Start
	Encrypted       bool
}

// Extend adds later bytes to e.
func (e *Extent) Extend(later *Extent) {
	if later.Size == 0 {
		return
	}
	if e.Size == 0 {
		*e = *later
		return
	}
	e.Size += later.Size
	e.Wire.End = later.Wire.End
	e.Time = later.Time
}

// step is what a Reader expects next.
type step uint8

const (
	beforeFirstByte step = iota
	inPreface
	inFrameHeader
	inPadLength // of a DATA frame
	inData
	inPayload // of any other frame, or the padding of a DATA frame
	searching
	notHTTP2
)

// Reader reads one direction of a connection.
type Reader struct {
	handler Handler
	step    step
	// hasFrame is set once a frame has shown that this is HTTP/2.
	hasFrame bool

	frame   frameHeader
	left    int    // bytes of the frame's payload that are still to come
	padding int    // the last bytes of those
	buf     []byte // the preface, the frame's header or its payload, as far as it has come
	// extent covers the bytes of the frame that the handler has not been told of.
	extent Extent

	headers headerReader
	search  search
	copier  *copier // nil unless a copy is made
}

// NewReader returns a Reader that tells handler what it finds.
func NewReader(handler Handler) *Reader { return &Reader{handler: handler} }

// IsRuledOut reports whether the bytes have turned out to be something other than HTTP/2.
func (r *Reader) IsRuledOut() bool { return r.step == notHTTP2 }

// Held returns the bytes that r keeps.
func (r *Reader) Held() int { return cap(r.buf) + r.headers.held() + r.search.held() }

// Unfinished returns the TCP offset of the first byte that the handler may yet be told of.
func (r *Reader) Unfinished() (offset int64, ok bool) {
	if r.step == searching && len(r.search.chunks) > 0 {
		return r.search.chunks[0].Wire.Start, true
	}
	return r.extent.Wire.Start, r.extent.Size > 0
}

// Write takes the next bytes.
func (r *Reader) Write(chunk *reassembly.Chunk) {
	if r.step == beforeFirstByte && len(chunk.Data) > 0 {
		r.begin(chunk)
	}
	r.read(chunk, 0)
	r.searchOn(false)
}

func (r *Reader) begin(first *reassembly.Chunk) {
	switch {
	case !first.Opening:
		r.step = searching
		r.search.isAtEdge = true
	case first.Data[0] == Preface[0]:
		r.step = inPreface
	default:
		r.step = inFrameHeader
	}
}

// read reads a chunk from that byte on.
func (r *Reader) read(chunk *reassembly.Chunk, from int) {
	for from < len(chunk.Data) {
		switch r.step {
		case notHTTP2:
			return
		case searching:
			r.search.add(chunk, from)
			return
		}
		size := min(r.wanted(), len(chunk.Data)-from)
		r.extent.Extend(&Extent{
			Offset:          chunk.Offset + int64(from),
			Size:            size,
			Wire:            chunk.WireOf(from, from+size),
			Start:           chunk.Start,
			Time:            chunk.Time,
			Retransmissions: chunk.Retransmissions,
			Encrypted:       chunk.Encrypted,
		})
		r.take(chunk.Data[from : from+size])
		from += size
	}
}

// wanted returns how many bytes would complete the present step.
func (r *Reader) wanted() int {
	switch r.step {
	case inPreface:
		return len(Preface) - len(r.buf)
	case inFrameHeader:
		return headerSize - len(r.buf)
	case inPadLength:
		return 1
	case inData:
		return r.left - r.padding
	}
	return r.left
}

// take takes at most the bytes that are wanted.
func (r *Reader) take(b []byte) {
	switch r.step {
	case inPreface:
		r.buf = append(r.buf, b...)
		if string(r.buf) != Preface[:len(r.buf)] {
			r.step = notHTTP2
		} else if len(r.buf) == len(Preface) {
			r.hasFrame = true
			r.copyLatest(r.buf)
			r.expectFrame()
		}
	case inFrameHeader:
		r.buf = append(r.buf, b...)
		if len(r.buf) == headerSize {
			r.beginFrame()
		}
	case inPadLength:
		r.copyLatest(b)
		r.padding = int(b[0])
		r.step = inData
		r.advance(1)
	case inData:
		r.handler.Data(r.frame.stream, b, &r.extent)
		r.extent.Size = 0
		r.advance(len(b))
	case inPayload:
		r.buf = append(r.buf, b...)
		r.advance(len(b))
	}
}

func (r *Reader) expectFrame() {
	r.step = inFrameHeader
	r.buf = r.buf[:0]
	if !r.headers.isOpen {
		r.extent.Size = 0
	}
}

func (r *Reader) beginFrame() {
	r.frame = parseFrameHeader(r.buf)
	isPlausible := r.frame.isPlausible() && r.headers.allows(r.frame)
	isSettings := isPlausible && r.frame.kind == settingsFrame
	if !r.hasFrame && !isSettings {
		r.step = notHTTP2 // a server begins with its settings
		return
	}
	r.hasFrame = true
	if !isPlausible {
		r.loseMalformed()
		return
	}

	r.copyFrameHeader()
	r.buf = r.buf[:0]
	r.left = r.frame.length
	r.padding = 0
	switch {
	case r.frame.kind != dataFrame:
		r.step = inPayload
	case r.frame.has(paddedFlag):
		r.step = inPadLength
	default:
		r.step = inData
	}
	r.advance(0)
}

// advance counts bytes of the payload, and ends the frame after its last.
func (r *Reader) advance(size int) {
	r.left -= size
	switch {
	case r.left < r.padding && r.step == inData:
		r.loseMalformed()
	case r.left == 0:
		r.endFrame()
	case r.left == r.padding && r.step == inData:
		r.step = inPayload
	}
}

func (r *Reader) endFrame() {
	r.copyPayload()
	stream := r.frame.stream
	switch r.frame.kind {
	case dataFrame:
		if r.frame.has(endStreamFlag) {
			r.handler.EndStream(stream, &r.extent)
		}
	case headersFrame, continuationFrame:
		if !r.headers.add(r.frame, r.buf) {
			r.loseMalformed()
			return
		}
		if !r.headers.isOpen {
			r.endHeaders()
		}
	case resetFrame:
		r.handler.Reset(stream, binary.BigEndian.Uint32(r.buf), &r.extent)
	case goAwayFrame:
		lastStream, code := binary.BigEndian.Uint32(r.buf), binary.BigEndian.Uint32(r.buf[wordSize:])
		r.handler.GoAway(lastStream, code, r.buf[goAwaySize:], &r.extent)
	}
	r.expectFrame()
}

func (r *Reader) endHeaders() {
	first := r.headers.first
	headers := r.headers.decode()
	r.copyHeaders()
	r.handler.Headers(first.stream, headers, &r.extent)
	r.extent.Size = 0
	if first.has(endStreamFlag) {
		r.handler.EndStream(first.stream, &r.extent)
	}
}

// Hole says that the next bytes are not in the capture.
func (r *Reader) Hole(hole reassembly.Hole) {
	r.searchOn(true)
	if r.step == notHTTP2 {
		return
	}
	staysInData := r.step == inData && !hole.Estimated && hole.Size <= int64(r.wanted())
	if !staysInData {
		r.lose()
		r.search.isAtEdge = true
		r.handler.Lost(false, hole.Time)
		return
	}

	size := int(hole.Size)
	end := r.extent.Wire.End
	r.extent.Extend(&Extent{
		Offset: hole.Offset,
		Size:   size,
		Wire:   reassembly.Range{Start: end, End: end + hole.Size},
		Start:  hole.Time,
		Time:   hole.Time,
	})
	r.handler.DataMissing(r.frame.stream, size, &r.extent)
	r.extent.Size = 0
	r.advance(size)
}

// End says that no more bytes will come.
func (r *Reader) End() { r.searchOn(true) }

func (r *Reader) loseMalformed() {
	at := r.extent.Time
	r.lose()
	r.handler.Lost(true, at)
}

// lose gives up the present frame, and begins to look for another.
func (r *Reader) lose() {
	r.step = searching
	r.extent.Size = 0
	r.headers.forget()
}
