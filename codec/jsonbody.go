package codec

import (
	"encoding/json"
	"fmt"
)

// The limits of a structured body. Past either, parsing stops with ErrLimit.
const (
	MaxDepth  = 128
	MaxValues = 2_000_000
)

// ParseJSON parses JSON as RocketMQ writes it: keys may be numbers or objects,
// and quotes may be single or missing. On error it returns what came before.
func ParseJSON(b []byte) (*Value, error) {
	p := bodyParser{buf: b}
	value := p.value(0)
	p.skipSpace()
	if !p.isAtEnd() {
		p.fail("text after the value")
	}
	return &value, p.err
}

// bodyParser builds a Value from text. It remembers its first failure.
type bodyParser struct {
	buf    []byte
	off    int
	values int // how many it has built
	err    error
}

func (p *bodyParser) fail(problem string) {
	if p.err == nil {
		p.err = fmt.Errorf("JSON body: byte %d: %s", p.off, problem)
	}
}

func (p *bodyParser) skipSpace() { p.off = skipSpace(p.buf, p.off) }

func (p *bodyParser) isAtEnd() bool { return p.off == len(p.buf) }

// accept moves past c if it comes next.
func (p *bodyParser) accept(c byte) bool {
	p.skipSpace()
	if p.err != nil || p.isAtEnd() || p.buf[p.off] != c {
		return false
	}
	p.off++
	return true
}

func (p *bodyParser) value(depth int) Value {
	p.skipSpace()
	if p.isAtEnd() {
		p.fail("the text ends early")
	}
	p.values++
	if p.err == nil && p.values > MaxValues {
		p.err = fmt.Errorf("%w: JSON has more than %d values", ErrLimit, MaxValues)
	}
	if p.err != nil {
		return Value{}
	}

	switch p.buf[p.off] {
	case '{':
		return p.members(Object, '}', depth+1)
	case '[':
		return p.members(Array, ']', depth+1)
	case '"', '\'':
		return p.quoted()
	}
	return p.word()
}

func (p *bodyParser) quoted() Value {
	start := p.off + 1
	end, hasEscapes := closingQuote(p.buf, start, p.buf[p.off])
	if end < 0 {
		p.fail("a string does not end")
		return Value{}
	}
	p.off = end + 1
	content := p.buf[start:end]
	if hasEscapes {
		content = AppendUnescaped(nil, content)
	}
	return stringValue(string(content))
}

// word reads a value without quotes. One that JSON does not define is a string.
func (p *bodyParser) word() Value {
	start := p.off
	p.off = wordEnd(p.buf, start)
	word := p.buf[start:p.off]
	switch string(word) {
	case "":
		p.fail("expected a value")
		return Value{}
	case "null":
		return Value{}
	case "true", "false":
		return Value{Kind: Bool, Text: string(word)}
	}
	if json.Valid(word) {
		return Value{Kind: Number, Text: string(word)}
	}
	return stringValue(string(word))
}

// members reads an object or an array, from its opening bracket to closer.
func (p *bodyParser) members(kind ValueKind, closer byte, depth int) Value {
	container := Value{Kind: kind}
	if depth > MaxDepth {
		p.err = fmt.Errorf("%w: JSON is nested deeper than %d levels", ErrLimit, MaxDepth)
		return container
	}

	p.off++
	for p.err == nil && !p.accept(closer) {
		if len(container.Items) > 0 && !p.accept(',') {
			p.fail("expected , or " + string(closer))
			break
		}
		if kind == Object {
			key := p.value(depth)
			if !p.accept(':') {
				p.fail("expected :")
				break
			}
			container.Keys = append(container.Keys, key)
		}
		container.Items = append(container.Items, p.value(depth))
	}
	return container
}
