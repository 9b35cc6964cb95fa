package outline

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"rmqsniff/internal/present/describe"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record/words"
	"rmqsniff/internal/textfmt"
	"rmqsniff/tui/internal/text"
)

const (
	// previewLines keeps a long body from burying the nodes after it.
	previewLines = 16
	// maxLines bounds one outline.
	maxLines = 1 << 19
	// maxText is how much of a body is laid out: twice what a broker takes by default, but far less than one can expand to.
	maxText = 8 << 20
)

const tooLong prose.Format = "… too long for the screen; rmqsniff -V prints it all"

func (o *Outline) put(n *Node, part Part, indent int, piece text.Piece) {
	o.Lines = append(o.Lines, Line{Node: n, Part: part, indent: int16(indent), piece: piece})
}

func (o *Outline) add(nodes []*Node, indent int) {
	described := make([]words.Node, len(nodes))
	for i, n := range nodes {
		described[i] = n.Node
	}
	labelWidth := min(describe.LabelWidth(described), o.Width/3)

	for _, n := range nodes {
		switch {
		case len(o.Lines) >= o.limit:
			return
		case !n.Unfolds():
			o.addLeaf(n, indent, labelWidth)
		case !o.Folds.isOpen(n):
			o.put(n, Shut, indent, text.NewPiece(n.Value))
			o.addDigest(n, indent+2*marker)
		case n.Children != nil:
			o.put(n, Open, indent, text.NewPiece(n.Value))
			o.add(n.loadChildren(), min(indent+marker, o.Width/2))
		default:
			o.addOpenBody(n, indent)
		}
	}
}

// addLeaf lines the value up after labels of that width. A note stays on its value's line if it fits.
func (o *Outline) addLeaf(n *Node, indent, labelWidth int) {
	own := text.Width(n.Label)
	pad := max(0, labelWidth-own)
	valueColumn := min(indent+marker+own+pad+2, o.Width*2/3)

	first := len(o.Lines)
	for piece := range text.Wrap(n.Value, o.Width-valueColumn) {
		o.put(n, Value, valueColumn, piece)
		if len(o.Lines) >= o.limit {
			break
		}
	}
	if len(o.Lines) == first {
		o.put(n, Value, valueColumn, text.Piece{})
	}
	head := &o.Lines[first]
	head.Part = Leaf
	head.indent = int16(indent)
	head.pad = int16(pad)

	if !head.noteFits(o.Width) {
		for piece := range text.Wrap(n.Node.Note, o.Width-valueColumn) {
			o.put(n, Note, valueColumn, piece)
		}
	}
}

func (o *Outline) addBody(n *Node, indent int) {
	if n.Body == nil {
		n.Body = n.Block()
	}
	width := o.Width - indent
	perLine := BytesPerLine(width)
	shown := textfmt.Head(n.Body.Text, maxText)
	limit := maxLines
	if !o.WholeBodies {
		limit = min(limit, len(o.Lines)+previewLines)
		mostBytesPerLine := utf8.UTFMax * max(width, 8)
		shown = textfmt.Head(shown, 2*previewLines*mostBytesPerLine) // more than fits, so that the omission shows
	}

	// Growing by steps would keep the collector, and so the keys, busy with a large body.
	expected := bytes.Count(shown, []byte("\n")) + len(n.Body.Binary)/perLine
	o.Lines = slices.Grow(o.Lines, max(0, min(expected, limit-len(o.Lines)))+4*previewLines)

	addLine := func(piece text.Piece) (more bool) {
		if len(o.Lines) < limit {
			o.put(n, Body, indent, piece)
			return true
		}
		if !o.WholeBodies {
			o.put(n, Omission, indent, n.omission())
		}
		return false
	}
	for piece := range text.Wrap(string(shown), width) {
		if !addLine(piece) {
			return
		}
	}
	if o.WholeBodies && len(shown) < len(n.Body.Text) {
		o.put(n, Omission, indent, text.NewPiece(tooLong.String()))
	}
	for at := 0; at < len(n.Body.Binary); at += perLine {
		dump := textfmt.AppendHexLine(nil, n.Body.Binary, at, perLine)
		if !addLine(text.NewPiece(string(dump))) {
			return
		}
	}
}

// BytesPerLine returns how many bytes go on a line of a hex dump of at most that width.
func BytesPerLine(width int) int {
	const fewest = 4
	count := 2 * textfmt.HexWidth
	for count > fewest {
		_, end := textfmt.HexColumns(count, count)
		if end <= width {
			break
		}
		count /= 2
	}
	return count
}
