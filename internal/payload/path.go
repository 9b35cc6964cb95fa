package payload

import (
	"strconv"
	"strings"

	"rmqsniff/codec"
	"rmqsniff/internal/textfmt"
)

// Path leads to parts of a body, as in user.city or lines[0].sku. Without an index it goes through every
// element of a list. It also goes on into a string that holds JSON. Letter case counts, and a key may contain dots.
type Path string

// afterKey returns the rest of a path that begins with that key.
func afterKey[T textfmt.Chars](p Path, key T) (rest Path, begins bool) {
	if len(key) == 0 || len(p) < len(key) || string(p[:len(key)]) != string(key) {
		return "", false
	}
	rest = p[len(key):]
	if len(rest) > 1 && rest[0] == '.' {
		return rest[1:], true
	}
	return rest, rest == "" || rest[0] == '['
}

// everyElement is the index of a path that names none.
const everyElement = -1

// cutIndex returns the element of a list that a path asks for, and the path within that. As in jq, [] is every one.
func (p Path) cutIndex() (index int, rest Path) {
	if !strings.HasPrefix(string(p), "[") {
		return everyElement, p
	}
	inside, after, isClosed := strings.Cut(string(p[1:]), "]")
	rest = Path(strings.TrimPrefix(after, "."))
	index, err := strconv.Atoi(inside)
	switch {
	case isClosed && (inside == "" || inside == "*"):
		return everyElement, rest
	case isClosed && err == nil && index >= 0:
		return index, rest
	}
	return everyElement, p
}

// Part is a value at a path.
type Part struct {
	// Kind is never codec.Array, as each element of a list is a part.
	Kind codec.ValueKind
	// Text is the content of a string, and anything else as JSON.
	Text []byte
}

// Finder looks for paths, and uses its memory again. The zero value is ready to use.
type Finder struct {
	parts  []Part
	exists bool
	// embedded counts the strings that the search is in.
	embedded int
}

// Find returns the parts at a path, which are valid until the next call. An empty list exists, and has no parts.
func (f *Finder) Find(b *Body, path Path) (parts []Part, exists bool) {
	f.parts = f.parts[:0]
	f.exists = false
	switch {
	case b.tree != nil:
		f.inTree(b.tree, path)
	case b.HasData():
		f.inJSON(&scanner{text: b.Text}, path)
	}
	return f.parts, f.exists
}

func (f *Finder) add(kind codec.ValueKind, text []byte) {
	f.exists = true
	f.parts = append(f.parts, Part{Kind: kind, Text: text})
}

func (f *Finder) inTree(v *codec.Value, path Path) {
	switch {
	case v.Kind == codec.Array:
		f.exists = f.exists || path == ""
		index, rest := path.cutIndex()
		for i := range v.Items {
			if index == everyElement || index == i {
				f.inTree(&v.Items[i], rest)
			}
		}
	case v.Kind == codec.String:
		f.inString([]byte(v.Text), path)
	case path == "":
		f.add(v.Kind, textfmt.AppendValue(nil, v))
	default:
		for i := range v.Keys {
			rest, begins := afterKey(path, v.Keys[i].Text)
			if begins {
				f.inTree(&v.Items[i], rest)
			}
		}
	}
}

func (f *Finder) inString(content []byte, path Path) {
	if path == "" {
		f.add(codec.String, content)
	} else if f.embedded < MaxEmbedded && holdsJSON(content) {
		f.embedded++
		f.inJSON(&scanner{text: content}, path)
		f.embedded--
	}
}

// inJSON is inTree for the next value of a text that has been checked. It moves past that value.
func (f *Finder) inJSON(s *scanner, path Path) {
	first := s.peek()
	switch {
	case first == '[':
		f.inJSONList(s, path)
	case first == '"':
		f.inString(unquoted(s.take()), path)
	case path == "":
		f.addWritten(s.take())
	case first == '{':
		f.inJSONObject(s, path)
	default:
		s.take()
	}
}

func (f *Finder) inJSONList(s *scanner, path Path) {
	f.exists = f.exists || path == ""
	index, rest := path.cutIndex()
	s.accept('[')
	for i := 0; s.nextMember(); i++ {
		if index == everyElement || index == i {
			f.inJSON(s, rest)
		} else {
			s.take()
		}
	}
}

func (f *Finder) inJSONObject(s *scanner, path Path) {
	s.accept('{')
	for s.nextMember() {
		rest, begins := afterKey(path, unquoted(s.take()))
		s.accept(':')
		if begins {
			f.inJSON(s, rest)
		} else {
			s.take()
		}
	}
}

// addWritten adds a value that is no string and no list.
func (f *Finder) addWritten(written []byte) {
	switch written[0] {
	case '{':
		tree, _ := codec.ParseJSON(written) // to write it on one line, and safe for a terminal
		f.inTree(tree, "")
	case 't', 'f':
		f.add(codec.Bool, written)
	case 'n':
		f.add(codec.Null, written)
	default:
		f.add(codec.Number, written)
	}
}

// What Paths offers is for people to choose from, and so is bounded.
const (
	maxPaths        = 500
	maxPathSize     = 100
	elementsSampled = 20
)

// Paths lists the paths that a tree has, in its own order and without indexes.
func Paths(tree *codec.Value) []string {
	l := pathList{known: map[string]bool{}}
	l.addUnder("", tree)
	return l.paths
}

type pathList struct {
	paths    []string
	known    map[string]bool
	embedded int
}

func (l *pathList) addUnder(prefix string, v *codec.Value) {
	switch {
	case v == nil || len(l.paths) >= maxPaths:
	case v.Kind == codec.String && l.embedded < MaxEmbedded:
		l.embedded++
		l.addUnder(prefix, Embedded(v))
		l.embedded--
	case v.Kind == codec.Array:
		for i := range min(len(v.Items), elementsSampled) {
			l.addUnder(prefix, &v.Items[i])
		}
	default:
		for i := range v.Keys {
			l.addMember(prefix, v.Keys[i].Text, &v.Items[i])
		}
	}
}

func (l *pathList) addMember(prefix, key string, item *codec.Value) {
	if key == "" || len(prefix)+len(key) > maxPathSize || len(l.paths) >= maxPaths {
		return
	}
	path := prefix + key
	if !l.known[path] {
		l.known[path] = true
		l.paths = append(l.paths, path)
	}
	l.addUnder(path+".", item)
}
