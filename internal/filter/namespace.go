package filter

import (
	"bytes"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"rmqsniff/codec"
	"rmqsniff/internal/filter/field"
	"rmqsniff/internal/prose"
)

// A client puts its namespace before each topic and group, so the application's name is not the one on the wire.
// The short name must not match, because it would select every tenant that uses it. The filter tells the full name instead.

// mostNearNames is how many full names are told for one that is sought.
const mostNearNames = 4

// soughtName is a topic or a group that a filter asks for, and what it has met in its place.
type soughtName struct {
	field  string
	wanted []byte
	short  string // wanted without its namespace

	// isMet is set once the name itself has been met.
	isMet atomic.Bool
	mutex sync.Mutex
	near  []string
}

// holdsResource reports whether a field's values are the names of topics or groups.
func holdsResource(f *field.Field) bool {
	name := strings.ToLower(f.Name)
	return !f.Is(field.Fold) && (strings.HasSuffix(name, "topic") || strings.HasSuffix(name, "group"))
}

func (p *parser) seekName(f *field.Field, wanted []byte) check {
	name := &soughtName{field: f.Name, wanted: wanted, short: codec.WithoutNamespace(string(wanted))}
	p.filter.names = append(p.filter.names, name)
	return name.check
}

func (n *soughtName) check(v *field.Value) bool {
	isEqual := bytes.Equal(v.Text, n.wanted)
	switch {
	case n.isMet.Load():
	case isEqual:
		n.isMet.Store(true)
	case len(v.Text) > 0 && bytes.HasSuffix(n.wanted, v.Text[len(v.Text)-1:]): // this spares most other names a copy
		n.noteIfNear(string(v.Text))
	}
	return isEqual
}

func (n *soughtName) noteIfNear(met string) {
	if codec.WithoutNamespace(met) != n.short {
		return
	}
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if len(n.near) < mostNearNames && !slices.Contains(n.near, met) {
		n.near = append(n.near, strings.Clone(met)) // so that met itself can stay on the stack
	}
}

// nearNames has a sentence for each name that the filter has met so far only with another namespace.
func (f *Filter) nearNames() []prose.Text {
	var sentences []prose.Text
	for _, n := range f.names {
		if n.isMet.Load() {
			continue
		}
		n.mutex.Lock()
		for _, near := range slices.Sorted(slices.Values(n.near)) {
			sentences = append(sentences, prose.Textf("no %s is called %s, as a namespace is part of the name; did you mean %s?",
				n.field, Quote(string(n.wanted)), Equal(n.field, near)))
		}
		n.mutex.Unlock()
	}
	return sentences
}
