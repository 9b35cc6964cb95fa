package codec

import (
	"bytes"
	"encoding/binary"
	"fmt"
)

// Offsets within a binary header. The remark is followed by the length of the
// extFields, and then by the extFields.
const (
	binaryCodeAt         = 0
	binaryLanguageAt     = 2
	binaryVersionAt      = 3
	binaryOpaqueAt       = 5
	binaryFlagAt         = 9
	binaryRemarkLengthAt = 13
	binaryRemarkAt       = 17

	// BinaryFixedSize is the size of a binary header with no remark and no extFields.
	BinaryFixedSize = binaryRemarkAt + wordSize
)

var binarySpans = Spans{
	Code:     spanOf(PrefixSize+binaryCodeAt, PrefixSize+binaryLanguageAt),
	Language: spanOf(PrefixSize+binaryLanguageAt, PrefixSize+binaryVersionAt),
	Version:  spanOf(PrefixSize+binaryVersionAt, PrefixSize+binaryOpaqueAt),
	Opaque:   spanOf(PrefixSize+binaryOpaqueAt, PrefixSize+binaryFlagAt),
	Flag:     spanOf(PrefixSize+binaryFlagAt, PrefixSize+binaryRemarkLengthAt),
}

// decodeBinaryHeader decodes the ROCKETMQ encoding. b is the frame up to its body.
func (c *Command) decodeBinaryHeader(b []byte) error {
	r := cursor{buf: b, off: PrefixSize}
	c.Spans = binarySpans
	c.Code = int32(int16(r.uint16()))
	c.Language = languageName(r.uint8())
	c.Version = int32(int16(r.uint16()))
	c.Opaque = r.int32()
	c.Flag = r.int32()
	remark := r.block()
	c.remark = text{Span: r.placeOf(remark)}

	extSize := int(r.int32())
	if r.err == nil && extSize != r.left() {
		return fmt.Errorf("binary header: extFields claim %d bytes of %d", extSize, r.left())
	}
	for r.more() {
		if len(c.ext) == maxExtFields {
			return errTooManyFields
		}
		var field pair
		key := r.shortBlock()
		field.key.Span = r.placeOf(key)
		field.fingerprint = fingerprintOf(key)
		value := r.block()
		field.value.Span = r.placeOf(value)
		if r.err == nil {
			c.ext = append(c.ext, field)
		}
	}
	if r.err != nil {
		return fmt.Errorf("binary header: %w", r.err)
	}
	return nil
}

// mayBeginBinaryHeader checks the first bytes of a header that has size bytes in all.
func mayBeginBinaryHeader(header []byte, size int) bool {
	const maxLanguage = 63 // far beyond the table, to leave room for new clients
	if size < BinaryFixedSize {
		return false
	}
	if len(header) > binaryLanguageAt && header[binaryLanguageAt] > maxLanguage {
		return false
	}
	if len(header) < binaryRemarkAt {
		return true
	}

	flag := binary.BigEndian.Uint32(header[binaryFlagAt:])
	remarkSize := int64(binary.BigEndian.Uint32(header[binaryRemarkLengthAt:]))
	extSize := int64(size-BinaryFixedSize) - remarkSize
	if flag > FlagResponse|FlagOneway || extSize < 0 {
		return false
	}

	// A remark is text, and every frame's prefix holds a zero. Refusing zeros here
	// means that no real frame is kept waiting inside the remark of a false one.
	remarkEnd := min(binaryRemarkAt+int(remarkSize), len(header))
	if bytes.IndexByte(header[binaryRemarkAt:remarkEnd], 0) >= 0 {
		return false
	}
	rest := header[remarkEnd:]
	return len(rest) < wordSize || int64(binary.BigEndian.Uint32(rest)) == extSize
}
