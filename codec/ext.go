package codec

import (
	"bytes"
	"fmt"
	"iter"
)

// maxExtFields is the most extFields that a header may have. Real ones have under 30.
const maxExtFields = 512

var errTooManyFields = fmt.Errorf("more than %d header fields", maxExtFields)

// text is a string in the header. Its span is that of the string as written.
type text struct {
	Span
	// unescapedSize is 0 for a string without escapes. For one with escapes it is
	// stillEscaped until the string is first read, and then the size of its copy in
	// Command.scratch, which is never 0.
	unescapedSize int32
}

const stillEscaped = -1

// quotedText describes a string's content as closingQuote found it.
func quotedText(start, end int, hasEscapes bool) text {
	t := text{Span: spanOf(start, end)}
	if hasEscapes {
		t.unescapedSize = stillEscaped
	}
	return t
}

// forgetCopy is for a text that moves to a Command with another scratch.
func (t *text) forgetCopy() {
	if t.unescapedSize > 0 {
		t.unescapedSize = stillEscaped
	}
}

// bytes returns a text's content.
func (c *Command) bytes(t *text) []byte {
	if t.unescapedSize != 0 {
		return c.unescaped(t)
	}
	return c.raw[t.Start:t.End]
}

func (c *Command) unescaped(t *text) []byte {
	if t.unescapedSize == stillEscaped {
		if len(c.scratch) < c.bodyStart {
			c.scratch = make([]byte, c.bodyStart+c.bodyStart/4)
		}
		// The copy is no longer than the original, so it fits at the same offset.
		room := c.scratch[t.Start:t.Start]
		content := AppendUnescaped(room, c.raw[t.Start:t.End])
		t.unescapedSize = int32(len(content))
	}
	return c.scratch[t.Start : t.Start+t.unescapedSize]
}

// pair is a key and its value.
type pair struct {
	key         text
	value       text
	fingerprint uint32 // of the key
}

// fingerprintOf packs a name's length, first byte and last byte. One comparison of
// fingerprints tells most names apart, and all names of up to two bytes.
func fingerprintOf[T string | []byte](name T) uint32 {
	if len(name) == 0 {
		return 0
	}
	length := uint32(min(len(name), 0xffff))
	return length<<16 | uint32(name[0])<<8 | uint32(name[len(name)-1])
}

func (c *Command) pairOf(key, value text) pair {
	fingerprint := fingerprintOf(c.bytes(&key))
	return pair{key: key, value: value, fingerprint: fingerprint}
}

// Remark returns the header's free text, valid until the next Decode.
func (c *Command) Remark() []byte { return c.bytes(&c.remark) }

// RemarkSpan returns the place of the remark.
func (c *Command) RemarkSpan() Span { return c.remark.Span }

// Field is one of a header's extFields, valid until the next Decode.
type Field struct {
	Key, Value []byte
	Span       Span // of the value
}

// Ext yields the extFields in wire order. Of a repeated key, only the last counts.
func (c *Command) Ext() iter.Seq[Field] { return c.fields(c.ext) }

// Unknown yields the members of a JSON header that the protocol does not define.
func (c *Command) Unknown() iter.Seq[Field] { return c.fields(c.unknown) }

func (c *Command) fields(pairs []pair) iter.Seq[Field] {
	return func(yield func(Field) bool) {
		for i := range pairs {
			p := &pairs[i]
			if c.hasKeyOf(pairs[i+1:], p) {
				continue
			}
			field := Field{Key: c.bytes(&p.key), Value: c.bytes(&p.value), Span: p.value.Span}
			if !yield(field) {
				return
			}
		}
	}
}

// hasKeyOf reports whether one of the pairs has the same key as wanted.
func (c *Command) hasKeyOf(pairs []pair, wanted *pair) bool {
	for i := range pairs {
		p := &pairs[i]
		if p.fingerprint == wanted.fingerprint && bytes.Equal(c.bytes(&p.key), c.bytes(&wanted.key)) {
			return true
		}
	}
	return false
}

// Get returns an extField by its name on the wire, or by its long name where a
// send uses one letter. It returns nil if there is none.
func (c *Command) Get(name string) []byte {
	if c.hasShortNames() {
		value := c.getByWireName(shortName(name))
		if value != nil {
			return value
		}
	}
	return c.getByWireName(name)
}

func (c *Command) hasShortNames() bool {
	switch c.Code {
	case SendMessageV2, SendBatchMessage, SendReplyMessageV2:
		return !c.IsResponse()
	}
	return false
}

func (c *Command) getByWireName(name string) []byte {
	fingerprint := fingerprintOf(name)
	for i := len(c.ext) - 1; i >= 0; i-- {
		p := &c.ext[i]
		if p.fingerprint != fingerprint {
			continue
		}
		if len(name) <= 2 || string(c.bytes(&p.key)) == name {
			return c.bytes(&p.value)
		}
	}
	return nil
}

// Int returns an extField that is an integer. Names are as for Get.
func (c *Command) Int(name string) (int64, bool) { return parseInt(c.Get(name)) }

// intOrZero is like Int, for a field that a broker takes as 0 when it is missing.
func (c *Command) intOrZero(name string) int64 {
	number, _ := c.Int(name)
	return number
}

// Bool reads an extField as a Java broker does: only "true", in any case, is true.
func (c *Command) Bool(name string) bool { return bytes.EqualFold(c.Get(name), []byte("true")) }

// shortName returns the letter that stands for a send's field.
func shortName(long string) string {
	switch long {
	case "producerGroup":
		return "a"
	case "topic":
		return "b"
	case "defaultTopic":
		return "c"
	case "defaultTopicQueueNums":
		return "d"
	case "queueId":
		return "e"
	case "sysFlag":
		return "f"
	case "bornTimestamp":
		return "g"
	case "flag":
		return "h"
	case "properties":
		return "i"
	case "reconsumeTimes":
		return "j"
	case "unitMode":
		return "k"
	case "maxReconsumeTimes":
		return "l"
	case "batch":
		return "m"
	case "brokerName":
		return "n"
	}
	return long
}
