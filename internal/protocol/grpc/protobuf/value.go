package protobuf

import (
	"iter"
	"math"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
)

// Value is a message, or the value of one of its fields. It points into the message's
// bytes. The zero Value stands for a field that is absent, so look-ups can be chained.
type Value struct {
	// Bytes is the content of a message, a string or bytes. If they were cut, it is
	// the part that is there, and Missing counts the rest.
	Bytes   []byte
	Missing int

	typ     *Type  // nil if the tables lack the field, or give it another type
	integer uint64 // the content of anything else
	number  protowire.Number
	wire    protowire.Type
	exists  bool
}

// Read returns the message of type t that b holds.
func (t *Type) Read(b []byte) Value {
	return Value{Bytes: b, typ: t, wire: protowire.BytesType, exists: true}
}

// Exists reports whether the field was present. Protobuf leaves out zeros and empty strings.
func (v Value) Exists() bool { return v.exists }

// Get returns the first value of a message's field. It is absent if the message's type has no such field.
func (v Value) Get(name string) Value {
	wanted := v.typ.fieldNamed(name)
	r := reader{rest: v.Bytes}
	if wanted == nil || !r.find(wanted) {
		return Value{}
	}
	return r.value
}

// All yields each value of a repeated field.
func (v Value) All(name string) iter.Seq[Value] {
	return func(yield func(Value) bool) {
		wanted := v.typ.fieldNamed(name)
		r := reader{rest: v.Bytes}
		for wanted != nil && r.find(wanted) {
			if !yield(r.value) {
				return
			}
		}
	}
}

// Fields yields the name and value of each field that the tables know, in wire order.
func (v Value) Fields() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		r := reader{rest: v.Bytes}
		for r.next() {
			known := r.identify(v.typ)
			if known != nil && !yield(known.name, r.value) {
				return
			}
		}
	}
}

// Text returns a string. Half a name would be another name, so a string that was cut gives nil.
func (v Value) Text() []byte {
	if v.Missing > 0 {
		return nil
	}
	return v.Bytes
}

// Int returns an integer, or the number of an enum's value.
func (v Value) Int() int64 { return int64(v.integer) }

// Enum returns the name of an enum's value, or "" if the field is absent or the value unknown.
func (v Value) Enum() string {
	if v.typ == nil {
		return ""
	}
	return v.typ.NameOf(v.Int())
}

// Duration returns a Duration message. One of centuries is cut to what fits.
func (v Value) Duration() time.Duration {
	const mostSeconds = math.MaxInt64/int64(time.Second) - 3 // room for any 32 bits of nanos
	seconds := min(max(v.Get("seconds").Int(), -mostSeconds), mostSeconds)
	nanos := int32(v.Get("nanos").Int())
	return time.Duration(seconds)*time.Second + time.Duration(nanos)
}

// EpochMillis returns a Timestamp message in milliseconds since the epoch, or 0.
func (v Value) EpochMillis() int64 { return v.Duration().Milliseconds() }

// reader walks the fields of one message.
type reader struct {
	rest  []byte
	value Value // the field that next has read
	// isBroken is set once the bytes turn out to be no message, or to end inside a field.
	isBroken bool
}

// next reads a field, and reports whether there was one.
func (r *reader) next() bool {
	if len(r.rest) == 0 {
		return false
	}
	number, wire, tagSize := protowire.ConsumeTag(r.rest)
	if tagSize < 0 {
		return r.fail()
	}
	content := r.rest[tagSize:]
	r.value = Value{number: number, wire: wire, exists: true}

	size := -1 // stays so for the groups of protobuf 2, which RocketMQ does not use
	switch wire {
	case protowire.VarintType, protowire.BytesType:
		r.value.integer, size = protowire.ConsumeVarint(content)
	case protowire.Fixed64Type:
		r.value.integer, size = protowire.ConsumeFixed64(content)
	case protowire.Fixed32Type:
		var bits uint32
		bits, size = protowire.ConsumeFixed32(content)
		r.value.integer = uint64(bits)
	}
	if size < 0 {
		return r.fail()
	}
	r.rest = content[size:]
	if wire != protowire.BytesType {
		return true
	}

	if r.value.integer > math.MaxInt32 {
		return r.fail()
	}
	length := int(r.value.integer)
	present := min(length, len(r.rest))
	r.value.integer = 0
	r.value.Bytes = r.rest[:present]
	r.value.Missing = length - present
	r.rest = r.rest[present:]
	r.isBroken = present < length
	return true
}

func (r *reader) fail() bool {
	r.isBroken = true
	r.rest = nil
	return false
}

// find moves on to the next value of a field.
func (r *reader) find(wanted *field) bool {
	for r.next() {
		if r.value.number == wanted.number && wanted.accepts(r.value.wire) {
			r.value.typ = wanted.typ
			return true
		}
	}
	return false
}

// identify gives the value that was just read its type, and returns its field. It
// returns nil if the message has no field of that number and wire type.
func (r *reader) identify(message *Type) *field {
	known := message.fieldNumbered(r.value.number)
	if known == nil || !known.accepts(r.value.wire) {
		return nil
	}
	r.value.typ = known.typ
	return known
}
