package codec

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// This file finds the credentials among messages' properties. Their bodies are the application's, and are not searched.

const (
	escapedEndOfKey   = `\u0001`
	escapedEndOfEntry = `\u0002`
)

// SecretsInProperty appends the places of credentials in the value of a property or a header. They count from the value's start.
func SecretsInProperty(found []Span, name, value []byte) []Span {
	if len(value) > 0 && IsSecretName(name) {
		return append(found, spanOf(0, len(value)))
	}
	return appendSecretsWithin(found, value)
}

// shortestWithSecret is the size of the shortest value that can have a credential inside it.
const shortestWithSecret = len("s://u@h")

// appendSecretsWithin searches a value that is no credential itself, but may be JSON or a URL with one.
func appendSecretsWithin(found []Span, value []byte) []Span {
	switch {
	case len(value) < shortestWithSecret:
		return found
	case beginsJSON(value):
		return appendTextSecrets(found, value, 0)
	}
	return appendURLSecrets(found, value, 0)
}

// appendPropertySecrets appends places that count from the start of the properties.
func appendPropertySecrets(found []Span, properties []byte) []Span {
	if !mayHaveSecretProperty(properties) {
		return found
	}
	for start := 0; start < len(properties); {
		entry, _ := cutEntry(properties[start:])
		nameSize := bytes.IndexByte(entry, endOfKey)
		if nameSize >= 0 {
			before := len(found)
			found = SecretsInProperty(found, entry[:nameSize], entry[nameSize+1:])
			MoveSpans(found[before:], start+nameSize+1)
		}
		start += len(entry) + 1
	}
	return found
}

// mayHaveSecretProperty clears nearly all properties in one pass, eight bytes at a time. They may be written as in a JSON header.
func mayHaveSecretProperty(b []byte) bool {
	const wordBytes = 8
	i := 0
	for ; i+wordBytes <= len(b); i += wordBytes {
		word := binary.LittleEndian.Uint64(b[i:])
		// As in plainEnd. A byte after a match may seem to be one too, which does no harm.
		matches := ((word ^ endsOfKey) - lowBits) | ((word ^ colons) - lowBits) | ((word ^ backslashes) - lowBits)
		for matches &= ^word & highBits; matches != 0; matches &= matches - 1 {
			if mayBeSecretAt(b, i+bits.TrailingZeros64(matches)>>3) {
				return true
			}
		}
	}
	for ; i < len(b); i++ {
		if mayBeSecretAt(b, i) {
			return true
		}
	}
	return false
}

const (
	endsOfKey = lowBits * endOfKey
	colons    = lowBits * ':'
)

// mayBeSecretAt reports whether the byte at that index ends a secret's name, or belongs to JSON, a URL or an unusual escape.
func mayBeSecretAt(b []byte, i int) bool {
	valueStart := i + 1
	switch b[i] {
	case endOfKey:
	case ':':
		return schemeEndSize(b[i:]) > 0
	case '\\':
		valueStart = i + unicodeEscapeSize
		if valueStart > len(b) {
			return true
		}
		if string(b[i:i+unicodeEscapeSize]) != escapedEndOfKey {
			return string(b[i:i+unicodeEscapeSize]) != escapedEndOfEntry
		}
	default:
		return false
	}
	if beginsJSON(b[valueStart:]) {
		return true
	}
	const usualName = "UNIQ_KEY" // every message has it, and it ends as many secret names do
	if i < shortestSecretName || !mayEndSecretName(b, i) || i >= len(usualName) && string(b[i-len(usualName):i]) == usualName {
		return false
	}
	return IsSecretName(b[:i])
}

// appendBatchSecrets searches the records of a batch, which lies in b[start:].
func appendBatchSecrets(found []Span, b []byte, start int) []Span {
	r := cursor{buf: b, off: start}
	for r.more() {
		recordStart := r.off
		r.take(4 * wordSize) // its size, a magic number, a CRC and a flag
		r.block()
		properties := r.shortBlock()
		if r.err != nil {
			return appendUnreadPropertySecrets(found, b, recordStart)
		}
		before := len(found)
		found = appendPropertySecrets(found, properties)
		MoveSpans(found[before:], r.off-len(properties))
	}
	return found
}

