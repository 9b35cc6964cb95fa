package grpc

import (
	"iter"

	"rmqsniff/codec"
	"rmqsniff/internal/protocol/grpc/protobuf"
	"rmqsniff/internal/record"
)

// frame reads envelopes for one record. It is that record's Frame.
type frame struct {
	record.Nothing
	record   *record.Record
	raw      []byte
	envelope envelope

	// These are worked out on first use.
	hasMessages bool
	content     codec.Content
	contentErr  error
	properties  []byte // of all messages
	tree        *codec.Value
	treeErr     error
	headers     []record.Header
}

func (f *frame) Decode(raw []byte) error {
	f.DropContent()
	f.raw = raw
	var err error
	f.envelope, err = parseEnvelope(raw)
	return err
}

func (f *frame) Identify() {
	r := f.record
	r.Type = f.envelope.kind
	r.Opaque = int32(f.envelope.stream)
	r.Length = int(f.envelope.wireSize)
	if r.Type == record.Response {
		r.Code = f.verdict().code
		return
	}
	r.Version = versionOf(f.header(sdkVersionHeader))
	r.Op = f.method().op
	if f.method() == telemetry {
		r.Op = f.commandOp()
	}
	r.Code = r.Op.Code
	r.RequestCode = r.Op.Code
}

func (f *frame) commandOp() *record.Op {
	command := f.first()
	switch {
	case command.Get("recover_orphaned_transaction_command").Exists():
		return telemetryOps.check
	case f.envelope.has(fromServer):
		return telemetryOps.fromServer
	case command.Get("settings").Exists():
		return telemetryOps.settings
	}
	return telemetryOps.fromClient
}

func (f *frame) Move(to []byte) {
	_ = f.Decode(to) // the copy has all but the body
}

func (f *frame) DropContent() {
	const maxKeptProperties = 4 << 10
	f.tree = nil
	if !f.hasMessages {
		return
	}
	f.hasMessages = false
	f.content.Reset()
	if cap(f.properties) > maxKeptProperties {
		f.properties = nil
	}
}

func (f *frame) Footprint() int {
	const ownSize, headerSize, messageSize = 300, 72, 340
	return ownSize + cap(f.properties) + cap(f.headers)*headerSize + cap(f.content.Messages)*messageSize
}

// method returns the call's method. A response has it even if the pipeline has let go of its request.
func (f *frame) method() *method {
	known := methods[f.envelope.method]
	if known == unknownMethod && f.envelope.kind == record.Response {
		return methodOf(f.record.Op)
	}
	return known
}

// bodyType returns the type of the body's messages, or nil.
func (f *frame) bodyType() *protobuf.Type { return f.envelope.bodyType(f.method()) }

func (e *envelope) bodyType(m *method) *protobuf.Type {
	if e.kind != record.Response {
		return m.request
	}
	if m == unknownMethod || m == telemetry {
		return e.typeOfUnnamedResponse()
	}
	return m.response
}

// typeOfUnnamedResponse knows a delivery by its shape. Other responses look too much alike.
func (e *envelope) typeOfUnnamedResponse() *protobuf.Type {
	for m := range messagesOf(e.body) {
		if isDelivery(m) {
			return receive.response
		}
	}
	return unknownMethod.response
}

// parts yields the protobuf messages of the body.
func (f *frame) parts() iter.Seq[protobuf.Value] {
	return func(yield func(protobuf.Value) bool) {
		bodyType := f.bodyType()
		for m := range messagesOf(f.envelope.body) {
			if !yield(m.as(bodyType)) {
				return
			}
		}
	}
}

// first returns the body's first protobuf message, which for most calls is the only one.
func (f *frame) first() protobuf.Value {
	m, ok := firstMessage(f.envelope.body)
	if !ok {
		return protobuf.Value{}
	}
	return m.as(f.bodyType())
}

func (f *frame) header(name string) []byte { return headerIn(f.envelope.headers, name) }

// spanOf returns the place of some bytes that were sliced from the envelope.
func (f *frame) spanOf(part []byte) codec.Span {
	if len(part) == 0 {
		return codec.Span{}
	}
	start := cap(f.raw) - cap(part)
	return codec.Span{Start: int32(start), End: int32(start + len(part))}
}

// asks reports whether the frame is a request with that action.
func (f *frame) asks(action record.Action) bool {
	return f.record.IsRequest() && f.record.Op.Action == action
}

// answers reports whether the frame is the response to a request with that action.
func (f *frame) answers(action record.Action) bool {
	return f.record.Type == record.Response && f.record.Op.Action == action
}

// nameOf returns the name of a topic or a group, without its namespace.
func nameOf(resource protobuf.Value) []byte { return resource.Get("name").Text() }
