package protobuf

import (
	"encoding/hex"
	"fmt"
	"math"
	"strconv"
	"time"

	"google.golang.org/protobuf/encoding/protowire"

	"rmqsniff/codec"
	"rmqsniff/internal/prose"
)

// The limits of a tree.
const (
	// Past maxValues, building stops with codec.ErrLimit.
	maxValues = 200_000
	// An unknown field that lies deeper than maxDepth is shown as hex.
	maxDepth = 16
	// Of an unknown field's bytes, maxHex are shown.
	maxHex = 256
)

var (
	durationType  = Named("Duration")
	timestampType = Named("Timestamp")
	mapEntryType  = Named("MapEntry")
)

// Tree builds the fields of messages into one object. A field that the tables lack has its
// number for a name. Of a RocketMQ message's body it gives only the size.
type Tree struct {
	root   object
	values int
	err    error
}

// Add adds a message's fields. As in protobuf itself, several messages merge into one.
func (t *Tree) Add(message Value) { t.addFields(&t.root, message, 0) }

// Result returns what has been built, and the first fault that was met.
func (t *Tree) Result() (*codec.Value, error) {
	root := t.root.value()
	return &root, t.err
}

func (t *Tree) addFields(to *object, message Value, depth int) {
	r := reader{rest: message.Bytes}
	for r.next() && t.countValue() {
		known := r.identify(message.typ)
		switch {
		case known == nil:
			name := strconv.Itoa(int(r.value.number))
			to.add(name, t.unknown(r.value, depth), false)
		case known.typ == mapEntryType:
			to.addEntry(known.name, r.value)
		case r.value.wire == protowire.BytesType && known.accepts(protowire.VarintType):
			t.addPacked(to, known, r.value.Bytes)
		default:
			to.add(known.name, t.known(r.value, depth), known.repeated)
		}
	}
	if r.isBroken && t.err == nil {
		t.err = prose.Errorf("protobuf: %s is cut or malformed", message.typ.nameOrUnknown())
	}
}

func (t *Type) nameOrUnknown() prose.Text {
	if t == nil {
		return prose.Textf("{#protobuf}a message")
	}
	return prose.Textf("%s", t.Name)
}

// countValue reports whether there is room for one more value.
func (t *Tree) countValue() bool {
	t.values++
	if t.values == maxValues+1 {
		t.err = prose.Errorf("%w: protobuf has more than %s values", codec.ErrLimit, maxValues)
	}
	return t.values <= maxValues
}

// addPacked adds the values of a repeated number that are written as one field.
func (t *Tree) addPacked(to *object, known *field, b []byte) {
	for len(b) > 0 && t.countValue() {
		integer, size := protowire.ConsumeVarint(b)
		if size < 0 {
			return
		}
		to.add(known.name, t.known(Value{typ: known.typ, integer: integer}, 0), true)
		b = b[size:]
	}
}

//prose:verbatim the tree is the value of the field body
func (t *Tree) known(v Value, depth int) codec.Value {
	switch {
	case v.typ == durationType:
		return text(v.Duration().String())
	case v.typ == timestampType:
		return text(time.Unix(0, int64(v.Duration())).UTC().Format(time.RFC3339Nano))
	}

	switch v.typ.kind {
	case messageKind:
		return t.nested(v, depth)
	case stringKind:
		return text(string(v.Bytes))
	case bytesKind:
		return text(fmt.Sprintf("(%d bytes)", len(v.Bytes)+v.Missing))
	case boolKind:
		return codec.Value{Kind: codec.Bool, Text: strconv.FormatBool(v.Int() != 0)}
	case floatKind:
		return float(math.Float32frombits(uint32(v.integer)))
	}
	name := v.Enum()
	if name != "" {
		return text(name)
	}
	return integer(v.Int())
}

// unknown shows a value whose type is not known as what it looks like.
//
//prose:verbatim the tree is the value of the field body
func (t *Tree) unknown(v Value, depth int) codec.Value {
	switch {
	case v.wire != protowire.BytesType:
		return integer(v.Int())
	case len(v.Bytes) == 0 || v.IsPlainText():
		return text(string(v.Bytes))
	case depth < maxDepth && v.Fit() != NoFit:
		return t.nested(v, depth)
	case len(v.Bytes) > maxHex:
		return text(fmt.Sprintf("0x%x… (%d bytes)", v.Bytes[:maxHex], len(v.Bytes)))
	}
	return text("0x" + hex.EncodeToString(v.Bytes))
}

func (t *Tree) nested(message Value, depth int) codec.Value {
	var fields object
	t.addFields(&fields, message, depth+1)
	return fields.value()
}

func text(s string) codec.Value { return codec.Value{Kind: codec.String, Text: s} }

func integer(n int64) codec.Value {
	return codec.Value{Kind: codec.Number, Text: strconv.FormatInt(n, 10)}
}

func float(f float32) codec.Value {
	written := strconv.FormatFloat(float64(f), 'g', -1, 32)
	if math.IsNaN(float64(f)) || math.IsInf(float64(f), 0) {
		return text(written) // JSON has no such numbers
	}
	return codec.Value{Kind: codec.Number, Text: written}
}

// object collects the fields of one message, and gathers the values of a repeated one.
type object struct {
	keys   []codec.Value
	items  []codec.Value
	places map[string]int
}

func (o *object) value() codec.Value {
	return codec.Value{Kind: codec.Object, Keys: o.keys, Items: o.items}
}

// member returns the place for a field's value, which is null at first.
func (o *object) member(name string) *codec.Value {
	place, exists := o.places[name]
	if exists {
		return &o.items[place]
	}
	if o.places == nil {
		o.places = map[string]int{}
	}
	o.places[name] = len(o.items)
	o.keys = append(o.keys, text(name))
	o.items = append(o.items, codec.Value{})
	return &o.items[len(o.items)-1]
}

// add adds a field's value. A field becomes a list if it is repeated, or occurs again.
func (o *object) add(name string, item codec.Value, repeated bool) {
	member := o.member(name)
	switch {
	case member.Kind == codec.Array:
		member.Items = append(member.Items, item)
	case member.Kind != codec.Null:
		*member = codec.Value{Kind: codec.Array, Items: []codec.Value{*member, item}}
	case repeated:
		*member = codec.Value{Kind: codec.Array, Items: []codec.Value{item}}
	default:
		*member = item
	}
}

// addEntry adds one entry of a map from strings to strings.
func (o *object) addEntry(name string, entry Value) {
	member := o.member(name)
	member.Kind = codec.Object
	member.Keys = append(member.Keys, text(string(entry.Get("key").Bytes)))
	member.Items = append(member.Items, text(string(entry.Get("value").Bytes)))
}
