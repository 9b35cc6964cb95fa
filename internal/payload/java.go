package payload

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"unicode/utf16"

	"rmqsniff/codec"
	"rmqsniff/internal/prose"
)

// This file reads the stream that Java's ObjectOutputStream writes. The stream describes its own classes, so none is loaded.

const javaMagic = "\xac\xed\x00\x05"

// The tags with which the parts of a stream begin.
const (
	tagNull = 0x70 + iota
	tagReference
	tagClassDescription
	tagObject
	tagString
	tagArray
	tagClass
	tagBlock
	tagEndOfBlocks
	tagReset
	tagLongBlock
	tagException
	tagLongString
	tagProxyDescription
	tagEnum
)

// firstHandle is the number by which a reference names the first thing in a stream.
const firstHandle = 0x7e0000

// refKey is the one key of what stands for an object that is not repeated. Its value is the object's class.
const refKey = "$ref"

// ErrCycle marks a body that is read to its end, but in which an object contains itself.
var ErrCycle = prose.Errorf("an object contains itself, and is shown there as %s", refKey)

var errNotRepeated = prose.Errorf("%w: the body refers to its objects so often that some are shown as %s", codec.ErrLimit, refKey)

// handle is something that the rest of a stream may refer to: a class, or else a value.
type handle struct {
	class *javaClass
	value codec.Value
	// className, cost and height are those of the value.
	className  string
	cost       cost
	height     int
	isFinished bool
}

// javaReader builds the tree of a stream.
type javaReader struct {
	javaInput
	meter
	handles []*handle
	// deepest is the lowest level that the current value has reached.
	deepest int
	// remark says where the tree differs from the objects, although all was read.
	remark error
}

// readJava returns the stream's object, or a list if it has several. With an error the tree has what came before, or is nil.
func readJava(b []byte) (*codec.Value, error) {
	r := javaReader{javaInput: javaInput{buf: b, at: len(javaMagic)}, meter: meterFor(b)}
	var written extras
	for r.left() > 0 && r.err == nil {
		r.content(&written, 1)
	}
	err := cmp.Or(r.err, r.remark)
	items := written.all()
	switch len(items) {
	case 0:
		return nil, err
	case 1:
		return &items[0], err
	}
	return new(listValue(items)), err
}

// count charges a value to the limits.
func (r *javaReader) count(depth, textSize int) {
	r.deepest = max(r.deepest, depth)
	r.fail(r.add(depth, textSize))
}

// isKept reports whether a value that has just been read is shown. After a failure only the start of an object or a list is.
func (r *javaReader) isKept(v *codec.Value) bool { return r.err == nil || len(v.Items) > 0 }

// extras is what a class writes by its own code: bytes, and objects.
type extras struct {
	bytes   []byte
	objects []codec.Value
}

func (e *extras) all() []codec.Value {
	if len(e.bytes) == 0 {
		return e.objects
	}
	return append([]codec.Value{bytesValue(e.bytes)}, e.objects...)
}

func (r *javaReader) content(into *extras, depth int) {
	switch r.peek() {
	case tagBlock:
		r.uint8()
		into.bytes = append(into.bytes, r.take(int64(r.uint8()))...)
	case tagLongBlock:
		r.uint8()
		into.bytes = append(into.bytes, r.take(r.int32())...)
	case tagReset:
		r.uint8()
		r.handles = nil
	default:
		v := r.value(depth)
		if r.isKept(&v) {
			into.objects = append(into.objects, v)
		}
	}
}

func (r *javaReader) extras(depth int) extras {
	var written extras
	for r.err == nil && r.peek() != tagEndOfBlocks {
		r.content(&written, depth)
	}
	r.uint8()
	return written
}

func (r *javaReader) value(depth int) codec.Value {
	r.count(depth, 0)
	tag := r.uint8()
	if r.err != nil {
		return codec.Value{}
	}
	switch tag {
	case tagNull:
	case tagReference:
		return r.reference(depth)
	case tagString:
		return r.remembered("java.lang.String", depth, func() codec.Value { return r.text(r.utf(), depth) })
	case tagLongString:
		return r.remembered("java.lang.String", depth, func() codec.Value { return r.text(fromJavaUTF(r.take(r.int64())), depth) })
	case tagObject, tagArray, tagEnum, tagClass:
		return r.instance(tag, depth)
	case tagClassDescription, tagProxyDescription:
		return textValue(r.newClass(tag, depth).name)
	case tagException:
		r.reject("its writer gave up here, with an exception")
	default:
		r.reject("nothing begins with the byte %s", fmt.Sprintf("%#02x", tag))
	}
	return codec.Value{}
}

