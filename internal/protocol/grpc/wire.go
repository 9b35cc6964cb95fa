package grpc

import (
	"cmp"
	"errors"
	"net/url"
	"slices"

	"rmqsniff/codec"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/protocol/grpc/protobuf"
	"rmqsniff/internal/record"
	"rmqsniff/internal/textfmt"
)

func (f *frame) Raw() []byte            { return f.raw }
func (f *frame) BodyBytes() []byte      { return f.envelope.body }
func (f *frame) BodySize() int          { return int(f.envelope.bodySize) }
func (f *frame) HeaderEncoding() string { return "hpack" }

// Remark is the text that comes with a failure, or with an empty answer. A failure in HTTP has none, and is named here.
func (f *frame) Remark() []byte {
	if !f.envelope.has(fromServer) {
		return nil
	}
	verdict := f.verdict()
	if grpcStatusName(verdict.code) != "" {
		inHTTP := f.httpFailure()
		if inHTTP != nil {
			return httpRemark(inHTTP, verdict.plainText())
		}
	}
	return verdict.plainText()
}

// percentDecoded undoes the encoding of a grpc-message, if that is valid.
func percentDecoded(text []byte) []byte {
	decoded, err := url.PathUnescape(string(text))
	if err != nil {
		return text
	}
	return []byte(decoded)
}

// maxHeaders is the most headers that a record lists. Real calls have under 20.
const maxHeaders = 512

// Headers lists the headers and the trailers. Of a repeated name, it lists the first.
func (f *frame) Headers() []record.Header {
	f.headers = f.headers[:0]
	for name, value := range headersIn(f.envelope.headers) {
		if len(f.headers) == maxHeaders {
			break
		}
		isRepeated := slices.ContainsFunc(f.headers, func(h record.Header) bool { return h.Name == string(name) })
		if isRepeated {
			continue
		}
		header := record.Header{Key: name, Name: string(name), Value: value}
		if header.Name == grpcStatusHeader {
			header.Type = codec.IntField
		}
		f.headers = append(f.headers, header)
	}
	return f.headers
}

// Structure has every field of the body. Of a message's own body, it has only the size.
func (f *frame) Structure() *codec.Value {
	if f.tree == nil {
		var tree protobuf.Tree
		for part := range f.parts() {
			tree.Add(part)
		}
		f.tree, f.treeErr = tree.Result()
	}
	if len(f.tree.Items) == 0 || errors.Is(f.treeErr, codec.ErrLimit) {
		return nil
	}
	return f.tree
}

var (
	errCut        = prose.Errorf("the rest of the body is not in the capture")
	errFraming    = prose.Errorf("the body is not a series of gRPC messages")
	errCompressed = prose.Errorf("a gRPC message would not decompress, or expands past the limit")
)

func (f *frame) BodyError() error {
	if failedHTTPStatus(f.envelope.headers) != 0 { // the body is a gateway's page, which RawBody has
		return nil
	}
	f.Messages()
	return cmp.Or(f.structureError(), f.contentErr, f.content.Err())
}

func (f *frame) structureError() error {
	if f.record.Incomplete() {
		return errCut
	}
	for m := range messagesOf(f.envelope.body) {
		if m.isCompressed {
			return errCompressed
		}
	}
	if declaredSize(f.envelope.body) != len(f.envelope.body) {
		return errFraming
	}
	f.Structure()
	return f.treeErr
}

func (f *frame) RawBody() []byte {
	err := f.structureError()
	switch {
	case err == nil, err == errCut && f.Structure() != nil:
		return nil
	case errors.Is(err, codec.ErrLimit):
		return textfmt.Head(f.envelope.body, codec.ShownAtLimit)
	}
	return f.envelope.body
}
