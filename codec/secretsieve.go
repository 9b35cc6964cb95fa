package codec

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// Every field and every message is searched for credentials, whatever the command, and nearly none has any. The
// functions here clear those quickly. They may say "maybe" where the search then finds nothing, but never the reverse.
// Their loops call nothing that is not inlined, which keeps their variables in registers.

// shortestSecretProperty is less than shortestWithSecret.
const shortestSecretProperty = len("pwd\x01x")

// nextDoubtfulField returns the index of the first of the fields that may hold a credential, or their number.
func nextDoubtfulField(raw []byte, fields []pair) int {
	for i := range fields {
		field := &fields[i]
		if field.key.length() >= shortestSecretName && mayEndSecretName(raw, int(field.key.End)) {
			return i
		}
		if field.key.unescapedSize|field.value.unescapedSize != 0 {
			return i
		}
		if field.value.length() < shortestSecretProperty {
			continue
		}
		mayBeTraceGroup := raw[field.value.End-1] == traceGroupEnding[len(traceGroupEnding)-1]
		if mayBeTraceGroup || opensJSON(raw[field.value.Start]) || mayBeProperties(field) {
			return i
		}
	}
	return len(fields)
}

func mayBeProperties(field *pair) bool {
	return field.fingerprint == fingerprintOf("i") || field.fingerprint == fingerprintOf("properties")
}

// mayHaveSecretProperty looks at the properties b[start:], eight bytes at a time. To spare itself the odd ends,
// it reads a little of what comes before them, so they must be part of a record or a frame.
func mayHaveSecretProperty(b []byte, start int) bool {
	const wordBytes = 8
	const endsOfKey = lowBits * EndOfKey
	if start < wordBytes+tailSize {
		return true
	}
	// The last byte is left out, as a name that ends there has no value.
	for end := len(b) - 1; end > start; end -= wordBytes {
		around := (*[tailSize + wordBytes + 1]byte)(b[end-wordBytes-tailSize : end+1])
		word := binary.LittleEndian.Uint64(around[tailSize:])
		// As in plainEnd. A byte after a match may seem to be one too, which does no harm.
		for matches := ((word ^ endsOfKey) - lowBits) &^ word & highBits; matches != 0; matches &= matches - 1 {
			at := bits.TrailingZeros64(matches) >> 3 & (wordBytes - 1)
			if namesEndingLike((*[tailSize]byte)(around[at:at+tailSize])) != 0 || opensJSON(around[at+tailSize+1]) {
				return true
			}
		}
	}
	return mayHaveURL(b[start:])
}

// mayHaveEscapedSecretProperty is the same for properties as a JSON header has them, and saves unescaping them.
func mayHaveEscapedSecretProperty(b []byte, start int) bool {
	for i := plainEnd(b, start); i < len(b); i = plainEnd(b, i) {
		if b[i] != '\\' {
			i++
			continue
		}
		nameEnd := i
		i += unicodeEscapeSize
		if i > len(b) {
			return true
		}
		switch string(b[nameEnd:i]) {
		case escapedEndOfEntry:
		case escapedEndOfKey:
			if mayEndSecretName(b, nameEnd) || beginsJSON(b[i:]) {
				return true
			}
		default: // it may hide anything
			return true
		}
	}
	return bytes.IndexByte(b[start:], EndOfKey) >= 0 || mayHaveURL(b[start:])
}

// mayHaveURL looks for the slash that every URL has, and that few other values have.
func mayHaveURL(b []byte) bool { return bytes.IndexByte(b, '/') >= 0 }
