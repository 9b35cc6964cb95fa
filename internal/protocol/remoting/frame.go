package remoting

import (
	"time"

	"rmqsniff/codec"
	"rmqsniff/internal/record"
)

// frame reads Remoting frames for one record. It is that record's Frame.
type frame struct {
	record.Nothing
	record  *record.Record
	command codec.Command
	// content is valid if decoded is set. Use body to get it.
	content codec.Content
	decoded bool
	headers []record.Header
	// sending is valid if knowsSending is set. The model and the rules ask for it several times.
	sending      record.Sending
	knowsSending bool
}

func (f *frame) Decode(raw []byte) error {
	f.decoded = false
	f.knowsSending = false
	return f.command.Decode(raw)
}

func (f *frame) AddTo(list *codec.HeaderList) { list.Add(&f.command) }

func (f *frame) LoadFrom(list *codec.HeaderList, number int, raw []byte) {
	f.decoded = false
	f.knowsSending = false
	list.Load(number, &f.command, raw)
}

func (f *frame) Identify() {
	r, command := f.record, &f.command
	r.Code = command.Code
	r.Opaque = command.Opaque
	r.Version = command.Version
	r.Length = command.Length
	if command.IsResponse() {
		r.Type = record.Response
		return
	}
	r.Type = record.Request
	if command.Flag&codec.FlagOneway != 0 {
		r.Type = record.Oneway
	}
	r.Op = LookupOp(command.Code)
	r.RequestCode = command.Code
}

func (f *frame) Secrets(found []codec.Span) []codec.Span {
	if !f.record.IsFrame() {
		return codec.SecretsIn(found, f.command.Raw())
	}
	return f.command.Secrets(found, f.bodyKind())
}

func (f *frame) AccessKey() []byte { return f.command.Get("AccessKey") }

func (f *frame) Move(to []byte) {
	f.DropContent()
	f.knowsSending = false
	f.command.Move(to)
}

func (f *frame) DropContent() {
	if f.decoded {
		f.decoded = false
		f.content.Reset()
	}
}

func (f *frame) Footprint() int {
	const ownSize, headerSize = 380, 72
	return ownSize + f.command.Footprint() + cap(f.headers)*headerSize
}

// table returns the row of codec's table for the frame's request.
func (f *frame) table() *codec.Op { return findOp(f.record.Op.Code).row }

// layout says how to read the frame's header and body.
func (f *frame) layout() *codec.Layout {
	op := f.table()
	if f.record.Type == record.Response {
		return &op.Response
	}
	return &op.Request
}

func (f *frame) bodyKind() codec.BodyKind { return f.command.BodyKind(f.layout().Body) }

// body decodes the body on first use.
func (f *frame) body() *codec.Content {
	if f.decoded {
		return &f.content
	}
	f.decoded = true
	if f.record.IsFrame() {
		f.content.Decode(&f.command, f.layout().Body)
		f.content.MaskDecompressed()
	} else {
		f.content.Reset()
	}
	return &f.content
}

func (f *frame) carriesMessages() bool {
	kind := f.bodyKind()
	return kind == codec.BodySent || kind == codec.BodyStored
}

// asks reports whether the frame is a request with that action.
func (f *frame) asks(action record.Action) bool {
	return f.record.IsRequest() && f.record.Op.Action == action
}

// answers reports whether the frame is the response to a request with that action.
func (f *frame) answers(action record.Action) bool {
	return f.record.Type == record.Response && f.record.Op.Action == action
}

// number returns a header field that is an integer, or otherwise the fallback.
func (f *frame) number(name string, fallback int64) int64 {
	n, ok := f.command.Int(name)
	if !ok {
		return fallback
	}
	return n
}

// millis returns a header field that is a length of time in milliseconds.
func (f *frame) millis(name string) time.Duration { return record.Millis(f.number(name, 0)) }
