package codec

import (
	"bytes"
	"encoding/binary"
)

// This file reads text and not a parsed body, so that it also works on a body that is cut or malformed.

const (
	// userSubject comes before a user's name, where ACL 2.0 says whose permissions it means.
	userSubject = "User:"
	// Alibaba Cloud's clients send their traces as a producer group that is their access key with traceGroupEnding.
	traceGroupEnding = "_INNER_TRACE_PRODUCER"
	// traceInstanceStart has the same ending in the id of every trace producer, and is no key.
	traceInstanceStart = "PID_CLIENT"
)

// appendTextSecrets finds the credentials in the settings, the JSON or the unknown bytes of b[from:].
func appendTextSecrets(found []Span, b []byte, from int) []Span {
	found = appendNamedSecrets(found, b, from)
	found = appendURLSecrets(found, b, from)
	return appendTraceAccounts(found, b, from)
}

// followsName has the bytes that can come between a name and its value.
var followsName = [256]bool{'=': true, ':': true, 0: true, EndOfKey: true, '\\': true}

// appendNamedSecrets finds values by the name before them.
func appendNamedSecrets(found []Span, b []byte, from int) []Span {
	for i := from; i < len(b); i++ {
		if !followsName[b[i]] {
			continue
		}
		before := len(found)
		name := b[from:i]
		switch b[i] {
		case '=': // a line of settings
			if isSecretOrAccount(bytes.TrimRight(name, " ")) {
				found = appendUnlessConstant(found, b, settingAt(b, i+1, beginsJSON(b[from:])))
			}
		case ':':
			found = appendMemberSecrets(found, b, from, i)
		case 0: // the first byte of a value's length in a binary header
			if isSecretOrAccount(name) {
				found = appendSpan(found, blockAt(b, i))
			}
		case EndOfKey:
			if IsSecretName(name) {
				found = appendSpan(found, propertyValueAt(b, i+1))
			}
		case '\\':
			if bytes.HasPrefix(b[i:], []byte(escapedEndOfKey)) && IsSecretName(name) {
				found = appendSpan(found, escapedPropertyValueAt(b, i+len(escapedEndOfKey)))
			}
		}
		if len(found) > before {
			i = int(found[len(found)-1].End) - 1
		}
	}
	return found
}

// isAfterName has what may stand between a JSON member's name and its colon.
var isAfterName = [256]bool{'"': true, '\'': true, '\\': true, ' ': true, '\t': true, '\r': true, '\n': true}

// appendMemberSecrets looks at the colon of a JSON member, which may be of JSON within a string.
func appendMemberSecrets(found []Span, b []byte, from, colon int) []Span {
	if bytes.HasSuffix(b[from:colon+1], []byte(`"`+userSubject)) {
		return appendSpan(found, spanOf(colon+1, plainTextEnd(b, colon+1)))
	}
	nameEnd := colon
	for nameEnd > from && isAfterName[b[nameEnd-1]] {
		nameEnd--
	}
	if !isSecretOrAccount(b[from:nameEnd]) || isPortAt(b, colon) {
		return found
	}
	start := skipSpace(b, colon+1)
	if start == len(b) || b[start] != '[' {
		return appendUnlessConstant(found, b, jsonValueAt(b, start))
	}
	// A list, as the values of an HTTP header are.
	for start < len(b) && (b[start] == '[' || b[start] == ',') {
		value := jsonValueAt(b, skipSpace(b, start+1))
		found = appendUnlessConstant(found, b, value)
		start = int(value.End)
		for start < len(b) && isAfterName[b[start]] {
			start++
		}
	}
	return found
}

// plainTextEnd returns the index of the quote that ends a JSON string, or of the backslash before it.
func plainTextEnd(b []byte, start int) int {
	for i := start; i < len(b); i++ {
		switch {
		case b[i] == '"', bytes.HasPrefix(b[i:], []byte(escapedQuote)):
			return i
		case b[i] == '\\':
			i++
		}
	}
	return len(b)
}

// appendUnlessConstant passes over the values that only switch something on or off.
func appendUnlessConstant(found []Span, b []byte, value Span) []Span {
	switch string(bytes.TrimSpace(b[value.Start:value.End])) {
	case "null", "true", "false":
		return found
	}
	return appendSpan(found, value)
}

// appendTraceAccounts finds the access keys in the names of trace producers.
func appendTraceAccounts(found []Span, b []byte, from int) []Span {
	for {
		skipped := bytes.Index(b[from:], []byte(traceGroupEnding))
		if skipped < 0 {
			return found
		}
		end := from + skipped
		start := end
		for start > from && isInName(b[start-1]) {
			start--
		}
		followsEscape := start > from && b[start-1] == '\\'
		if !followsEscape && string(b[start:end]) != traceInstanceStart {
			found = appendSpan(found, spanOf(start, end))
		}
		from = end + len(traceGroupEnding)
	}
}

func isInName(c byte) bool {
	letter := lowerCase(c)
	return 'a' <= letter && letter <= 'z' || isDigit(c) || isNameSeparator(c)
}

// settingAt returns the place of the setting's value that begins at start.
func settingAt(b []byte, start int, insideJSON bool) Span {
	for i := start; i < len(b); i++ {
		switch {
		case b[i] == '\n', insideJSON && b[i] == '"':
			return spanOf(start, i)
		case insideJSON && b[i] == '\\':
			i++
		}
	}
	return spanOf(start, len(b))
}

// blockAt returns the place of the bytes that follow the length at start.
func blockAt(b []byte, start int) Span {
	content := start + wordSize
	if content > len(b) {
		return Span{}
	}
	size := int(binary.BigEndian.Uint32(b[start:]))
	return spanOf(content, min(content+size, len(b)))
}

const escapedQuote = `\"`

// jsonValueAt returns the place of the string's content, or of the word, that begins at start.
func jsonValueAt(b []byte, start int) Span {
	switch {
	case start == len(b):
		return spanOf(start, start)

	case b[start] == '"' || b[start] == '\'':
		end, _ := closingQuote(b, start+1, b[start])
		if end < 0 {
			end = len(b)
		}
		return spanOf(start+1, end)

	case bytes.HasPrefix(b[start:], []byte(escapedQuote)):
		start += len(escapedQuote)
		return spanOf(start, innerStringEnd(b, start))
	}
	return spanOf(start, wordEnd(b, start))
}

// innerStringEnd returns the end of a JSON string within another, whose own escapes are escaped again.
func innerStringEnd(b []byte, start int) int {
	isEscaped := false // in the inner string
	for i := start; i < len(b); i++ {
		if b[i] == '"' {
			return i
		}
		at := i
		if b[i] == '\\' && i+1 < len(b) {
			i++
		}
		if b[i] == '"' && !isEscaped {
			return at
		}
		isEscaped = b[i] == '\\' && !isEscaped
	}
	return len(b)
}
