package record

import (
	"rmqsniff/codec"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record/words"
)

// Wire shows a frame as it was written, for people and for filters.
// Nothing that judges traffic takes a meaning from it.
type Wire interface {
	// Raw returns the frame's bytes, as far as they were captured.
	Raw() []byte
	// BodyBytes returns the captured part of the body, and BodySize its declared size.
	BodyBytes() []byte
	BodySize() int
	// Remark returns the frame's free text.
	Remark() []byte
	// SenderLanguage is such as "JAVA", and HeaderEncoding such as "json".
	SenderLanguage() string
	HeaderEncoding() string
	// Headers returns the header's fields in wire order.
	Headers() []Header
	// UnknownHeaders returns the members of the header that the protocol does not define.
	UnknownHeaders() []Header
	// Structure returns a structured body, or nil. It does not read messages.
	Structure() *codec.Value
	// BodyError says why the body, or a message in it, could not be decoded.
	BodyError() error
	// RawBody returns the bytes that are shown beside or in place of the body's decoding:
	// all of a body that has no structure or would not decode, or the start of one that passed a limit.
	RawBody() []byte
	// AppendSummary appends what an operator would ask first about the frame. It is not yet escaped.
	AppendSummary(dst []byte, language *prose.Language) []byte
	// Outline describes the parts of the frame.
	Outline() Outline
}

// Header is one field of a frame's header.
type Header struct {
	Key   []byte // as on the wire
	Name  string // the long name, where the wire abbreviates it
	Value []byte
	Type  codec.FieldType
}

// Outline is the protocol's own part of a frame's full decoding.
type Outline struct {
	Remark words.Node
	// BodyName names the class of a structured body, and BodySpan is the body's place.
	BodyName string
	BodySpan codec.Span
	// Parts describe the header and the framing.
	Parts []words.Node
}

// Incomplete reports whether bytes of the frame are missing.
func (r *Record) Incomplete() bool { return r.IsFrame() && len(r.BodyBytes()) < r.BodySize() }

type noWire struct{}

func (noWire) Raw() []byte                                        { return nil }
func (noWire) BodyBytes() []byte                                  { return nil }
func (noWire) BodySize() int                                      { return 0 }
func (noWire) Remark() []byte                                     { return nil }
func (noWire) SenderLanguage() string                             { return "" }
func (noWire) HeaderEncoding() string                             { return "" }
func (noWire) Headers() []Header                                  { return nil }
func (noWire) UnknownHeaders() []Header                           { return nil }
func (noWire) Structure() *codec.Value                            { return nil }
func (noWire) BodyError() error                                   { return nil }
func (noWire) RawBody() []byte                                    { return nil }
func (noWire) AppendSummary(dst []byte, _ *prose.Language) []byte { return dst }
func (noWire) Outline() Outline                                   { return Outline{} }
