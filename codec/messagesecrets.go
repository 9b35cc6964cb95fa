package codec

import (
	"bytes"
	"encoding/binary"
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

// mayHaveSecretProperty looks at properties as a JSON header writes them. It saves unescaping those of nearly every send.
func mayHaveSecretProperty(written []byte) bool {
	for rest := written; ; rest = rest[unicodeEscapeSize:] {
		backslash := bytes.IndexByte(rest, '\\')
		if backslash < 0 {
			return bytes.IndexByte(written, ':') >= 0 // JSON and URLs have one
		}
		name := rest[:backslash]
		rest = rest[backslash:]
		if len(rest) < unicodeEscapeSize {
			return true
		}
		switch string(rest[:unicodeEscapeSize]) {
		case escapedEndOfEntry:
		case escapedEndOfKey:
			if IsSecretName(name) {
				return true
			}
		default:
			return true
		}
	}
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
