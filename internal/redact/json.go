package redact

import (
	"bytes"

	"rmqsniff/codec"
)

// maxNesting is deeper than any body that is decoded.
const maxNesting = 256

// place says how to treat a JSON value, and if it is an object, its members.
type place struct {
	how    treatment
	member func(key []byte) (keyHow keyTreatment, value place)
}

// keyTreatment is what is done to the key of an object's member.
type keyTreatment uint8

const (
	keyBlanked keyTreatment = iota
	keyStays
	keyIsName
	keyIsID // of a queue, a broker or a delay level
)

func keyStaysIf(known bool) keyTreatment {
	if known {
		return keyStays
	}
	return keyBlanked
}

// unknownPlace is a value that nothing is known of.
func unknownPlace() place { return place{member: unknownMember} }

func unknownMember([]byte) (keyTreatment, place) { return keyBlanked, unknownPlace() }

// jsonRewriter goes through JSON as RocketMQ writes it, where a key may be any value and quotes
// may be single or missing. It writes each token at the same place in out, so the length stays.
type jsonRewriter struct {
	pseudonyms *pseudonyms
	in, out    []byte
	at         int
	depth      int
}

// rewriteJSON fills out, which is blank. From a fault in the syntax on, it leaves it so.
func (p *pseudonyms) rewriteJSON(out, in []byte, root place) {
	r := jsonRewriter{pseudonyms: p, in: in, out: out}
	if r.value(root) {
		r.skipSpace()
	}
}

func (r *jsonRewriter) skipSpace() {
	for r.at < len(r.in) && isSpace(r.in[r.at]) {
		r.out[r.at] = ' '
		r.at++
	}
}

func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\r' || c == '\n' }

// sees reports whether the next token begins with that mark.
func (r *jsonRewriter) sees(mark byte) bool {
	r.skipSpace()
	return r.at < len(r.in) && r.in[r.at] == mark
}

// accept copies the next token if it is that mark.
func (r *jsonRewriter) accept(mark byte) bool {
	if !r.sees(mark) {
		return false
	}
	r.out[r.at] = r.in[r.at]
	r.at++
	return true
}

// value rewrites one value, and reports whether its syntax was right.
func (r *jsonRewriter) value(where place) bool {
	switch {
	case r.accept('{'):
		return r.items('}', func() bool { return r.member(where) })
	case r.accept('['):
		return r.items(']', func() bool { return r.value(where) })
	}
	token, ok := r.scalar()
	if !ok {
		return false
	}
	isTruth := !token.quoted && (string(token.text) == "true" || string(token.text) == "false")
	switch {
	case !token.quoted && string(token.text) == "null":
	case isTruth && where.how != asNumber && where.how != asBoolean:
		token.text = []byte("null")
	default:
		r.pseudonyms.apply(where.how, token.text)
	}
	r.write(token)
	return true
}

func (r *jsonRewriter) items(closer byte, item func() bool) bool {
	r.depth++
	defer func() { r.depth-- }()
	for r.depth <= maxNesting {
		if r.accept(closer) {
			return true
		}
		if !item() {
			return false
		}
		if !r.accept(',') {
			return r.accept(closer)
		}
	}
	return false
}

func (r *jsonRewriter) member(object place) bool {
	if r.sees('{') || r.sees('[') { // a queue as a key
		keyHow, valuePlace := object.member(nil)
		keyPlace := unknownPlace()
		if keyHow == keyIsName {
			keyPlace = place{member: queueFields.member}
		}
		return r.value(keyPlace) && r.accept(':') && r.value(valuePlace)
	}
	key, ok := r.scalar()
	if !ok {
		return false
	}
	keyHow, valuePlace := object.member(key.text)
	switch keyHow {
	case keyBlanked:
		blank(key.text)
	case keyIsName:
		r.pseudonyms.name(key.text)
	case keyIsID:
		r.pseudonyms.apply(asNumber, key.text)
	}
	r.write(key)
	return r.accept(':') && r.value(valuePlace)
}

// scalar is a string, a number or another bare word.
type scalar struct {
	text   []byte // a copy without quotes and escapes, valid until the next scalar is read
	quoted bool
	room   []byte // its place in out
}

func (r *jsonRewriter) scalar() (scalar, bool) {
	quoted := r.sees('"') || r.sees('\'')
	rest := r.in[r.at:]
	var size int
	if quoted {
		size = quotedSize(rest)
	} else {
		size = bareSize(rest)
	}
	if size == 0 {
		if quoted { // it was cut, and its blank must not be read as a whole bare word
			r.out[r.at] = '"'
		}
		return scalar{}, false
	}
	token := scalar{quoted: quoted, room: r.out[r.at : r.at+size]}
	r.at += size
	buffer := r.pseudonyms.token[:0]
	if quoted {
		token.text = codec.AppendUnescaped(buffer, rest[1:size-1])
	} else {
		token.text = append(buffer, rest[:size]...)
	}
	r.pseudonyms.token = token.text
	return token, true
}

func bareSize(text []byte) int {
	for i, c := range text {
		switch c {
		case ' ', '\t', '\r', '\n', ',', ':', '{', '}', '[', ']', '"', '\'':
			return i
		}
	}
	return len(text)
}

// quotedSize returns the size of a string with its quotes, or 0 if it does not end.
func quotedSize(text []byte) int {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case text[0]:
			return i + 1
		}
	}
	return 0
}

// write puts a treated token in its room, with spaces after it where it has become shorter.
// No treatment leaves a quote or a backslash in a text.
func (r *jsonRewriter) write(token scalar) {
	written := token.room[:0:len(token.room)]
	switch {
	case token.quoted:
		written = append(written, '"')
		written = appendEscaped(written, token.text)
		if len(written) >= len(token.room) { // the sender did not escape them either
			written = append(written[:1], token.text...)
		}
		written = append(written, '"')
	case len(bytes.TrimLeft(token.text, "0")) == 0: // JSON has no number 000
		written = append(written, '0')
	default:
		written = append(written, token.text...)
	}
	size := copy(token.room, written)
	for i := size; i < len(token.room); i++ {
		token.room[i] = ' '
	}
}

// appendEscaped appends a text with its control characters escaped.
func appendEscaped(escaped, text []byte) []byte {
	const hexDigits = "0123456789abcdef"
	for _, c := range text {
		switch {
		case c >= ' ':
			escaped = append(escaped, c)
		case c == '\n':
			escaped = append(escaped, `\n`...)
		case c == '\r':
			escaped = append(escaped, `\r`...)
		case c == '\t':
			escaped = append(escaped, `\t`...)
		default:
			escaped = append(escaped, `\u00`...)
			escaped = append(escaped, hexDigits[c>>4], hexDigits[c&0xf])
		}
	}
	return escaped
}
