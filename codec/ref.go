package codec

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// resolver replaces each {"$ref": path}, which fastjson writes for an object
// that it has met before, by a copy of that object. A reference to an enclosing
// value, or one that leads nowhere, stays as it is.
type resolver struct {
	root      *Value
	enclosing []*Value
	work      int // held to MaxValues, since references to references double a body at each step
	err       error
}

// How much of other work counts the same as copying one value.
const (
	keysPerUnitOfWork  = 64
	bytesPerUnitOfWork = 32
)

func resolveRefs(root *Value) error {
	r := resolver{root: root}
	r.walk(root)
	return r.err
}

func (r *resolver) walk(v *Value) {
	isReference := len(v.Keys) == 1 && v.Keys[0].Text == "$ref"
	if isReference {
		r.replace(v)
		return
	}
	r.enclosing = append(r.enclosing, v)
	for i := 0; i < len(v.Items) && r.err == nil; i++ {
		if v.Kind == Object {
			r.walk(&v.Keys[i])
		}
		r.walk(&v.Items[i])
	}
	r.enclosing = r.enclosing[:len(r.enclosing)-1]
}

func (r *resolver) replace(reference *Value) {
	target := r.find(reference.Items[0].Text)
	if target == nil || target == reference || slices.Contains(r.enclosing, target) {
		return
	}
	copied := r.clone(target, len(r.enclosing))
	if r.err == nil {
		*reference = copied
	}
}

// find follows a path such as $.list[0].name.
func (r *resolver) find(path string) *Value {
	rest, isFromRoot := strings.CutPrefix(path, "$")
	if !isFromRoot {
		return nil
	}
	v := r.root
	for rest != "" && v != nil {
		var step string
		if rest[0] == '[' {
			step, rest, _ = strings.Cut(rest[1:], "]")
			v = elementAt(v, step)
			continue
		}
		step, rest = cutPathName(rest[1:])
		r.spend(len(v.Keys)/keysPerUnitOfWork, 0)
		v = v.Entry(step)
	}
	return v
}

func elementAt(array *Value, digits string) *Value {
	index, err := strconv.Atoi(digits)
	if err != nil || array.Kind != Array || index < 0 || index >= len(array.Items) {
		return nil
	}
	return &array.Items[index]
}

// cutPathName splits a path after the name that begins it. In a name, a backslash
// protects the next character.
func cutPathName(path string) (name, rest string) {
	var unescaped []byte
	for path != "" && path[0] != '.' && path[0] != '[' {
		if path[0] == '\\' && len(path) > 1 {
			path = path[1:]
		}
		unescaped = append(unescaped, path[0])
		path = path[1:]
	}
	return string(unescaped), path
}

func (r *resolver) spend(work, depth int) {
	r.work += work
	if r.work > MaxValues || depth > MaxDepth {
		r.err = fmt.Errorf("%w: $ref expands past %d values or %d levels", ErrLimit, MaxValues, MaxDepth)
	}
}

func (r *resolver) clone(v *Value, depth int) Value {
	r.spend(1+len(v.Text)/bytesPerUnitOfWork, depth)
	copied := Value{Kind: v.Kind, Text: v.Text}
	for i := 0; i < len(v.Items) && r.err == nil; i++ {
		if v.Kind == Object {
			copied.Keys = append(copied.Keys, r.clone(&v.Keys[i], depth+1))
		}
		copied.Items = append(copied.Items, r.clone(&v.Items[i], depth+1))
	}
	return copied
}
