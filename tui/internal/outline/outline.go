// Package outline lays a record's decoding out as lines. That can take long for a large
// body, so it runs in the background, and its results never change afterwards.
package outline

import (
	"maps"
	"time"

	"rmqsniff/internal/record"
	"rmqsniff/internal/record/words"
	"rmqsniff/tui/internal/text"
)

// WholeRecord is the Message of a Source that is not about one message.
const WholeRecord = -1

// Source is a record, or one of its messages.
type Source struct {
	Number int64
	// Outcome is here so that a request is laid out again once it is settled.
	Outcome record.Outcome
	Message int
	// Slow is the latency from which a response is marked.
	Slow time.Duration
}

// Folds holds the nodes that the user has opened or shut, by their paths. It applies to
// every record. It is replaced and never changed.
type Folds struct{ open map[string]bool }

// With returns the folds with one node opened or shut.
func (f *Folds) With(path string, open bool) *Folds {
	changed := &Folds{open: map[string]bool{}}
	maps.Copy(changed.open, f.open)
	changed.open[path] = open
	return changed
}

func (f *Folds) isOpen(n *Node) bool {
	open, chosen := f.open[n.Path]
	if chosen {
		return open
	}
	return !n.Minor
}

// Request is all that an outline depends on.
type Request struct {
	Source
	Folds *Folds
	Width int
	// WholeBodies shows every line of a body, and not only the first few.
	WholeBodies bool
	// DigestLines is how many lines the digest of a shut header may take.
	DigestLines int
}

// Outline is a decoding, laid out as lines.
type Outline struct {
	Request
	// Raw is the frame's bytes, and Summary says in a line what it is about.
	Raw     []byte
	Summary string
	Lines   []Line
	// limit is the number of lines at which laying out stops.
	limit int
}

// Node is a words.Node with its place in the tree.
type Node struct {
	words.Node
	Path   string
	Parent *Node
	// Body is the result of Block. It is set before the node is first laid out open.
	Body     *words.Block
	children []*Node
	// twin shows the same body as it was sent.
	twin *Node
	// digested is set on a header that shows its fields packed into lines while it is shut.
	digested bool
	// digestLine is the text of a line of such a digest.
	digestLine text.Line
}

// Part says which of a node's lines a line is.
type Part uint8

// The parts.
const (
	Leaf     Part = iota // the first line of a node with nothing under it
	Open                 // the first line of an open node
	Shut                 // the first line of a shut node
	Value                // a further line of a value
	Note                 // a line of a note that did not fit beside its value
	Digest               // a line of a shut header's fields
	Body                 // a line of a body
	Omission             // it stands for the lines that are left out
)

// IsFirst reports whether the part is the first line of its node.
func (p Part) IsFirst() bool { return p == Leaf || p == Open || p == Shut }

// Line is one of a node's lines. It is small, because a body may have half a million.
type Line struct {
	*Node
	piece  text.Piece
	indent int16
	// pad is the room between a leaf's label and its value that lines the value up with its siblings'.
	pad  int16
	Part Part
}

// marker is the width of the triangle before a node, with its space.
const marker = 2

// Text draws the line for a pane of that width.
func (l *Line) Text(width int) text.Line {
	indent := text.Blank(int(l.indent))
	style := l.valueStyle()
	switch l.Part {
	case Leaf:
		if l.noteFits(width) {
			return text.Join(l.leaf(), l.note())
		}
		return l.leaf()
	case Open:
		return text.Join(indent, text.New(text.Plain, "▾ "), l.heading())
	case Shut:
		return text.Join(indent, text.New(text.Plain, "▸ "), l.heading())
	case Digest:
		return text.Join(indent, l.digestLine)
	case Note, Omission:
		style = text.Dim
	}
	return text.Join(indent, l.piece.In(style))
}

func (l *Line) leaf() text.Line {
	return text.Join(
		text.Blank(int(l.indent)+marker),
		text.New(text.Accent, l.Label),
		text.Blank(2+int(l.pad)),
		l.piece.In(l.valueStyle()),
	)
}

func (l *Line) heading() text.Line {
	return text.Join(text.New(text.Bold, l.Label), text.Blank(2), l.piece.In(l.valueStyle()), l.note())
}

func (l *Line) note() text.Line { return text.New(text.Dim, "  "+l.Node.Note) }

func (l *Line) noteFits(width int) bool { return l.leaf().Width()+l.note().Width() <= width }

// IsShut reports whether the line belongs to a node that can be opened.
func (l *Line) IsShut() bool { return l.Part == Shut || l.Part == Digest }
