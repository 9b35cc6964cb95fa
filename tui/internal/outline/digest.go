package outline

import (
	"slices"
	"strings"

	"rmqsniff/internal/record/words"
	"rmqsniff/tui/internal/text"
)

// withHeaderFirst puts a send's header before its messages, shut and with a digest. Open, either would push the other out of sight.
func withHeaderFirst(roots []*Node) []*Node {
	place := slices.IndexFunc(roots, func(n *Node) bool { return n.Header })
	if place < 0 {
		return roots
	}
	header := roots[place]
	header.Minor = true
	header.digested = true
	header.Path = "send-header" // folding it leaves other headers as they are

	roots = slices.Delete(roots, place, place+1)
	firstMessage := slices.IndexFunc(roots, func(n *Node) bool { return n.Unfolds() })
	return slices.Insert(roots, max(firstMessage, 0), header)
}

// addDigest packs a shut header's fields into as many lines as it may take.
func (o *Outline) addDigest(header *Node, indent int) {
	if !header.digested {
		return
	}
	const longestValue = 40
	width := o.Width - indent - len(" …")
	lines := []text.Line{nil}
	for _, n := range header.loadChildren() {
		if n.Unfolds() {
			continue
		}
		name, _, _ := strings.Cut(n.Label, " (") // the short key follows the name
		value := text.New(text.Plain, n.Value)
		pair := text.Join(text.New(text.Accent, name+" "), value.Fit(min(value.Width(), longestValue)))

		last := &lines[len(lines)-1]
		if *last == nil {
			*last = pair
			continue
		}
		extended := text.Join(*last, text.Blank(2), pair)
		if extended.Width() <= width {
			*last = extended
			continue
		}
		if len(lines) >= o.DigestLines {
			*last = text.Join(*last, text.New(text.Dim, " …"))
			break
		}
		lines = append(lines, pair)
	}
	for _, line := range lines {
		n := &Node{Node: words.Node{Label: header.Label, Span: header.Span}, Path: header.Path, Parent: header, digestLine: line}
		o.put(n, Digest, indent, text.Piece{})
	}
}
