package payload

import (
	"bytes"
	"encoding/hex"
	"math"
	"strconv"
	"strings"
	"time"

	"rmqsniff/codec"
)

func textValue(s string) codec.Value { return codec.Value{Kind: codec.String, Text: s} }

func numberValue(digits string) codec.Value { return codec.Value{Kind: codec.Number, Text: digits} }

func intValue(n int64) codec.Value { return numberValue(strconv.FormatInt(n, 10)) }

func boolValue(b bool) codec.Value { return codec.Value{Kind: codec.Bool, Text: strconv.FormatBool(b)} }

func listValue(items []codec.Value) codec.Value { return codec.Value{Kind: codec.Array, Items: items} }

// floatValue writes a float of that many bits with the fewest digits that tell it from all others.
func floatValue(f float64, bits int) codec.Value {
	const smallestPlain, largestPlain = 1e-6, 1e21 // as JSON is usually written
	size := math.Abs(f)
	switch {
	case math.IsNaN(f) || math.IsInf(f, 0):
		return textValue(strconv.FormatFloat(f, 'g', -1, bits)) // JSON has no such numbers
	case f != 0 && (size < smallestPlain || size >= largestPlain):
		return numberValue(strconv.FormatFloat(f, 'e', -1, bits))
	}
	return numberValue(strconv.FormatFloat(f, 'f', -1, bits))
}

const hexPrefix = "0x"

// bytesValue gives bytes as the text that they are, or else in hex. So is text that would be taken for hex.
func bytesValue(b []byte) codec.Value {
	if isCleanText(b) && !bytes.HasPrefix(b, []byte(hexPrefix)) {
		return textValue(string(b))
	}
	return textValue(hexPrefix + hex.EncodeToString(b))
}

// bytesOf undoes bytesValue.
func bytesOf(v *codec.Value) []byte {
	digits, isHex := strings.CutPrefix(v.Text, hexPrefix)
	if !isHex {
		return []byte(v.Text)
	}
	b, _ := hex.DecodeString(digits) // what is no hex was never bytes, and has none
	return b
}

// momentValue writes a point in time by RFC 3339, in UTC.
func momentValue(t time.Time) codec.Value { return textValue(t.UTC().Format(time.RFC3339Nano)) }

func addMember(object *codec.Value, key string, item codec.Value) {
	object.Keys = append(object.Keys, textValue(key))
	object.Items = append(object.Items, item)
}

func isContainer(v *codec.Value) bool { return v.Kind == codec.Array || v.Kind == codec.Object }

// mapValue takes keys and values in turn. If a key has parts, the result is a list of {"key", "value"}.
func mapValue(keysAndValues []codec.Value) codec.Value {
	hasKeyWithParts := false
	for i := 0; i < len(keysAndValues); i += 2 {
		hasKeyWithParts = hasKeyWithParts || isContainer(&keysAndValues[i])
	}
	object := codec.Value{Kind: codec.Object}
	var pairs []codec.Value
	for i := 0; i+1 < len(keysAndValues); i += 2 {
		key, item := keysAndValues[i], keysAndValues[i+1]
		switch {
		case hasKeyWithParts:
			pair := codec.Value{Kind: codec.Object}
			addMember(&pair, "key", key)
			addMember(&pair, "value", item)
			pairs = append(pairs, pair)
		case key.Kind == codec.Null:
			addMember(&object, "null", item)
		default:
			addMember(&object, key.Text, item)
		}
	}
	if hasKeyWithParts {
		return listValue(pairs)
	}
	return object
}
