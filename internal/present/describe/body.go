package describe

import (
	"fmt"
	"strings"

	"rmqsniff/codec"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
	"rmqsniff/internal/record/words"
	"rmqsniff/internal/textfmt"
)

// bodyNodes describes a frame's body.
func bodyNodes(r *record.Record, outline *record.Outline) []words.Node {
	var nodes []words.Node
	err := r.BodyError()
	if err != nil {
		nodes = append(nodes, faultNode(err))
	}
	messages := r.Messages()
	for i := range messages {
		node := messageNode(r, &messages[i])
		node.Minor = i > 0
		node.Message = i + 1
		if len(messages) > 1 {
			node.Label = prose.Sprintf("Message %s of %s", i+1, len(messages))
		}
		nodes = append(nodes, node)
	}
	structure := r.Structure()
	if structure != nil {
		summary := words.Node{Label: prose.Sprintf("summary"), Value: r.Summary()}
		body := words.Node{
			Label:    prose.Sprintf("{#node}Body"),
			Value:    strings.TrimSpace(outline.BodyName + " " + textfmt.Size(r.BodySize())),
			Span:     outline.BodySpan,
			Block:    valueBlock(structure),
			Parts:    func() []words.Node { return partsOf(structure) },
			Original: frameBody(r),
			Minor:    len(messages) > 0, // they are shown above
		}
		nodes = append(nodes, summary, body)
	}
	raw := r.RawBody()
	if len(raw) > 0 {
		node := bytesNode("Raw body", raw).At(outline.BodySpan)
		node.Original = frameBody(r)
		nodes = append(nodes, node)
	}
	return nodes
}

func frameBody(r *record.Record) *words.Original {
	return &words.Original{Bytes: r.BodyBytes(), Extension: ".bin", IsWhole: !r.Incomplete()}
}

func faultNode(err error) words.Node {
	return words.Node{Label: "body_error", Value: prose.Sprintf("%s", err), Tone: textfmt.Bad}
}

func bytesNode(label prose.Format, content []byte) words.Node {
	return words.Node{
		Label: label.String(),
		Value: textfmt.Size(len(content)),
		Block: func() *words.Block { return newBlock(content) },
	}
}

func messageNode(r *record.Record, m *codec.Message) words.Node {
	content, _ := m.Body() // MessageTree shows the error
	size := textfmt.Size(len(content))
	format := m.Compression()
	if format != "" {
		size = fmt.Sprintf("%s %s → %s", format, textfmt.Size(int(m.BodySpan.End-m.BodySpan.Start)), size)
	}
	title := m.Keys()
	if len(m.Tags()) > 0 {
		title = append(title, string(m.Tags()))
	}
	title = append(title, size)
	return words.Node{
		Label:    prose.Sprintf("Message"),
		Value:    strings.Join(title, "  "),
		Span:     m.Span,
		Children: func() []words.Node { return MessageTree(r, m) },
	}
}
