package doctor

import (
	"fmt"
	"slices"
	"strings"
)

const (
	maxNames   = 32 // in one list; further ones are only noted as "more"
	shownNames = 5
)

// names is a short list of distinct names, in the order in which they came up.
type names struct {
	list []string
	more bool
}

func (n *names) add(name string) {
	switch {
	case name == "" || n.has(name):
	case len(n.list) == maxNames:
		n.more = true
	default:
		n.list = append(n.list, name)
	}
}

func (n *names) addAll(other names) {
	for _, name := range other.list {
		n.add(name)
	}
	n.more = n.more || other.more
}

func (n names) has(name string) bool { return slices.Contains(n.list, name) }

func (n names) isEmpty() bool { return len(n.list) == 0 }

// first returns the name that came up first, or "".
func (n names) first() string {
	if n.isEmpty() {
		return ""
	}
	return n.list[0]
}

// only returns the name if there is exactly one.
func (n names) only() string {
	if len(n.list) != 1 {
		return ""
	}
	return n.list[0]
}

func sortedNames(list []string) names {
	var sorted names
	for _, name := range slices.Sorted(slices.Values(list)) {
		sorted.add(name)
	}
	return sorted
}

// String writes the list for a sentence, as in "a, b and c".
func (n names) String() string {
	list := slices.Clone(n.list)
	if n.more {
		list = append(list[:shownNames], "many more")
	} else if len(list) > shownNames+1 {
		list = append(list[:shownNames], fmt.Sprint(len(list)-shownNames, " more"))
	}
	if len(list) < 2 {
		return strings.Join(list, "")
	}
	last := len(list) - 1
	return strings.Join(list[:last], ", ") + " and " + list[last]
}

// of writes the list after its noun, as in "topics a and b".
func (n names) of(noun string) string { return noun + plural(len(n.list), " ", "s ") + n.String() }

// after writes the list after some words, or nothing if it is empty.
func (n names) after(words string) string {
	if n.isEmpty() {
		return ""
	}
	return words + n.String()
}

// inBrackets writes the list as an aside, or nothing if it is empty.
func (n names) inBrackets() string { return inBrackets(n.String()) }
