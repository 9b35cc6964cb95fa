package codec

import (
	"bytes"
	"encoding/binary"
	"fmt"
)

// binaryFixedSize is the size of a binary header with no remark and no extFields.
const binaryFixedSize = 21

var binarySpans = Spans{Code: Span{8, 10}, Language: Span{10, 11}, Version: Span{11, 13}, Opaque: Span{13, 17}, Flag: Span{17, 21}}

// decodeBinaryHeader decodes the ROCKETMQ encoding. b is the frame up to its body.
func (c *Command) decodeBinaryHeader(b []byte) error {
	r := cursor{buf: b, off: PrefixSize}
	c.Spans = binarySpans
	c.Code = int32(int16(r.uint16()))
	c.Language = languageName(r.uint8())
	c.Version = int32(int16(r.uint16()))
	c.Opaque = r.int32()
	c.Flag = r.int32()
	c.remark = plainText(r.last(r.block()))
	if size := int(r.int32()); r.err == nil && size != len(b)-r.off {
		return fmt.Errorf("binary header: extFields claim %d bytes of %d", size, len(b)-r.off)
	}
	for r.more() {
		if len(c.ext) == maxExtFields {
			return errTooManyFields
		}
		key := plainText(r.last(r.take(r.uint16())))
		if value := plainText(r.last(r.block())); r.err == nil {
			c.ext = append(c.ext, c.pair(key, value))
		}
	}
	if r.err != nil {
		return fmt.Errorf("binary header: %w", r.err)
	}
	return nil
}

// mayBeginBinaryHeader checks the start of a header that is size bytes in all.
func mayBeginBinaryHeader(h []byte, size int) bool {
	const maxLanguage = 63 // far beyond the table, to leave room for new clients
	if size < binaryFixedSize || len(h) > 2 && h[2] > maxLanguage {
		return false
	}
	if len(h) < 17 {
		return true
	}
	flag, remark := binary.BigEndian.Uint32(h[9:]), int64(binary.BigEndian.Uint32(h[13:]))
	ext := int64(size-binaryFixedSize) - remark
	if flag > FlagResponse|FlagOneway || ext < 0 {
		return false
	}
	// A remark is text and a prefix holds a zero, so no real frame waits behind a false one.
	text, rest := h[17:min(17+int(remark), len(h))], h[min(17+int(remark), len(h)):]
	return bytes.IndexByte(text, 0) < 0 && (len(rest) < 4 || int64(binary.BigEndian.Uint32(rest)) == ext)
}
