package codec

import (
	"bytes"
	"fmt"
	"iter"
)

// maxExtFields is the most extFields that a header may have. Real ones have under 30.
const maxExtFields = 512

var errTooManyFields = fmt.Errorf("more than %d header fields", maxExtFields)

// text is a string in the header.
type text struct {
	Span
	// size is 0 if it has no escapes, else stillEscaped or that of its copy in Command.scratch, which is never empty.
	size int32
}

const stillEscaped = -1

type pair struct {
	key, value text
	mark       uint32 // of the key
}

// markOf tells most names apart, and all of up to two bytes, in one comparison.
func markOf[T string | []byte](name T) uint32 {
	if len(name) == 0 {
		return 0
	}
	return uint32(min(len(name), 0xffff))<<16 | uint32(name[0])<<8 | uint32(name[len(name)-1])
}

func (c *Command) pair(key, value text) pair {
	mark := markOf(c.bytes(&key))
	return pair{key, value, mark}
}

// quotedText is a string's content as closingQuote found it.
func quotedText(start, end int, escaped bool) text {
	t := plainText(Span{int32(start), int32(end)})
	if escaped {
		t.size = stillEscaped
	}
	return t
}

func plainText(s Span) text { return text{Span: s} }

func (c *Command) bytes(t *text) []byte {
	if t.size != 0 {
		return c.unescaped(t)
	}
	return c.raw[t.Start:t.End]
}

func (c *Command) unescaped(t *text) []byte {
	if t.size == stillEscaped {
		if headerEnd := len(c.raw) - len(c.Body); len(c.scratch) < headerEnd {
			c.scratch = make([]byte, headerEnd+headerEnd/4)
		}
		t.size = int32(len(appendUnescaped(c.scratch[t.Start:t.Start], c.raw[t.Start:t.End])))
	}
	return c.scratch[t.Start : t.Start+t.size]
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

func (c *Command) fields(list []pair) iter.Seq[Field] {
	return func(yield func(Field) bool) {
	members:
		for i := range list {
			key := c.bytes(&list[i].key)
			for j := i + 1; j < len(list); j++ {
				if list[j].mark == list[i].mark && bytes.Equal(key, c.bytes(&list[j].key)) {
					continue members
				}
			}
			if !yield(Field{key, c.bytes(&list[i].value), list[i].value.Span}) {
				return
			}
		}
	}
}

// Get returns an extField by its name on the wire, or by its long name where a
// send uses one letter. It returns nil if there is none.
func (c *Command) Get(name string) []byte {
	if !c.IsResponse() && (c.Code == SendMessageV2 || c.Code == SendBatchMessage || c.Code == SendReplyMessageV2) {
		if value := c.get(shortName(name)); value != nil {
			return value
		}
	}
	return c.get(name)
}

func (c *Command) get(name string) []byte {
	mark := markOf(name)
	for i := len(c.ext) - 1; i >= 0; i-- {
		if p := &c.ext[i]; p.mark == mark && (len(name) <= 2 || string(c.bytes(&p.key)) == name) {
			return c.bytes(&p.value)
		}
	}
	return nil
}

// Int returns an extField that is an integer. Names are as for Get.
func (c *Command) Int(name string) (int64, bool) { return parseInt(c.Get(name)) }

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
