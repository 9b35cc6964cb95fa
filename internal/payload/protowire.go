package payload

import (
	"bytes"
	"math"
	"strconv"

	"google.golang.org/protobuf/encoding/protowire"

	"rmqsniff/codec"
)

// wireField is one field of a protobuf message, as far as it can be read without its type.
type wireField struct {
	number  protowire.Number
	wire    protowire.Type
	integer uint64
	content []byte
}

// cutField reads the field that begins b.
func cutField(b []byte) (f wireField, rest []byte, ok bool) {
	number, wire, size := protowire.ConsumeTag(b)
	if size < 0 {
		return f, nil, false
	}
	return cutFieldValue(number, wire, b[size:])
}

// cutFieldValue reads a field whose tag is known.
func cutFieldValue(number protowire.Number, wire protowire.Type, b []byte) (f wireField, rest []byte, ok bool) {
	f = wireField{number: number, wire: wire}
	size := -1
	switch wire {
	case protowire.VarintType:
		f.integer, size = protowire.ConsumeVarint(b)
	case protowire.Fixed64Type:
		f.integer, size = protowire.ConsumeFixed64(b)
	case protowire.Fixed32Type:
		var word uint32
		word, size = protowire.ConsumeFixed32(b)
		f.integer = uint64(word)
	case protowire.BytesType:
		f.content, size = protowire.ConsumeBytes(b)
	case protowire.StartGroupType:
		f.content, size = protowire.ConsumeGroup(number, b)
	}
	if size < 0 {
		return f, nil, false
	}
	return f, b[size:], true
}

// looksLikeProtobuf reports whether bytes of no known type are a message. Protobuf has no magic number, so they
// must be fields to the last byte, with likely numbers. Text in any character set is ruled out by its lack of control characters.
func looksLikeProtobuf(b []byte) bool {
	const highestLikelyNumber = 20_000
	for rest := b; len(rest) > 0; {
		f, after, ok := cutField(rest)
		if !ok || f.number > highestLikelyNumber || f.wire == protowire.StartGroupType {
			return false
		}
		rest = after
	}
	return isOneField(b) || hasControls(b)
}

// isOneField reports whether b is field 1 with a string. Its tag is a line feed, and its length may be any character.
func isOneField(b []byte) bool {
	if !bytes.HasPrefix(b, []byte("\n")) {
		return false
	}
	_, rest, ok := cutField(b)
	return ok && len(rest) == 0
}

// untypedNumber gives a number whose type is not known. One of fixed size is a float if it makes a short and ordinary one.
func untypedNumber(f wireField) codec.Value {
	switch f.wire {
	case protowire.Fixed32Type:
		const mostDigits = 6
		float := float64(math.Float32frombits(uint32(f.integer)))
		if isOrdinary(float, 32, mostDigits) {
			return floatValue(float, 32)
		}
		return intValue(int64(int32(f.integer)))
	case protowire.Fixed64Type:
		const mostDigits = 15
		float := math.Float64frombits(f.integer)
		if isOrdinary(float, 64, mostDigits) {
			return floatValue(float, 64)
		}
	}
	return intValue(int64(f.integer))
}

func isOrdinary(f float64, bits, mostDigits int) bool {
	const smallest, largest = 1e-6, 1e12
	size := math.Abs(f)
	digits := len(strconv.FormatFloat(size, 'e', -1, bits)) - len(".e+00")
	return size >= smallest && size <= largest && digits <= mostDigits
}
