package http2

import "encoding/binary"

// Preface is what a client sends first.
const Preface = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"

const headerSize = 9

// frameType is the kind of a frame (RFC 9113, section 6).
type frameType uint8

const (
	dataFrame frameType = iota
	headersFrame
	priorityFrame
	resetFrame
	settingsFrame
	pushPromiseFrame
	pingFrame
	goAwayFrame
	windowUpdateFrame
	continuationFrame
)

// The flags of frames.
const (
	endStreamFlag  = 0x01
	ackFlag        = 0x01 // of SETTINGS and PING
	endHeadersFlag = 0x04
	paddedFlag     = 0x08
	priorityFlag   = 0x20
)

// The sizes of payloads, or of their fixed parts.
const (
	prioritySize = 5
	wordSize     = 4
	settingSize  = 6
	pingSize     = 8
	goAwaySize   = 8

	// defaultMaxFrame is the largest payload, unless the receiver has allowed more.
	defaultMaxFrame = 16 << 10
	// maxHeaderBlock is the most compressed header bytes that are read for one call.
	maxHeaderBlock = 64 << 10
)

// frameHeader is the fixed part of a frame.
type frameHeader struct {
	length int // of the payload
	kind   frameType
	flags  uint8
	stream uint32
}

func parseFrameHeader(b []byte) frameHeader {
	return frameHeader{
		length: int(binary.BigEndian.Uint32(b) >> 8),
		kind:   frameType(b[3]),
		flags:  b[4],
		stream: binary.BigEndian.Uint32(b[5:]),
	}
}

func (h frameHeader) has(flag uint8) bool { return h.flags&flag != 0 }

func (h frameHeader) hasOnly(flags uint8) bool { return h.flags&^flags == 0 }

// isPlausible reports whether a gRPC peer could have sent the frame. Only clients open
// streams in gRPC, and so every stream has an odd number.
func (h frameHeader) isPlausible() bool {
	const reservedBit = 1 << 31
	ofCall := h.stream%2 == 1 && h.stream < reservedBit
	ofConnection := h.stream == 0
	switch h.kind {
	case dataFrame:
		return ofCall && h.hasOnly(endStreamFlag|paddedFlag)
	case headersFrame:
		hasItsFlags := h.hasOnly(endStreamFlag | endHeadersFlag | paddedFlag | priorityFlag)
		return ofCall && hasItsFlags && h.length <= maxHeaderBlock
	case continuationFrame:
		return ofCall && h.hasOnly(endHeadersFlag) && h.length <= maxHeaderBlock
	case priorityFrame:
		return ofCall && h.length == prioritySize
	case resetFrame:
		return ofCall && h.length == wordSize
	case settingsFrame:
		return ofConnection && h.hasOnly(ackFlag) && h.length%settingSize == 0 && h.length <= defaultMaxFrame
	case pingFrame:
		return ofConnection && h.hasOnly(ackFlag) && h.length == pingSize
	case goAwayFrame:
		return ofConnection && h.length >= goAwaySize && h.length <= defaultMaxFrame
	case windowUpdateFrame:
		return (ofCall || ofConnection) && h.length == wordSize
	case pushPromiseFrame:
		return false
	}
	return ofConnection && h.length <= defaultMaxFrame // an extension, which is skipped
}

// blockIn returns the compressed headers in the payload of a HEADERS frame.
func (h frameHeader) blockIn(payload []byte) (block []byte, ok bool) {
	start := 0
	padding := 0
	if h.has(paddedFlag) && len(payload) > 0 {
		padding = int(payload[0])
		start++
	}
	if h.has(priorityFlag) {
		start += prioritySize
	}
	end := len(payload) - padding
	if start > end {
		return nil, false
	}
	return payload[start:end], true
}
