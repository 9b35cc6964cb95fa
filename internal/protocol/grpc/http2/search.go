package http2

import (
	"bytes"
	"encoding/binary"

	"rmqsniff/codec"
	"rmqsniff/internal/protocol/grpc/hpack"
	"rmqsniff/reassembly"
)

// A Reader that does not know where a frame begins looks for an anchor: a frame that shows
// by its own bytes that it is one. Every call begins with such a frame, so the bytes before
// an anchor are only the ends of calls whose beginnings are lost.

const (
	// maxAnchor bounds the wait for a frame that may be an anchor. Real headers have under 1 KiB.
	maxAnchor = 4 << 10
	// After maxSkipped bytes without any frame, a connection is taken for another protocol.
	// A capture may begin in the middle of several messages of 4 MiB.
	maxSkipped = 16 << 20
	// prefixSize is that of what gRPC puts before each message.
	prefixSize = 1 + wordSize
)

// search holds the bytes that may begin an anchor, and the chunks that they came in.
type search struct {
	// chunks are those that data is made of. Only the lengths of their own Data count.
	chunks  []reassembly.Chunk
	data    []byte
	isOwned bool // data is a copy, and does not point into a caller's chunk
	skipped int64
	// isAtEdge is set while data begins right after a hole, or at the start of the capture.
	isAtEdge bool
}

func (s *search) held() int {
	const chunkSize = 80
	return cap(s.data) + cap(s.chunks)*chunkSize
}

// add adds a chunk from that byte on.
func (s *search) add(chunk *reassembly.Chunk, from int) {
	rest := restOf(chunk, from)
	s.chunks = append(s.chunks, rest)
	if len(s.data) == 0 {
		s.data = rest.Data
		s.isOwned = false
		return
	}
	s.own()
	s.data = append(s.data, rest.Data...)
}

func (s *search) own() {
	if !s.isOwned {
		s.data = bytes.Clone(s.data)
		s.isOwned = true
	}
}

// skip lets go of the first bytes.
func (s *search) skip(size int) {
	s.skipped += int64(size)
	s.isAtEdge = s.isAtEdge && size == 0
	s.data = s.data[size:]
	if len(s.data) == 0 {
		s.data = nil
		clear(s.chunks)
		s.chunks = s.chunks[:0]
		return
	}
	for size >= len(s.chunks[0].Data) {
		size -= len(s.chunks[0].Data)
		s.chunks = s.chunks[1:]
	}
	s.chunks[0] = restOf(&s.chunks[0], size)
}

// restOf returns a chunk without its first bytes.
func restOf(chunk *reassembly.Chunk, from int) reassembly.Chunk {
	rest := *chunk
	rest.Data = chunk.Data[from:]
	rest.Offset += int64(from)
	rest.Wire = chunk.WireOf(from, len(chunk.Data))
	return rest
}

// searchOn looks for an anchor in the bytes that have been put aside, and reads on from
// it. isLast says that no bytes will follow those.
func (r *Reader) searchOn(isLast bool) {
	for r.step == searching && len(r.search.data) > 0 {
		start, verdict := r.search.findAnchor(isLast)
		r.search.skip(start)
		if verdict == codec.Yes {
			r.resume()
			continue
		}
		r.search.own()
		if !r.hasFrame && r.search.skipped > maxSkipped {
			r.step = notHTTP2
		}
		return
	}
}

// resume reads the bytes that were put aside, which begin with an anchor.
func (r *Reader) resume() {
	found := r.search
	r.search = search{}
	if !r.hasFrame {
		r.hasFrame = true
		r.handler.Joined(found.skipped, found.chunks[0].Time)
	}
	if r.copier != nil {
		r.copier.isAnchor = true
	}
	r.expectFrame()
	for _, chunk := range found.chunks {
		size := len(chunk.Data)
		chunk.Data = found.data[:size]
		found.data = found.data[size:]
		r.read(&chunk, 0)
	}
}

// findAnchor returns the first place at which an anchor begins, or may begin.
// With the verdict No, that is the end of the data.
func (s *search) findAnchor(isLast bool) (int, codec.Verdict) {
	b := s.data
	if s.isAtEdge && beginsSmallFrame(b) {
		return 0, codec.Yes
	}
	for start := 0; ; start++ {
		// Anchors have less than 64 KiB, so the first byte of their length is zero.
		skipped := bytes.IndexByte(b[start:], 0)
		if skipped < 0 {
			return len(b), codec.No
		}
		start += skipped
		verdict := beginsAnchor(b[start:])
		if verdict == codec.Yes || verdict == codec.Maybe && !isLast {
			return start, verdict
		}
	}
}

// beginsSmallFrame accepts two frames that are too short to prove themselves among other
// bytes. A packet often begins with one, though.
func beginsSmallFrame(b []byte) bool {
	if len(b) < headerSize {
		return false
	}
	frame := parseFrameHeader(b)
	isSmall := frame.kind == windowUpdateFrame || frame.kind == resetFrame
	return isSmall && frame.flags == 0 && frame.isPlausible()
}

func beginsAnchor(b []byte) codec.Verdict {
	if len(b) < headerSize {
		return codec.Maybe
	}
	frame := parseFrameHeader(b)
	payload := b[headerSize:]
	switch {
	case !frame.isPlausible():
		return codec.No
	case frame.kind == pingFrame:
		return codec.Yes // eight of its nine bytes are fixed
	case frame.kind == headersFrame:
		return beginsHeaders(frame, payload)
	case frame.kind == dataFrame:
		return beginsWholeMessages(frame, payload)
	}
	return codec.No
}

// beginsHeaders accepts a HEADERS frame that is a whole block, and decodes.
func beginsHeaders(frame frameHeader, payload []byte) codec.Verdict {
	if frame.length > maxAnchor || !frame.has(endHeadersFlag) {
		return codec.No
	}
	if len(payload) < frame.length {
		return codec.Maybe
	}
	block, ok := frame.blockIn(payload[:frame.length])
	if !ok || len(block) == 0 {
		return codec.No
	}
	var decoder hpack.Decoder
	headers, err := decoder.Decode(nil, block)
	if err != nil {
		return codec.No
	}
	for _, header := range headers {
		if header == (hpack.Header{}) { // zeros decode to this
			return codec.No
		}
	}
	return codec.Yes
}

// beginsWholeMessages accepts a DATA frame that is filled exactly by gRPC messages. Each
// has a byte that says whether it is compressed, its length, and that many bytes.
func beginsWholeMessages(frame frameHeader, payload []byte) codec.Verdict {
	if frame.has(paddedFlag) || frame.length == 0 {
		return codec.No
	}
	for start := 0; start < frame.length; {
		if start > maxAnchor || start+prefixSize > frame.length {
			return codec.No
		}
		if start+prefixSize > len(payload) {
			return codec.Maybe
		}
		size := int64(binary.BigEndian.Uint32(payload[start+1:]))
		room := int64(frame.length - start - prefixSize)
		if payload[start] > 1 || size == 0 || size > room {
			return codec.No
		}
		start += prefixSize + int(size)
	}
	return codec.Yes
}
