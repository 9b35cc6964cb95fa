package field

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"rmqsniff/codec"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/textfmt/spelling"
)

const headerPrefix = "header."

// keyedFamily is the fields that share a prefix and differ in a key from the wire.
type keyedFamily struct {
	Field
	prefixes []string // the first is the usual one
	// getterOf is nil for a Path.
	getterOf func(key string) getter
}

var keyedFamilies = []*keyedFamily{
	{
		Field: Field{
			Name:   "header.NAME",
			Kind:   Loose,
			Traits: Deep,
			Help:   "An extField by its long name, such as header.queueId",
		},
		prefixes: []string{headerPrefix},
		getterOf: headerByName,
	},
	{
		Field: Field{
			Name:   "ext.NAME",
			Kind:   Loose,
			Traits: Deep,
			Help:   "An extField by its name on the wire, such as ext.b",
		},
		prefixes: []string{"ext.", "extfields."},
		getterOf: headerByKey,
	},
	{
		Field: Field{
			Name:   "property.NAME",
			Kind:   Loose,
			Traits: Deep | Each,
			Help:   "A message's property, such as property.TAGS",
		},
		prefixes: []string{"property.", "properties.", "message.property.", "message.properties."},
		getterOf: propertyByName,
	},
	{
		Field: Field{
			Name:   "body.PATH",
			Kind:   Loose,
			Traits: Deep | List | Path,
			Help:   "Part of a message's body, or else of a structured body, such as body.user.id or body.queueDatas.perm",
		},
		prefixes: []string{BodyPrefix},
	},
	{
		Field: Field{
			Name:   "message.body.PATH",
			Kind:   Loose,
			Traits: Deep | Each | Path,
			Help:   "Part of a message's decoded body, through any lists and into JSON in a string, such as message.body.lines.sku",
		},
		prefixes: []string{"message.body.", "message.data."},
	},
}

// field returns the family's field with that key.
func (family *keyedFamily) field(key string) (*Field, error) {
	f := family.Field
	f.Name = family.prefixes[0] + key
	if f.Is(Path) {
		f.readPath(key)
		return &f, nil
	}
	f.get = family.getterOf(key)
	if family.prefixes[0] != headerPrefix {
		return &f, nil
	}
	// A header may hold fields that no class declares, so only a near miss is taken for a mistake.
	const shortestMiss = 5
	nearest := spelling.Nearest(f.Name, HeaderNames())
	if len(key) >= shortestMiss && spelling.Distance(f.Name, nearest) == 1 {
		return nil, prose.Errorf("no header has a field %s; did you mean %s? ext.%s reads any field on the wire", key, nearest, key)
	}
	applyDeclaredType(&f, key)
	return &f, nil
}

func headerByName(name string) getter {
	return ofFrame(func(s *Subject) {
		for _, header := range s.Headers() {
			if strings.EqualFold(header.Name, name) {
				s.newValue().Text = header.Value
			}
		}
	})
}

func headerByKey(key string) getter {
	wanted := []byte(key)
	return ofFrame(func(s *Subject) {
		for _, header := range s.Headers() {
			if bytes.EqualFold(header.Key, wanted) {
				s.newValue().Text = header.Value
			}
		}
	})
}

func propertyByName(name string) getter {
	wanted := []byte(name)
	return ofMessage(func(s *Subject, m *codec.Message) {
		var last []byte
		for key, value := range m.Properties.All() {
			if bytes.EqualFold(key, wanted) {
				last = value
			}
		}
		s.addBytes(last)
	})
}

// headerTypes is the type of every field of a known header class, by its long name.
// Where classes disagree, it is a string.
var headerTypes = func() map[string]codec.FieldType {
	types := map[string]codec.FieldType{}
	for _, op := range codec.Ops() {
		for _, f := range slices.Concat(op.Request.Fields(), op.Response.Fields()) {
			earlier, seen := types[f.Name]
			if seen && earlier != f.Type {
				f.Type = codec.StringField
			}
			types[f.Name] = f.Type
		}
	}
	return types
}()

// HeaderNames lists the fields of the known header classes, as in "header.queueId".
func HeaderNames() []string {
	var names []string
	for _, name := range slices.Sorted(maps.Keys(headerTypes)) {
		names = append(names, headerPrefix+name)
	}
	return names
}

// applyDeclaredType narrows a header field to what its class declares.
func applyDeclaredType(f *Field, key string) {
	f.Traits |= Undeclared
	for name, kind := range headerTypes {
		if !strings.EqualFold(name, key) {
			continue
		}
		f.Traits &^= Undeclared
		switch kind {
		case codec.IntField:
			f.Traits |= Integer
		case codec.BoolField:
			f.Traits |= Fold
			f.Values = []string{"true", "false"}
			f.get = asBoolean(f.get)
		}
	}
}

// asBoolean turns each value into "false" unless a broker would read it as true.
func asBoolean(get getter) getter {
	return func(s *Subject) {
		start := len(s.values)
		get(s)
		for i := start; i < len(s.values); i++ {
			if !isTrue(s.values[i].Text) {
				s.values[i].Text = []byte("false")
			}
		}
	}
}
