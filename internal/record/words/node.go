package words

import (
	"cmp"
	"slices"
	"strconv"

	"rmqsniff/codec"
	"rmqsniff/internal/textfmt"
)

// Node is a line of a record's full decoding. It refers to the record, and is valid as long.
type Node struct {
	Label, Value string
	Note         string // what the value means
	// Field, if set, names the filter field that has this value.
	// Literal is the value as a filter writes it, where that differs from Value.
	Field, Literal string
	Span           codec.Span
	Tone           textfmt.Tone
	// Children and Block, of which at most one is set, are what the node unfolds to.
	Children func() []Node
	Block    func() *Block
	// Parts, if set, is what Block shows, as a tree. The browser shows that.
	Parts func() []Node
	// Data is set on a node of such a tree, to its value.
	Data *codec.Value
	// Original is set on the node of a body.
	Original *Original
	// Minor nodes begin folded in the browser.
	Minor bool
	// Header is set on the node that unfolds to the frame's header.
	Header bool
	// Message is set on a message's node, to its place in the frame, counted from 1.
	Message int
}

// Block is a body, to be shown as lines. One of its fields is set.
type Block struct {
	Text   []byte // valid UTF-8
	Binary []byte // shown as hex
}

// Original is a body as its sender gave it.
type Original struct {
	Bytes []byte
	// Extension is the ending for a file that holds them.
	Extension string
	// IsWhole is false if they are cut or damaged.
	IsWhole bool
}

// Leaf is a node that shows a field under its own name.
func Leaf(field, value string) Node { return Node{Label: field, Value: value, Field: field} }

// Number is Leaf for a number.
func Number[N int | int32 | int64](field string, n N) Node {
	return Leaf(field, strconv.FormatInt(int64(n), 10))
}

// Unfolds reports whether there is more under n.
func (n *Node) Unfolds() bool { return n.Children != nil || n.Block != nil }

// Noted returns n with a note.
func (n Node) Noted(note string) Node {
	n.Note = note
	return n
}

// At returns n with its place in the frame.
func (n Node) At(span codec.Span) Node {
	n.Span = span
	return n
}

// Over returns n with children.
func (n Node) Over(children []Node) Node {
	n.Children = func() []Node { return children }
	return n
}

// Present leaves out the nodes that have nothing to show.
func Present(nodes ...Node) []Node {
	return slices.DeleteFunc(nodes, func(n Node) bool { return n.Value == "" && !n.Unfolds() })
}

// Properties returns a node for each of a message's properties, sorted by name.
func Properties(properties codec.Properties) []Node {
	var nodes []Node
	for key, value := range properties.All() {
		name := string(key)
		nodes = append(nodes, Node{
			Label: name,
			Value: string(value),
			Field: "property." + name,
			Note:  propertyMeaning(name, string(value)),
		})
	}
	slices.SortStableFunc(nodes, func(a, b Node) int { return cmp.Compare(a.Label, b.Label) })
	return nodes
}
