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
	for start := 0; start < len(properties); {
		entry, _ := cutEntry(properties[start:])
		nameSize := bytes.IndexByte(entry, EndOfKey)
		if nameSize >= 0 {
			before := len(found)
			found = SecretsInProperty(found, entry[:nameSize], entry[nameSize+1:])
			MoveSpans(found[before:], start+nameSize+1)
		}
		start += len(entry) + 1
	}
	return found
}

// appendSecretsOfRecord searches a record's properties, which are b[start:].
func appendSecretsOfRecord(found []Span, b []byte, start int) []Span {
	before := len(found)
	found = appendPropertySecrets(found, b[start:])
	MoveSpans(found[before:], start)
	return found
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
		if mayHaveSecretProperty(b[:r.off], r.off-len(properties)) {
			found = appendSecretsOfRecord(found, b[:r.off], r.off-len(properties))
		}
	}
	return found
}

// appendStoredSecrets searches the stored records in b[start:].
func appendStoredSecrets(found []Span, b []byte, start int) []Span {
	for start < len(b) {
		places, isWhole := placesInStoredRecord(b[start:])
		if !isWhole {
			return appendUnreadPropertySecrets(found, b, start)
		}
		if places.isPlainInnerBatch {
			found = appendBatchSecrets(found, b[:start+int(places.body.End)], start+int(places.body.Start))
		}
		upToEnd := b[:start+int(places.properties.End)]
		if mayHaveSecretProperty(upToEnd, start+int(places.properties.Start)) {
			found = appendSecretsOfRecord(found, upToEnd, start+int(places.properties.Start))
		}
		start += places.size
	}
	return found
}

// storedPlaces is where the parts of a stored record are, from its start.
type storedPlaces struct {
	isPlainInnerBatch bool
	body, properties  Span
	size              int
}

// placesInStoredRecord passes over what readStoredRecord decodes. It runs for every delivery, so it does without a cursor.
func placesInStoredRecord(b []byte) (places storedPlaces, isWhole bool) {
	const sysFlagAt, usualBodyAt, moreForIPv6, shortSize = 36, 84, 12, 2
	if len(b) < usualBodyAt || !beginsStoredRecord(b) {
		return places, false
	}
	size := int(int32(binary.BigEndian.Uint32(b)))
	sysFlag := binary.BigEndian.Uint32(b[sysFlagAt:])
	bodyAt := usualBodyAt + wordSize + moreForIPv6*bits.OnesCount32(sysFlag&(SysBornHostV6|SysStoreHostV6))
	if size < bodyAt || size > len(b) {
		return places, false
	}
	bodySize := int(int32(binary.BigEndian.Uint32(b[bodyAt-wordSize:])))
	if bodySize < 0 || bodySize > size-bodyAt-shortSize {
		return places, false
	}
	bodyEnd := bodyAt + bodySize
	topicEnd := bodyEnd + 1 + int(b[bodyEnd])
	if binary.BigEndian.Uint32(b[wordSize:]) == MagicV2 {
		topicEnd = bodyEnd + shortSize + int(binary.BigEndian.Uint16(b[bodyEnd:]))
	}
	propertiesAt := topicEnd + shortSize
	if propertiesAt > size {
		return places, false
	}
	propertiesEnd := propertiesAt + int(binary.BigEndian.Uint16(b[topicEnd:]))
	return storedPlaces{
		isPlainInnerBatch: sysFlag&(SysInnerBatch|SysCompressed) == SysInnerBatch,
		body:              spanOf(bodyAt, bodyEnd),
		properties:        spanOf(propertiesAt, propertiesEnd),
		size:              size,
	}, propertiesEnd <= size
}

// appendUnreadPropertySecrets finds properties by their separators, in records that are cut or broken and so are shown as bytes.
func appendUnreadPropertySecrets(found []Span, b []byte, from int) []Span {
	for i := from; i < len(b); i++ {
		if b[i] == EndOfKey && IsSecretName(b[from:i]) {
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
