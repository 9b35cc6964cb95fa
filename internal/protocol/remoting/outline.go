package remoting

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"rmqsniff/codec"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
	"rmqsniff/internal/record/words"
	"rmqsniff/internal/textfmt"
)

func (f *frame) Outline() record.Outline {
	remark := words.Leaf("remark", string(f.Remark())).At(f.command.RemarkSpan())
	if remark.Value == idleRemark {
		remark.Note = prose.Sprintf("left in by the handler, and means nothing")
	}
	return record.Outline{
		Remark:   remark,
		BodyName: f.layout().BodyClass,
		BodySpan: f.command.BodySpan(),
		Parts:    []words.Node{f.headerNode(), f.framingNode()},
	}
}

func (f *frame) headerNode() words.Node {
	var nodes []words.Node
	var whole codec.Span
	for field := range f.command.Ext() {
		nodes = append(nodes, f.fieldNode(field))
		whole.Start = cmp.Or(whole.Start, field.Span.Start)
		whole.End = field.Span.End
	}
	if len(nodes) == 0 {
		return words.Node{}
	}
	slices.SortStableFunc(nodes, func(a, b words.Node) int { return cmp.Compare(sortKey(a), sortKey(b)) })
	return words.Node{Label: cmp.Or(f.layout().HeaderClass, "extFields"), Span: whole, Header: true}.Over(nodes)
}

func (f *frame) fieldNode(field codec.Field) words.Node {
	name := f.layout().Field(field.Key).Name
	label := name
	if name != string(field.Key) {
		label += " (" + string(field.Key) + ")"
	}
	if name == "properties" && len(f.Messages()) > 0 {
		return words.Node{Label: label, Span: field.Span, Minor: true}.Over(words.Properties(field.Value))
	}
	return words.Node{
		Label: label,
		Value: string(field.Value),
		Note:  f.headerMeaning(name, string(field.Value)),
		Field: "header." + name,
		Span:  field.Span,
	}
}

// leadingFields say what a request is about, and so come first. Java writes fields in hash order.
var leadingFields = []string{"header.topic", "header.consumerGroup", "header.producerGroup", "header.queueId", "header.queueOffset"}

func sortKey(node words.Node) string {
	i := slices.Index(leadingFields, node.Field)
	if i >= 0 {
		return strconv.Itoa(i)
	}
	return "~" + strings.ToLower(node.Label)
}

func (f *frame) framingNode() words.Node {
	r, command := f.record, &f.command
	length := words.Number("length", r.Length).At(codec.Span{End: 4})
	if r.Incomplete() {
		length.Note = prose.Sprintf("incomplete: the first %s bytes were captured", len(f.Raw()))
		length.Tone = textfmt.Warn
	}
	code := words.Number("code", r.Code).Noted(r.Name()).At(command.Spans.Code)
	if r.IsRequest() && r.Op.Name != "" && r.Op.Code != r.Code {
		code.Note = prose.Sprintf("%s, %s cut to 16 bits", r.Name(), r.Op.Code)
	}
	nodes := words.Present(
		code,
		words.Leaf("type", r.Type.String()).Noted("flag "+strconv.Itoa(int(command.Flag))).At(command.Spans.Flag),
		words.Leaf("status", r.Status.String()),
		words.Number("opaque", r.Opaque).At(command.Spans.Opaque),
		words.Leaf("language", command.Language).At(command.Spans.Language),
		words.Number("version", r.Version).Noted(r.Release()).At(command.Spans.Version),
		words.Leaf("encoding", f.HeaderEncoding()).At(codec.Span{Start: 4, End: 5}),
		length,
		words.Number("body_length", command.BodyLength).At(command.BodySpan()),
	)
	for field := range command.Unknown() {
		nodes = append(nodes, words.Node{Label: string(field.Key), Value: string(field.Value), Note: prose.Sprintf("not part of the protocol"), Span: field.Span})
	}
	sender := strings.TrimSpace(command.Language + " " + r.Release())
	return words.Node{
		Label: prose.Sprintf("{#node}Frame"),
		Value: prose.Sprintf("%s, opaque %s, %s", sender, r.Opaque, textfmt.Size(r.Length)),
		Span:  codec.Span{End: command.BodySpan().Start},
		Minor: true,
	}.Over(nodes)
}
