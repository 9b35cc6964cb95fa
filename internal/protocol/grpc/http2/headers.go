package http2

import "rmqsniff/internal/protocol/grpc/hpack"

// headerReader gathers a HEADERS frame and the CONTINUATION frames after it, and decodes them.
type headerReader struct {
	first  frameHeader
	isOpen bool // a CONTINUATION frame has to come next
	block  []byte

	decoder  hpack.Decoder
	decoded  []hpack.Header
	isFaulty bool // the latest block did not decode to its end
}

// allows reports whether that frame may come next.
func (h *headerReader) allows(next frameHeader) bool {
	if h.isOpen {
		return next.kind == continuationFrame && next.stream == h.first.stream
	}
	return next.kind != continuationFrame
}

// add takes a frame's payload. It reports false if that is malformed or too large.
func (h *headerReader) add(frame frameHeader, payload []byte) bool {
	if frame.kind == headersFrame {
		block, ok := frame.blockIn(payload)
		if !ok {
			return false
		}
		h.first = frame
		h.block = h.block[:0]
		payload = block
	}
	h.block = append(h.block, payload...)
	h.isOpen = !frame.has(endHeadersFlag)
	return len(h.block) <= maxHeaderBlock
}

// decode returns the headers of the whole block, or those before a fault in it.
// The frames after such a fault are still good, so reading goes on.
func (h *headerReader) decode() []hpack.Header {
	var err error
	h.decoded, err = h.decoder.Decode(h.decoded[:0], h.block)
	h.isFaulty = err != nil
	return h.decoded
}

// forget is called when frames may have been missed.
func (h *headerReader) forget() {
	h.isOpen = false
	h.decoder.Forget()
}

func (h *headerReader) held() int {
	const decodedSize = 32
	return cap(h.block) + h.decoder.Size() + cap(h.decoded)*decodedSize
}
