package protobuf

import (
	"iter"

	"google.golang.org/protobuf/encoding/protowire"
)

// Field is a field as it is written. Its slices point into the message's bytes.
type Field struct {
	// Name is empty if the tables lack the field, or give it another type.
	Name  string
	Value Value
	// Head is its tag, with its length if it has one, and Content is the rest.
	Head, Content []byte
}

// Layout yields every field of a message in wire order, up to the first that is broken.
func (v Value) Layout() iter.Seq[Field] {
	return func(yield func(Field) bool) {
		r := reader{rest: v.Bytes}
		for start := r.rest; r.next(); start = r.rest {
			whole := start[:len(start)-len(r.rest)]
			_, _, headSize := protowire.ConsumeTag(whole)
			if r.value.wire == protowire.BytesType {
				headSize = len(whole) - len(r.value.Bytes)
			}
			name := ""
			known := r.identify(v.typ)
			if known != nil {
				name = known.name
			}
			if !yield(Field{Name: name, Value: r.value, Head: whole[:headSize], Content: whole[headSize:]}) {
				return
			}
		}
	}
}

// Type returns the value's type, or nil if that is not known.
func (v Value) Type() *Type { return v.typ }

// IsMessage reports whether the tables say that the value is a message.
func (v Value) IsMessage() bool { return v.typ != nil && v.typ.kind == messageKind }

// IsText reports whether the tables say that the value is a string or bytes.
func (v Value) IsText() bool {
	return v.typ != nil && (v.typ.kind == stringKind || v.typ.kind == bytesKind)
}

// IsVarint reports whether the value is written as a number of varying length.
func (v Value) IsVarint() bool { return v.wire == protowire.VarintType }

// PutVarint writes a number below 128 so that it takes all of b, which has 1 to 10 bytes.
func PutVarint(b []byte, number byte) {
	const goesOn = 0x80
	clear(b)
	b[0] = number
	for i := range len(b) - 1 {
		b[i] |= goesOn
	}
}