// appendStoredSecrets searches the stored records in b[start:].
func appendStoredSecrets(found []Span, b []byte, start int) []Span {
	for start < len(b) {
		places, isWhole := placesInStoredRecord(b, start)
		if !isWhole {
			return appendUnreadPropertySecrets(found, b, start)
		}
		isPlainInnerBatch := places.sysFlag&sysInnerBatch == sysInnerBatch && places.sysFlag&sysCompressed == 0
		if isPlainInnerBatch {
			found = appendBatchSecrets(found, b[:places.body.End], int(places.body.Start))
		}
		before := len(found)
		found = appendPropertySecrets(found, b[places.properties.Start:places.properties.End])
		MoveSpans(found[before:], int(places.properties.Start))
		start = places.end
	}
	return found
}

// storedPlaces is where the parts of a stored record are.
type storedPlaces struct {
	sysFlag          int32
	body, properties Span
	end              int
}

// placesInStoredRecord passes over what readStoredRecord decodes. It runs for every delivery, whatever the command.
func placesInStoredRecord(b []byte, start int) (places storedPlaces, isWhole bool) {
	const sysFlagAt, usualBodyAt, moreForIPv6 = 36, 84, 12
	record := b[start:]
	if len(record) < usualBodyAt || !beginsStoredRecord(record) {
		return places, false
	}
	size := int64(binary.BigEndian.Uint32(record))
	if size < usualBodyAt || size > int64(len(record)) {
		return places, false
	}
	places.end = start + int(size)
	places.sysFlag = int32(binary.BigEndian.Uint32(record[sysFlagAt:]))

	r := cursor{buf: b[:places.end], off: start + usualBodyAt}
	if places.sysFlag&sysBornHostV6 != 0 {
		r.take(moreForIPv6)
	}
	if places.sysFlag&sysStoreHostV6 != 0 {
		r.take(moreForIPv6)
	}
	places.body = r.placeOf(r.block())
	if binary.BigEndian.Uint32(record[wordSize:]) == magicV2 {
		r.shortBlock()
	} else {
		r.take(r.uint8())
	}
	places.properties = r.placeOf(r.shortBlock())
	return places, r.err == nil
}

// appendUnreadPropertySecrets finds properties by their separators, in records that are cut or broken and so are shown as bytes.
func appendUnreadPropertySecrets(found []Span, b []byte, from int) []Span {
	for i := from; i < len(b); i++ {
		if b[i] == endOfKey && IsSecretName(b[from:i]) {
			value := propertyValueAt(b, i+1)
			found = appendSpan(found, value)
			i = max(i, int(value.End)-1)
		}
	}
	return appendURLSecrets(found, b, from)
}

// propertyValueAt returns the place of the property's value that begins at start.
func propertyValueAt(b []byte, start int) Span {
	value, _ := cutEntry(b[start:])
	// The last value may lack its separator. The next record's size then begins with a zero.
	value, _, _ = bytes.Cut(value, []byte{0})
	return spanOf(start, start+len(value))
}

// escapedPropertyValueAt is propertyValueAt within a JSON string.
func escapedPropertyValueAt(b []byte, start int) Span {
	for i := start; i < len(b); i++ {
		switch {
		case b[i] == '"', bytes.HasPrefix(b[i:], []byte(escapedEndOfEntry)):
			return spanOf(start, i)
		case b[i] == '\\':
			i++
		}
	}
	return spanOf(start, len(b))
}

// MaskDecompressed overwrites the credentials among the properties of a batch that was compressed as a whole.
// They have no place in the frame, so Secrets cannot find them. It must be called right after Decode.
func (c *Content) MaskDecompressed() {
	for i := range c.Messages {
		m := &c.Messages[i]
		if m.inflatedFrom != "" && m.err == nil {
			Mask(m.Properties, appendPropertySecrets(nil, m.Properties))
		}
	}
}

// hasMaskedProperty reports whether Mask has been over the properties of a message.
func hasMaskedProperty(m Message) bool {
	for _, secret := range appendPropertySecrets(nil, m.Properties) {
		if len(bytes.Trim(m.Properties[secret.Start:secret.End], "*")) == 0 {
			return true
		}
	}
	return false
}