func (r *javaReader) text(s string, depth int) codec.Value {
	r.count(depth, len(s))
	return textValue(s)
}

// instance reads what begins with its class.
func (r *javaReader) instance(tag byte, depth int) codec.Value {
	class := r.class(depth)
	if class == nil {
		r.reject("an object has no class")
		return codec.Value{}
	}
	return r.remembered(class.name, depth, func() codec.Value {
		switch tag {
		case tagObject:
			return r.object(class, depth)
		case tagArray:
			return r.array(class, depth)
		case tagEnum:
			return r.value(depth + 1) // the constant's name
		}
		return r.text(class.name, depth)
	})
}

// remembered gives the value that is read next its handle.
func (r *javaReader) remembered(className string, depth int, read func() codec.Value) codec.Value {
	h := &handle{className: className}
	r.handles = append(r.handles, h)
	before, deepestBefore := r.cost, r.deepest
	r.deepest = depth

	h.value = read()
	h.isFinished = true
	h.cost = r.since(before)
	h.height = r.deepest - depth
	r.deepest = max(r.deepest, deepestBefore)
	return h.value
}

// referred reads a handle's number. It returns nil if nothing has that.
func (r *javaReader) referred() *handle {
	index := r.int32() - firstHandle
	if index < 0 || index >= int64(len(r.handles)) {
		r.reject("it refers to something that it does not have")
		return nil
	}
	return r.handles[index]
}

// reference repeats an earlier value, so that a path finds it here too. The two share their memory.
func (r *javaReader) reference(depth int) codec.Value {
	h := r.referred()
	switch {
	case h == nil:
		return codec.Value{}
	case h.class != nil:
		return r.text(h.class.name, depth)
	case !h.isFinished:
		r.remark = cmp.Or(r.remark, ErrCycle)
	case !isContainer(&h.value):
		r.count(depth, len(h.value.Text))
		return h.value
	case depth+h.height <= codec.MaxDepth && r.repeat(h.cost):
		r.deepest = max(r.deepest, depth+h.height)
		return h.value
	default:
		r.remark = errNotRepeated
	}
	standIn := codec.Value{Kind: codec.Object}
	addMember(&standIn, refKey, r.text(h.className, depth))
	return standIn
}

func (r *javaReader) array(class *javaClass, depth int) codec.Value {
	count := r.int32()
	if len(class.name) < len("[I") || class.name[0] != '[' {
		r.reject("an array has the class of something else")
	}
	if !r.has(count) { // each element takes a byte at least
		return codec.Value{}
	}
	switch class.name[1] {
	case 'B':
		return r.text(bytesValue(r.take(count)).Text, depth)
	case 'C':
		return r.text(fromChars(r.take(2*count)), depth)
	}
	var items []codec.Value
	for ; count > 0 && r.err == nil; count-- {
		item := r.typed(class.name[1], depth+1)
		if r.isKept(&item) {
			items = append(items, item)
		}
	}
	return listValue(items)
}

func fromChars(b []byte) string {
	units := make([]uint16, len(b)/2)
	for i := range units {
		units[i] = uint16(b[2*i])<<8 | uint16(b[2*i+1])
	}
	return string(utf16.Decode(units))
}

// typed reads a field or an element, whose type is a letter as in the JVM's own signatures.
func (r *javaReader) typed(letter byte, depth int) codec.Value {
	if holdsObject(letter) {
		return r.value(depth)
	}
	r.count(depth, 0)
	switch letter {
	case 'Z':
		return boolValue(r.uint8() != 0)
	case 'B':
		return intValue(r.int8())
	case 'C':
		return textValue(fromChars(r.take(2)))
	case 'S':
		return intValue(r.int16())
	case 'I':
		return intValue(r.int32())
	case 'J':
		return intValue(r.int64())
	case 'F':
		return floatValue(float64(math.Float32frombits(uint32(r.int32()))), 32)
	case 'D':
		return floatValue(math.Float64frombits(uint64(r.int64())), 64)
	}
	r.reject("no type has the letter %s", strconv.QuoteRune(rune(letter)))
	return codec.Value{}
}

func holdsObject(letter byte) bool { return letter == 'L' || letter == '[' }
