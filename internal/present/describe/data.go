package describe

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"rmqsniff/codec"
	"rmqsniff/internal/filter/field"
	"rmqsniff/internal/payload"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record/words"
	"rmqsniff/internal/textfmt"
)

// mostSiblings is how many parts stand under one node. More are folded into ranges, so that opening a node is quick.
const mostSiblings = 200

// decodedBodyNode shows a message's body as what it was decoded to.
func decodedBodyNode(m *codec.Message, body *payload.Body) words.Node {
	content, err := m.Body()
	node := words.Node{
		Label:    "body",
		Value:    textfmt.Size(len(content)),
		Note:     formatNote(body),
		Span:     m.BodySpan,
		Original: &words.Original{Bytes: content, Extension: body.Extension(), IsWhole: err == nil},
		Block:    func() *words.Block { return newBlock(Readable(m, body)) },
	}
	if body.HasData() {
		node.Parts = func() []words.Node { return partsOf(body.Data()) }
	}
	return node
}

// formatNote names a body's format with all that was done to read it.
func formatNote(body *payload.Body) string {
	notes := []string{strings.TrimSpace(body.Format.String() + " " + body.Type)}
	if body.Format == payload.Protobuf && body.Type == "" {
		notes = append(notes, prose.Sprintf("by field number; --proto gives the names"))
	}
	if body.Charset != "" {
		notes = append(notes, body.Charset)
	}
	if body.Compression != "" {
		notes = append(notes, prose.Sprintf("the application's own %s", body.Compression))
	}
	return strings.Join(notes, prose.Sprintf(", "))
}

// Readable returns a message's body in the form that reads best: its text, its data as JSON, or else its bytes.
func Readable(m *codec.Message, body *payload.Body) []byte {
	switch {
	case body.Text != nil && body.Err == nil:
		return body.Text
	case body.HasData():
		return textfmt.AppendValue(nil, body.Data())
	case body.Err == nil:
		return body.Plain()
	}
	content, _ := m.Body() // the field body_error says why it is not decoded
	return content
}

// partsOf returns the nodes of a body's data.
func partsOf(data *codec.Value) []words.Node {
	root := dataPlace{field: strings.TrimSuffix(field.BodyPrefix, "."), hasField: true}.node("value", data)
	if root.Children == nil {
		return []words.Node{root}
	}
	return root.Children()
}

// dataPlace is where in a body a part is.
type dataPlace struct {
	// field is its path, if hasField says that a filter can reach it.
	field    string
	hasField bool
	// embedded counts the strings that it is in.
	embedded int
}

func (p dataPlace) node(label string, v *codec.Value) words.Node {
	node := words.Node{Label: label, Data: v}
	inner := v
	if p.embedded < payload.MaxEmbedded {
		inner = cmp.Or(payload.Embedded(v), v)
	}
	if inner != v {
		p.embedded++
		node.Note = prose.Sprintf("JSON in a string")
	}

	count := len(inner.Items)
	switch {
	case count == 0:
		node.Value = leafText(v)
		if p.hasField && strings.HasPrefix(p.field, field.BodyPrefix) && v.Kind != codec.Array {
			node.Field = p.field
		}
		return node
	case inner.Kind == codec.Array:
		node.Value = prose.Sprintf("%d {item|items}", count)
	default:
		node.Value = cmp.Or(inner.Entry(payload.ClassKey).Str(), prose.Sprintf("%d {field|fields}", count))
	}
	node.Children = func() []words.Node { return p.members(inner, 0, count) }
	return node
}

func leafText(v *codec.Value) string {
	if v.Kind == codec.String {
		return `"` + v.Text + `"`
	}
	return string(textfmt.AppendValue(nil, v))
}

// members returns the nodes of a list's or an object's parts from one place up to another.
func (p dataPlace) members(v *codec.Value, from, to int) []words.Node {
	step := 1
	for (to-from+step-1)/step > mostSiblings {
		step *= 100
	}
	var nodes []words.Node
	for i := from; i < to; i += step {
		if step == 1 {
			nodes = append(nodes, p.member(v, i))
			continue
		}
		end := min(i+step, to)
		nodes = append(nodes, words.Node{
			Label:    fmt.Sprintf("[%d..%d]", i, end-1),
			Minor:    i > from,
			Children: func() []words.Node { return p.members(v, i, end) },
		})
	}
	return nodes
}

func (p dataPlace) member(v *codec.Value, i int) words.Node {
	const longestLabel = 200
	if v.Kind == codec.Array {
		return p.node("["+strconv.Itoa(i)+"]", &v.Items[i])
	}
	key := v.Keys[i].Text
	p.hasField = p.hasField && key != "" && len(key) <= longestLabel
	if p.hasField {
		p.field += "." + key
	}
	if key == "" {
		key = leafText(&v.Keys[i]) // RocketMQ's own maps have objects as keys
	}
	return p.node(textfmt.Head(key, longestLabel), &v.Items[i])
}
