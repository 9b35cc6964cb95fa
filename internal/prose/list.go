package prose

import (
	"slices"
)

const (
	// MostListed is how many names a List keeps. Further ones are only noted as "many more".
	MostListed = 32
	// MostShown is how many of them a sentence spells out.
	MostShown = 5
)

// List is a short list of distinct names, in the order in which they came up. The zero value is empty.
type List struct {
	names []string
	more  bool
}

// ListOf returns a list of those names.
func ListOf(names ...string) List {
	var list List
	list.Add(names...)
	return list
}

// Add appends the names that are not empty and not yet there.
func (l *List) Add(names ...string) {
	for _, name := range names {
		switch {
		case name == "" || l.Has(name):
		case len(l.names) == MostListed:
			l.more = true
		default:
			l.names = append(l.names, name)
		}
	}
}

// Merge adds the names of another list.
func (l *List) Merge(other List) {
	l.Add(other.names...)
	l.more = l.more || other.more
}

// Names returns those that the list has kept. The caller must not change them.
func (l List) Names() []string { return l.names }

// Len returns how many it has kept.
func (l List) Len() int { return len(l.names) }

// IsEmpty reports whether it has none.
func (l List) IsEmpty() bool { return len(l.names) == 0 }

// IsFull reports whether a name had no room.
func (l List) IsFull() bool { return l.more }

// Has reports whether it has that name.
func (l List) Has(name string) bool { return slices.Contains(l.names, name) }

// First returns the name that came up first, or "".
func (l List) First() string {
	if l.IsEmpty() {
		return ""
	}
	return l.names[0]
}

// Only returns the name if there is exactly one, or else "".
func (l List) Only() string {
	if len(l.names) != 1 {
		return ""
	}
	return l.names[0]
}

// Sorted returns a copy in the order of the names.
func (l List) Sorted() List { return List{names: slices.Sorted(slices.Values(l.names)), more: l.more} }

// String writes the list for a sentence, as in "a, b and c".
func (l List) String() string { return l.text().String() }

func (l List) text() Text {
	last := len(l.names) - 1
	switch {
	case last < 1:
		return Textf("%s", l.First())
	case l.more:
		return Textf("%s and many more", Series(l.names[:MostShown]...))
	case last > MostShown:
		return Textf("%s and %d more", Series(l.names[:MostShown]...), len(l.names)-MostShown)
	}
	return Textf("%s and %s", Series(l.names[:last]...), l.names[last])
}

// Series is all the items with commas between them.
func Series[Item string | Format | Text](items ...Item) Text {
	switch len(items) {
	case 0:
		return Text{}
	case 1:
		return Textf("%s", items[0])
	}
	half := len(items) / 2
	return Textf("{#series}%s, %s", Series(items[:half]...), Series(items[half:]...))
}
