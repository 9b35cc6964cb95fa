// Package codec decodes and encodes the frames of Apache RocketMQ's Remoting
// protocol, and the messages and structured bodies inside them. It does no I/O.
package codec

import (
	"encoding/binary"
	"errors"
	"fmt"
)

// PrefixSize is the size of the two words before the header: the length of all
// that follows the first, then the header's encoding and length.
const PrefixSize = 8

// Encoding is how a frame's header is written. Each sender picks it per frame.
type Encoding uint8

// The header encodings.
const (
	JSON Encoding = iota
	Binary
)

// String returns the name that RocketMQ gives the encoding, in lower case.
func (e Encoding) String() string {
	if e == Binary {
		return "rocketmq"
	}
	return "json"
}

// The bits of Command.Flag.
const (
	FlagResponse = 1
	FlagOneway   = 2
)

// Span is a range of bytes, counted from the frame's first.
type Span struct{ Start, End int32 }

func spanOf(start, end int) Span { return Span{Start: int32(start), End: int32(end)} }

func (s Span) length() int { return int(s.End - s.Start) }

// within turns a span that counts from the start of outer into one that counts from the frame's.
func (s Span) within(outer Span) Span {
	return Span{Start: outer.Start + s.Start, End: outer.Start + s.End}
}

// Spans says where the header's fixed fields are. A field left out has an empty span.
type Spans struct{ Code, Language, Version, Opaque, Flag Span }

// Command is a decoded frame. It aliases the bytes given to Decode. It must not be
// copied, and is not safe for concurrent use, since texts are unescaped on first access.
type Command struct {
	Code, Version, Opaque, Flag int32
	Encoding                    Encoding
	Language                    string
	// Length and BodyLength are as declared. Body is shorter if the frame was cut.
	Length, BodyLength int
	Body               []byte
	Spans              Spans

	raw       []byte
	bodyStart int // in raw
	remark    text
	ext       []pair
	unknown   []pair // keys of a JSON header that the protocol does not define
	scratch   []byte // unescaped texts, each at the offset of its original
	clean     cleanParts
}

// IsResponse reports whether Code is a response code.
func (c *Command) IsResponse() bool { return c.Flag&FlagResponse != 0 }

// Raw returns the bytes given to Decode.
func (c *Command) Raw() []byte { return c.raw }

// BodySpan returns the place of the body's captured bytes.
func (c *Command) BodySpan() Span { return spanOf(len(c.raw)-len(c.Body), len(c.raw)) }

// Decode fills c from a frame, which may be cut anywhere after its header. It
// reuses c's memory, and so allocates nothing once c has held a similar frame.
// On error c holds the fields read so far.
func (c *Command) Decode(frame []byte) error {
	c.reset(frame)
	if len(frame) < PrefixSize || !Plausible(frame) {
		return errors.New("the length words do not describe a frame")
	}
	length, headerEnd := Sizes(frame)
	c.Length = length
	c.BodyLength = length - headerEnd
	c.Encoding = Encoding(frame[encodingAt])
	if len(frame) < headerEnd {
		return fmt.Errorf("header is cut: %d of %d bytes", len(frame)-PrefixSize, headerEnd-PrefixSize)
	}

	c.raw = frame[:min(length, len(frame))]
	c.bodyStart = headerEnd
	c.Body = c.raw[headerEnd:]
	if c.Encoding == Binary {
		return c.decodeBinaryHeader(frame[:headerEnd])
	}
	return c.decodeJSONHeader(frame[:headerEnd])
}

// reset makes c an empty command on those bytes, and keeps its memory.
func (c *Command) reset(frame []byte) {
	*c = Command{
		raw:       frame,
		bodyStart: len(frame),
		ext:       c.ext[:0],
		unknown:   c.unknown[:0],
		scratch:   c.scratch,
	}
}

// Move makes c refer to a copy of its frame, which may lack some or all of the body.
// If the copy lacks part of the header, c is left empty.
func (c *Command) Move(to []byte) {
	if len(to) < c.bodyStart {
		c.reset(to)
		return
	}
	c.raw = to
	c.Body = to[c.bodyStart:]
}

// Footprint returns the bytes that c holds besides itself and its frame.
func (c *Command) Footprint() int {
	const pairSize = 28
	pairs := cap(c.ext) + cap(c.unknown)
	return pairs*pairSize + cap(c.scratch)
}

// The second word of the prefix holds the encoding in its first byte, and the
// header's length in the other three.
const (
	encodingAt       = wordSize
	headerLengthMask = 0x00ffffff
)

// Sizes returns the whole frame's length and the offset of its body, from the
// PrefixSize bytes that begin it. Given fewer bytes, it returns zeros.
func Sizes(prefix []byte) (length, headerEnd int) {
	if len(prefix) < PrefixSize {
		return 0, 0
	}
	following := binary.BigEndian.Uint32(prefix)
	headerLength := binary.BigEndian.Uint32(prefix[encodingAt:]) & headerLengthMask
	return wordSize + int(following), PrefixSize + int(headerLength)
}

// Plausible reports whether the length words that begin b, as far as b goes,
// agree with each other.
func Plausible(b []byte) bool {
	const firstByteOf1GiB = 0x40
	if len(b) > 0 && b[0] >= firstByteOf1GiB {
		return false
	}
	if len(b) > encodingAt && Encoding(b[encodingAt]) > Binary {
		return false
	}
	if len(b) < PrefixSize {
		return true
	}
	length, headerEnd := Sizes(b)
	return headerEnd > PrefixSize && headerEnd <= length
}
