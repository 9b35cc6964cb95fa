package payload

import (
	"errors"
	"slices"
	"strings"

	"rmqsniff/codec"
	"rmqsniff/internal/textfmt"
)

// The flags of a class.
const (
	hasWriteMethod = 0x01
	isExternal     = 0x04 // it writes all of itself by its own code
	writesBlocks   = 0x08 // and marks where that ends
)

// javaClass is a class as its stream describes it.
type javaClass struct {
	name   string
	flags  byte
	fields []javaField
	// lineage is its ancestors from the eldest, and then itself. It is nil until the class has been read.
	lineage []*javaClass
}

type javaField struct {
	name   string
	letter byte
}

// class reads a description, or a reference to one. It returns nil for null.
func (r *javaReader) class(depth int) *javaClass {
	tag := r.uint8()
	switch tag {
	case tagNull:
		return nil
	case tagClassDescription, tagProxyDescription:
		return r.newClass(tag, depth)
	case tagReference:
		h := r.referred()
		if h != nil && h.class != nil && h.class.lineage != nil {
			return h.class
		}
	}
	r.reject("expected a class")
	return nil
}

func (r *javaReader) newClass(tag byte, depth int) *javaClass {
	class := &javaClass{}
	r.handles = append(r.handles, &handle{class: class})
	deepestBefore := r.deepest
	r.count(depth, 0)
	if tag == tagProxyDescription {
		r.readProxy(class)
	} else {
		r.readFields(class, depth)
	}
	r.extras(depth + 1) // such as where the class could be loaded from

	var ancestors []*javaClass
	parent := r.class(depth + 1)
	if parent != nil {
		ancestors = parent.lineage
	}
	if len(ancestors) >= codec.MaxDepth {
		r.fail(errTooDeep)
	}
	class.lineage = slices.Concat(ancestors, []*javaClass{class})
	r.deepest = deepestBefore // nothing of this is in the tree
	return class
}

//prose:verbatim the name is part of the decoded data
func (r *javaReader) readProxy(class *javaClass) {
	var interfaces []string
	for count := r.int32(); count > 0 && r.err == nil; count-- {
		interfaces = append(interfaces, r.text(r.utf(), 1).Text)
	}
	class.name = "proxy of " + strings.Join(interfaces, ", ")
}

func (r *javaReader) readFields(class *javaClass, depth int) {
	class.name = r.utf()
	r.int64() // its serialVersionUID
	class.flags = r.uint8()
	for count := r.int16(); count > 0 && r.err == nil; count-- {
		letter := r.uint8()
		class.fields = append(class.fields, javaField{letter: letter, name: r.utf()})
		if holdsObject(letter) {
			r.value(depth + 1) // the name of its class
		}
	}
}

// layer is the part of an object that one class of its lineage wrote.
type layer struct {
	class  *javaClass
	fields codec.Value
	extras
}

func (r *javaReader) object(class *javaClass, depth int) codec.Value {
	r.count(depth, len(class.name))
	var layers []layer
	switch {
	case class.flags&isExternal == 0:
		for i := 0; i < len(class.lineage) && r.err == nil; i++ {
			layers = append(layers, r.layer(class.lineage[i], depth))
		}
	case class.flags&writesBlocks != 0:
		layers = []layer{{class: class, extras: r.extras(depth + 1)}}
	default:
		r.reject("only the class %s itself can read what it wrote", textfmt.Head(class.name, 100))
	}
	if r.err != nil {
		return plainObject(class, layers)
	}
	return objectValue(class, layers)
}

// layer reads a class's part of an object. A class with a method of its own may leave its
// fields out, and nothing says so. That shows only if they cannot be read.
func (r *javaReader) layer(class *javaClass, depth int) layer {
	r.count(depth, 0)
	beginsExtras := r.peek() >= tagNull && r.peek() <= tagEnum
	mayLackFields := class.flags&hasWriteMethod != 0 && len(class.fields) > 0 && beginsExtras
	start, handleCount := r.at, len(r.handles)
	withFields := r.layerWith(class, class.fields, depth)
	firstErr := r.err
	if firstErr == nil || !mayLackFields || errors.Is(firstErr, codec.ErrLimit) {
		return withFields
	}

	r.weight += r.at - start // so the meter bounds these second tries
	r.at = start
	r.handles = r.handles[:min(handleCount, len(r.handles))]
	r.err = nil
	withoutFields := r.layerWith(class, nil, depth)
	if r.err == nil {
		return withoutFields
	}
	r.err = firstErr
	if !holdsObject(class.fields[0].letter) { // the numbers may be none
		return layer{class: class}
	}
	return withFields
}

func (r *javaReader) layerWith(class *javaClass, fields []javaField, depth int) layer {
	l := layer{class: class, fields: codec.Value{Kind: codec.Object}}
	for i := 0; i < len(fields) && r.err == nil; i++ {
		r.weight += len(fields[i].name)
		item := r.typed(fields[i].letter, depth+1)
		if r.isKept(&item) {
			addMember(&l.fields, fields[i].name, item)
		}
	}
	if class.flags&hasWriteMethod != 0 {
		l.extras = r.extras(depth + 1)
	}
	return l
}
