package codec

import (
	"encoding/json"
	"fmt"
)

// The limits of a structured body. Past either, parsing stops with ErrLimit.
const (
	maxDepth  = 128
	maxValues = 2_000_000
)

// ParseJSON parses JSON as RocketMQ writes it: keys may be numbers or objects,
// and quotes may be single or missing. On error it returns what came before.
func ParseJSON(b []byte) (*Value, error) {
	p := parser{b: b}
	v := p.value(0)
	if p.i = skipSpace(b, p.i); p.i < len(b) {
		p.fail("text after the value")
	}
	return &v, p.err
}

type parser struct {
	b      []byte
	i      int
	values int
	err    error
}

func (p *parser) fail(problem string) {
	if p.err == nil {
		p.err = fmt.Errorf("JSON body: byte %d: %s", p.i, problem)
	}
}

func (p *parser) accept(c byte) bool {
	if p.i = skipSpace(p.b, p.i); p.err != nil || p.i == len(p.b) || p.b[p.i] != c {
		return false
	}
	p.i++
	return true
}

func (p *parser) value(depth int) Value {
	if p.i = skipSpace(p.b, p.i); p.i == len(p.b) {
		p.fail("the text ends early")
	}
	if p.values++; p.err == nil && p.values > maxValues {
		p.err = fmt.Errorf("%w: JSON has more than %d values", ErrLimit, maxValues)
	}
	if p.err != nil {
		return Value{}
	}
	switch first := p.b[p.i]; first {
	case '{':
		return p.members(Object, '}', depth+1)
	case '[':
		return p.members(Array, ']', depth+1)
	case '"', '\'':
		end, _ := closingQuote(p.b, p.i+1, first)
		if end < 0 {
			p.fail("a string does not end")
			return Value{}
		}
		content := p.b[p.i+1 : end]
		p.i = end + 1
		return stringValue(string(appendUnescaped(make([]byte, 0, 64), content)))
	}
	return p.word()
}

func (p *parser) word() Value {
	start := p.i
	p.i = wordEnd(p.b, start)
	switch word := p.b[start:p.i]; string(word) {
	case "":
		p.fail("expected a value")
		return Value{}
	case "null":
		return Value{}
	case "true", "false":
		return Value{Kind: Bool, Text: string(word)}
	default:
		if json.Valid(word) {
			return Value{Kind: Number, Text: string(word)}
		}
		return stringValue(string(word))
	}
}

func (p *parser) members(kind ValueKind, closer byte, depth int) Value {
	v := Value{Kind: kind}
	if depth > maxDepth {
		p.err = fmt.Errorf("%w: JSON is nested deeper than %d levels", ErrLimit, maxDepth)
		return v
	}
	for p.i++; p.err == nil && !p.accept(closer); {
		if len(v.Items) > 0 && !p.accept(',') {
			p.fail("expected , or " + string(closer))
			break
		}
		if kind == Object {
			key := p.value(depth)
			if !p.accept(':') {
				p.fail("expected :")
				break
			}
			v.Keys = append(v.Keys, key)
		}
		v.Items = append(v.Items, p.value(depth))
	}
	return v
}
