package grpc

import (
	"strconv"
	"strings"

	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
	"rmqsniff/internal/record/words"
	"rmqsniff/internal/textfmt"
)

func (f *frame) Outline() record.Outline {
	outline := record.Outline{
		Remark:   words.Leaf("remark", string(f.Remark())),
		BodySpan: f.spanOf(f.envelope.body),
		Parts:    []words.Node{f.headersNode(), f.callNode()},
	}
	if f.envelope.has(fromServer) {
		outline.Remark.Span = f.spanOf(f.verdict().text)
	}
	bodyType := f.bodyType()
	isGuessed := f.method() == unknownMethod && bodyType == unknownMethod.response
	if bodyType != nil && !isGuessed {
		outline.BodyName = bodyType.Name
	}
	return outline
}

func (f *frame) headersNode() words.Node {
	var nodes []words.Node
	for _, header := range f.Headers() {
		nodes = append(nodes, words.Node{
			Label: header.Name,
			Value: string(header.Value),
			Note:  headerMeaning(header.Name, header.Value),
			Field: "header." + header.Name,
			Span:  f.spanOf(header.Value),
		})
	}
	if len(nodes) == 0 {
		return words.Node{}
	}
	return words.Node{Label: prose.Sprintf("Headers"), Span: f.spanOf(f.envelope.headers), Minor: true}.Over(nodes)
}

func headerMeaning(name string, value []byte) string {
	switch {
	case name == timeoutHeader && parseTimeout(value) > 0:
		return prose.Sprintf("the client waits for %s", parseTimeout(value))
	case name == grpcStatusHeader:
		status, err := strconv.ParseUint(string(value), 10, 8)
		if err == nil {
			return grpcStatusName(int32(status))
		}
	case strings.HasPrefix(name, lostNamePrefix):
		return prose.Sprintf("its name was sent in bytes that the capture lacks")
	}
	return ""
}

func (f *frame) callNode() words.Node {
	r := f.record
	var nodes []words.Node
	if r.Type == record.Response && r.Code != noCode {
		nodes = append(nodes, words.Number("code", r.Code).Noted(r.Name()))
	}
	if r.IsRequest() {
		name := words.Leaf("request_name", r.Op.Name)
		if f.envelope.has(namedByShape) {
			name.Note = prose.Sprintf("known by its fields, as the capture lacks its path")
		}
		nodes = append(nodes, name)
	}
	length := words.Number("length", r.Length).Noted(prose.Sprintf("of its HTTP/2 frames"))
	if r.Incomplete() {
		length.Note = prose.Sprintf("incomplete")
		length.Tone = textfmt.Warn
	}
	nodes = append(nodes,
		words.Leaf("type", r.Type.String()),
		words.Leaf("status", r.Status.String()),
		words.Number("stream", r.Opaque),
		words.Leaf("language", f.SenderLanguage()),
		length,
		words.Number("body_length", f.BodySize()).At(f.spanOf(f.envelope.body)),
	)

	about := strings.Fields("gRPC " + f.SenderLanguage() + " " + string(f.header(sdkVersionHeader)))
	return words.Node{
		Label: prose.Sprintf("Call"),
		Value: prose.Sprintf("%s, stream %s, %s", strings.Join(about, " "), r.Opaque, textfmt.Size(r.Length)),
		Minor: true,
	}.Over(words.Present(nodes...))
}
