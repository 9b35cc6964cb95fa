package field

import (
	"bytes"

	"rmqsniff/codec"
	"rmqsniff/internal/payload"
	"rmqsniff/internal/textfmt"
)

// decodedBody is the latest body that a subject has decoded, as several fields may ask for it in turn.
type decodedBody struct {
	of     bodyID
	body   payload.Body
	finder payload.Finder
}

// bodyID tells bodies apart, although records, messages and their buffers are all used again.
type bodyID struct {
	record  int64
	message *codec.Message
	start   *byte
	size    int
}

// Decoded returns the body of one of the record's messages. It is valid until the next call.
func (s *Subject) Decoded(m *codec.Message) *payload.Body {
	body := bodyOf(m)
	id := bodyID{record: s.Number, message: m, size: len(body)}
	if len(body) > 0 {
		id.start = &body[0]
	}
	decoded := s.latestBody()
	if decoded.of != id {
		decoded.of = id
		decoded.body = s.Conn.Bodies.Decode(m)
	}
	return &decoded.body
}

func (s *Subject) latestBody() *decodedBody {
	if s.decoded == nil {
		s.decoded = &decodedBody{}
	}
	return s.decoded
}

// ofBody is ofMessage for a getter that reads the decoded body.
func ofBody(get func(*Subject, *payload.Body)) getter {
	return ofMessage(func(s *Subject, m *codec.Message) { get(s, s.Decoded(m)) })
}

// addData adds the decoded body as JSON. That of a text is a string.
func (s *Subject) addData(body *payload.Body) {
	switch {
	case body.HasData():
		s.addAppended(textfmt.AppendValue(s.scratch, body.Data()))
	case body.Format == payload.Text:
		s.addAppended(textfmt.AppendJSON(s.scratch, body.Text))
	}
}

// dataBesideBody is message.data in a whole line of JSON, which has the body as it was sent too.
var dataBesideBody = &Field{
	Name: "message.data",
	Kind: Object,
	get: ofBody(func(s *Subject, body *payload.Body) {
		if !body.IsAsSent() {
			s.addData(body)
		}
	}),
}

// addBodyError adds what is wrong with the frame's body, or else with the first of its messages that has a fault.
func (s *Subject) addBodyError() {
	before := len(s.values)
	s.addError(s.BodyError())
	ofMessage(func(s *Subject, m *codec.Message) {
		if len(s.values) == before {
			s.addError(s.Decoded(m).Err)
		}
	})(s)
}

// DecodedTexts returns a field for a search. Its values are the texts that decoding finds in messages' bodies, beyond their bytes.
func DecodedTexts() *Field {
	f := &Field{Kind: Text, Traits: Deep | Each, unread: &unread{}}
	f.get = ofMessage(func(s *Subject, m *codec.Message) {
		body := s.Decoded(m)
		if body.Format != payload.JSON { // its text is all there, even if it is too large for a path
			f.unread.note(s, body)
		}
		for text := range body.Texts() {
			if !bytes.Equal(text, bodyOf(m)) {
				s.addBytes(text)
			}
		}
	})
	return f
}

// Searched returns the field as a comparison sees it. For the whole body of a message, that is its decoded text too.
func (f *Field) Searched() *Field {
	isMessages := f.Name == "message.body"
	if !isMessages && f.Name != "body" {
		return f
	}
	texts := DecodedTexts()
	searched := *f
	searched.unread = texts.unread
	searched.get = func(s *Subject) {
		f.get(s)
		if isMessages || s.Message != nil {
			texts.get(s)
		}
	}
	return &searched
}

// BodyPaths is no field for users. Its values are the names of the paths that a record's bodies have, for completion.
var BodyPaths = &Field{
	Name:   "body_paths",
	Kind:   Text,
	Traits: Deep | List,
	get: func(s *Subject) {
		const largest = 256 << 10 // a key waits for this
		addPaths := func(tree *codec.Value) {
			for _, path := range payload.Paths(tree) {
				s.addText(BodyPrefix + path)
			}
		}
		messages := s.Messages()
		for i := range messages {
			body := s.Decoded(&messages[i])
			if len(body.Plain()) <= largest {
				addPaths(body.Data())
			}
		}
		if len(messages) == 0 && s.BodySize() <= largest {
			addPaths(s.Structure())
		}
	},
}
