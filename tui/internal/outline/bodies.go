package outline

import (
	"rmqsniff/codec"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record/words"
	"rmqsniff/internal/textfmt"
	"rmqsniff/tui/internal/text"
)

// originalKey is the entry in Folds that shows every body as it was sent. No node has it as its path.
const originalKey = "\x00original"

// ShowsOriginal reports whether bodies are shown as they were sent, and not decoded.
func (f *Folds) ShowsOriginal() bool { return f.open[originalKey] }

// WithOriginal returns the folds with that changed.
func (f *Folds) WithOriginal(shown bool) *Folds { return f.With(originalKey, shown) }

// BodyAbove returns the body that a node is or lies in, or nil.
func (n *Node) BodyAbove() *Node {
	for ; n != nil; n = n.Parent {
		if n.Original != nil {
			return n
		}
	}
	return nil
}

// addOpenBody lays out a node that has a Block: as it was sent, as a tree, or as lines.
func (o *Outline) addOpenBody(n *Node, indent int) {
	switch {
	case n.Original != nil && o.Folds.ShowsOriginal():
		n = n.asSent()
	case n.Parts != nil:
		o.put(n, Open, indent, text.NewPiece(n.Value))
		o.addParts(n, indent+marker)
		return
	}
	o.put(n, Open, indent, text.NewPiece(n.Value))
	o.addBody(n, indent+2*marker)
}

// asSent returns the twin of a body's node, which shows its own bytes.
func (n *Node) asSent() *Node {
	if n.twin == nil {
		n.twin = &Node{Node: n.Node, Path: n.Path, Parent: n.Parent, Body: &words.Block{Binary: n.Original.Bytes}}
		n.twin.Note = prose.Sprintf("as it was sent")
		if textfmt.IsText(n.Original.Bytes) {
			n.twin.Body = &words.Block{Text: n.Original.Bytes}
		}
	}
	return n.twin
}

// addParts lays out a body's tree. Unless bodies are shown whole, it ends after a few lines.
func (o *Outline) addParts(n *Node, indent int) {
	if n.children == nil {
		n.children = adopt(n, n.Parts())
	}
	if o.WholeBodies {
		o.add(n.children, indent)
		return
	}
	end := len(o.Lines) + previewLines
	outerLimit := o.limit
	o.limit = min(outerLimit, end+1) // one more than fits, so that the omission shows
	o.add(n.children, indent)
	o.limit = outerLimit
	if len(o.Lines) > end {
		o.Lines = o.Lines[:end]
		o.put(n, Omission, indent+marker, n.omission())
	}
}

// omission stands for the rest of a body.
func (n *Node) omission() text.Piece {
	return text.NewPiece(prose.Sprintf("… enter or z shows all %s", n.Value))
}

// valueStyle gives the parts of a body a colour for each type.
func (n *Node) valueStyle() text.Style {
	switch {
	case n.Data == nil:
		return text.OfTone(n.Tone)
	case n.Unfolds():
		return text.Dim
	case n.Data.Kind == codec.String:
		return text.Sent
	case n.Data.Kind == codec.Number, n.Data.Kind == codec.Bool:
		return text.Delivered
	}
	return text.Dim
}
