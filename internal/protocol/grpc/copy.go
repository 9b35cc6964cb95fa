package grpc

import (
	"bytes"
	"strings"

	"github.com/klauspost/compress/zlib"

	"rmqsniff/codec"
	"rmqsniff/internal/protocol/grpc/hpack"
	"rmqsniff/internal/protocol/grpc/http2"
	"rmqsniff/internal/protocol/grpc/protobuf"
	"rmqsniff/reassembly"
)

// This file lets a copy be made of a connection, in which each byte keeps its place and the texts are others.

// Editor makes the copy of what one end sends. It is given bytes before it is known whose connection
// this is. They are RocketMQ's only if Config.Frame is called for the connection.
type Editor interface {
	http2.Editor
	// Message writes what stands in the place of a protobuf message. out has the same length, and is all zeros.
	Message(out []byte, message protobuf.Value, fromServer bool)
	// Skipped says that the copy lacks a message of a record.
	Skipped()
}

// HeaderName returns a header's name. If that was sent before the capture began, it is the one that a record would show.
func HeaderName(header hpack.Header) string {
	if header.Name == "" {
		return nameByValue(header.Value, 0)
	}
	return header.Name
}

// OwnStart returns the start of a header's value that is one of RocketMQ's own fixed texts:
// the path of a known method, the package of a later one, or the scheme of a signature.
func OwnStart(value string) string {
	switch m := methodAt(value); {
	case m == unknownMethod:
		return rocketMQPackage
	case m != nil:
		return value
	case strings.HasPrefix(value, signatureScheme):
		return signatureScheme
	}
	return ""
}

// notePlace notes where the body's latest bytes lie in the stream.
func (h *half) notePlace(start int64, size int) {
	if size > 0 {
		h.places = append(h.places, reassembly.Range{Start: start, End: start + int64(size)})
	}
}

// copyBody gives the editor the next bytes of a half's body, whose messages have that type.
func (e *end) copyBody(h *half, body []byte, bodyType *protobuf.Type) {
	copied := make([]byte, 0, len(body))
	for m := range messagesOf(body) {
		copied = append(copied, body[len(copied):][:prefixSize]...)
		out := copied[len(copied):][:len(m.bytes)]
		copied = copied[:len(copied)+len(out)]
		if !m.isCompressed {
			e.editor.Message(out, m.as(bodyType), e.isServer())
		} else if !e.copyCompressed(out, m, bodyType) {
			e.editor.Skipped()
		}
	}

	for left := len(body); left > 0; {
		place := &h.places[0]
		size := min(left, int(place.End-place.Start))
		part := copied[:min(size, len(copied))]
		e.editor.Put(place.Start, part)
		copied = copied[len(part):]
		left -= size
		place.Start += int64(size)
		if place.Start == place.End {
			h.places = h.places[1:]
		}
	}
}

// copyCompressed reports false if the message does not decompress, or its copy does not fit.
// That has zlib's header, which is shorter than gzip's, and after whose end a reader stops.
func (e *end) copyCompressed(out []byte, m message, bodyType *protobuf.Type) bool {
	plain, err := inflate(&codec.Content{}, m.bytes)
	if err != nil || m.missing > 0 {
		return false
	}
	edited := make([]byte, len(plain))
	e.editor.Message(edited, bodyType.Read(plain), e.isServer())
	var packed bytes.Buffer
	w, _ := zlib.NewWriterLevel(&packed, zlib.BestCompression) // the level is valid, and a buffer takes everything
	w.Write(edited)
	w.Close()
	if packed.Len() > len(out) {
		return false
	}
	copy(out, packed.Bytes())
	return true
}
