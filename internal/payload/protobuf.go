package payload

import (
	"math"
	"slices"
	"strconv"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"rmqsniff/codec"
	"rmqsniff/internal/prose"
)

var errBrokenField = prose.Errorf("a field is cut or malformed")

// readProtobuf reads a message of a type, which is nil if it is not known.
func readProtobuf(b []byte, t protoreflect.MessageDescriptor) (*codec.Value, error) {
	r := protobufReader{meter: meterFor(b)}
	return r.read(b, t)
}

// protobufReader builds a tree within limits, which the library's own reader would not keep to.
// A field that its type lacks has its number for a name. It remembers its first failure.
type protobufReader struct {
	meter
	// refusesUnknown makes it an error that a field is not in its type.
	refusesUnknown bool
	err            error
}

func (r *protobufReader) read(b []byte, t protoreflect.MessageDescriptor) (*codec.Value, error) {
	tree := r.message(b, t, 1)
	if r.err != nil {
		return nil, r.err
	}
	return &tree, nil
}

func (r *protobufReader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

// gather returns each field's occurrences, by its number, and the numbers in order.
func (r *protobufReader) gather(b []byte, depth int) (map[protowire.Number][]wireField, []protowire.Number) {
	occurrences := map[protowire.Number][]wireField{}
	var numbers []protowire.Number
	for len(b) > 0 && r.err == nil {
		f, rest, ok := cutField(b)
		if !ok {
			r.fail(errBrokenField)
			break
		}
		r.fail(r.add(depth, 0))
		if occurrences[f.number] == nil {
			numbers = append(numbers, f.number)
		}
		occurrences[f.number] = append(occurrences[f.number], f)
		b = rest
	}
	return occurrences, numbers
}

func (r *protobufReader) message(b []byte, t protoreflect.MessageDescriptor, depth int) codec.Value {
	occurrences, numbers := r.gather(b, depth)
	object := codec.Value{Kind: codec.Object}
	for i := 0; t != nil && i < t.Fields().Len() && r.err == nil; i++ {
		field := t.Fields().Get(i)
		found := occurrences[field.Number()]
		delete(occurrences, field.Number())
		if len(found) > 0 || !field.HasPresence() { // without presence, a field that is left out has its default
			r.fail(r.add(depth, len(field.Name())))
			addMember(&object, string(field.Name()), r.field(field, found, depth))
		}
	}
	for _, number := range numbers {
		found := occurrences[number]
		if found != nil && r.refusesUnknown {
			r.fail(prose.Errorf("it has a field %s", number))
		}
		if found != nil && r.err == nil {
			addMember(&object, strconv.Itoa(int(number)), r.untypedField(found, depth))
		}
	}
	if t == nil || r.err != nil {
		return object
	}
	return wellKnown(t, object)
}

func (r *protobufReader) untypedField(found []wireField, depth int) codec.Value {
	var items []codec.Value
	for _, f := range found {
		switch {
		case r.err != nil:
		case f.wire != protowire.BytesType && f.wire != protowire.StartGroupType:
			items = append(items, untypedNumber(f))
		case looksLikeProtobuf(f.content):
			items = append(items, r.message(f.content, nil, depth+1))
		case isCleanText(f.content):
			items = append(items, textValue(string(f.content)))
		default:
			items = append(items, bytesValue(f.content))
		}
	}
	if len(items) == 1 {
		return items[0]
	}
	return listValue(items)
}

func (r *protobufReader) field(field protoreflect.FieldDescriptor, found []wireField, depth int) codec.Value {
	wire := wireTypeOf(field.Kind())
	if field.Cardinality() == protoreflect.Repeated && wire != protowire.BytesType {
		found = r.unpacked(found, wire, depth)
	}
	if slices.ContainsFunc(found, func(f wireField) bool { return f.wire != wire }) {
		r.fail(prose.Errorf("its field %s is not of the type of %s", field.Number(), field.Name()))
		return codec.Value{}
	}
	if field.Cardinality() != protoreflect.Repeated {
		return r.value(field, merged(field, found), depth)
	}

	var items []codec.Value
	for i := 0; i < len(found) && r.err == nil; i++ {
		item := r.value(field, found[i], depth)
		if field.IsMap() {
			items = append(items, r.entryPart(&item, field.MapKey(), depth), r.entryPart(&item, field.MapValue(), depth))
		} else {
			items = append(items, item)
		}
	}
	if field.IsMap() {
		return mapValue(items)
	}
	return listValue(items)
}

// entryPart returns the key or the value of a map's entry, which has its default if it is left out.
func (r *protobufReader) entryPart(entry *codec.Value, part protoreflect.FieldDescriptor, depth int) codec.Value {
	given := entry.Entry(string(part.Name()))
	if given != nil {
		return *given
	}
	return r.value(part, wireField{}, depth+1)
}

// merged returns what counts of a single field that occurs several times: the last number or string, or all parts of a message.
func merged(field protoreflect.FieldDescriptor, found []wireField) wireField {
	var result wireField
	for i, f := range found {
		if i == 0 || field.Message() == nil {
			result = f
			result.content = slices.Clip(f.content) // so that appending makes a copy
		} else {
			result.content = append(result.content, f.content...)
		}
	}
	return result
}

// unpacked gives each number of a repeated field an occurrence of its own.
func (r *protobufReader) unpacked(found []wireField, wire protowire.Type, depth int) []wireField {
	var all []wireField
	for _, f := range found {
		if f.wire != protowire.BytesType {
			all = append(all, f)
			continue
		}
		for rest := f.content; len(rest) > 0 && r.err == nil; {
			one, after, ok := cutFieldValue(f.number, wire, rest)
			if !ok {
				r.fail(errBrokenField)
			}
			r.fail(r.add(depth, 0))
			all = append(all, one)
			rest = after
		}
	}
	return all
}

func wireTypeOf(kind protoreflect.Kind) protowire.Type {
	switch kind {
	case protoreflect.StringKind, protoreflect.BytesKind, protoreflect.MessageKind:
		return protowire.BytesType
	case protoreflect.GroupKind:
		return protowire.StartGroupType
	case protoreflect.DoubleKind, protoreflect.Fixed64Kind, protoreflect.Sfixed64Kind:
		return protowire.Fixed64Type
	case protoreflect.FloatKind, protoreflect.Fixed32Kind, protoreflect.Sfixed32Kind:
		return protowire.Fixed32Type
	}
	return protowire.VarintType
}

func (r *protobufReader) value(field protoreflect.FieldDescriptor, f wireField, depth int) codec.Value {
	switch field.Kind() {
	case protoreflect.MessageKind, protoreflect.GroupKind:
		return r.message(f.content, field.Message(), depth+1)
	case protoreflect.StringKind:
		return textValue(string(f.content))
	case protoreflect.BytesKind:
		return bytesValue(f.content)
	case protoreflect.BoolKind:
		return boolValue(f.integer != 0)
	case protoreflect.EnumKind:
		named := field.Enum().Values().ByNumber(protoreflect.EnumNumber(f.integer))
		if named != nil {
			return textValue(string(named.Name()))
		}
		return intValue(int64(int32(f.integer)))
	case protoreflect.FloatKind:
		return floatValue(float64(math.Float32frombits(uint32(f.integer))), 32)
	case protoreflect.DoubleKind:
		return floatValue(math.Float64frombits(f.integer), 64)
	case protoreflect.Sint32Kind, protoreflect.Sint64Kind:
		return intValue(protowire.DecodeZigZag(f.integer))
	case protoreflect.Int32Kind, protoreflect.Sfixed32Kind:
		return intValue(int64(int32(f.integer)))
	case protoreflect.Int64Kind, protoreflect.Sfixed64Kind:
		return intValue(int64(f.integer))
	}
	return numberValue(strconv.FormatUint(f.integer, 10))
}

// wellKnown gives protobuf's own types for a time and for an optional value as plain data.
func wellKnown(t protoreflect.MessageDescriptor, object codec.Value) codec.Value {
	if t.ParentFile().Package() != "google.protobuf" {
		return object
	}
	isWrapper := t.ParentFile().Path() == "google/protobuf/wrappers.proto"
	switch {
	case t.Name() == "Timestamp":
		return momentValue(time.Unix(object.Entry("seconds").Int(), object.Entry("nanos").Int()))
	case isWrapper && len(object.Items) == 1:
		return object.Items[0]
	}
	return object
}
