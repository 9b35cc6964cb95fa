package field

import (
	"encoding/base64"
	"net/netip"
	"unicode/utf8"

	"rmqsniff/codec"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
)

// Subject is what fields are read from. Set its exported fields, and use it again for the next record.
type Subject struct {
	*record.Record
	// Partner, if set, is the response to Record, and gives its values too.
	Partner *record.Record
	// Message, if set, is the one of Record's messages that is meant, and Index its place among them.
	Message *codec.Message
	Index   int
	// Unconfirmed is set if no try to send that message is known to have stored it.
	Unconfirmed *Unconfirmed

	inner        *Subject // reads the messages within a record's JSON
	decoded      *decodedBody
	knownHeaders []record.Header
	values       []Value
	scratch      []byte // holds the text of values that are not in the frame as they stand
}

// Unconfirmed is what is known of a message that was sent and never confirmed.
type Unconfirmed struct {
	// Certain is set if it is not stored. Otherwise that is unknown.
	Certain bool
	Tries   int64
	Reason  prose.Format
}

// Stored returns the value of the field message.stored.
func (u *Unconfirmed) Stored() string {
	if u.Certain {
		return "no"
	}
	return "unknown"
}

// Get returns a field's values, which are valid until the next call.
func (s *Subject) Get(f *Field) []Value {
	s.values = s.values[:0]
	s.scratch = s.scratch[:0]
	f.get(s)
	if s.Partner != nil && !f.Is(Shared) {
		own := s.Record
		s.Record = s.Partner
		f.get(s)
		s.Record = own
	}
	return s.values
}

// Shown is Get for output, which has one value of a field that is no list.
func (s *Subject) Shown(f *Field) []Value {
	values := s.Get(f)
	if len(values) > 1 && !f.Is(List|Each) {
		return values[:1]
	}
	return values
}

// newValue returns a value to fill in, which is quicker than copying a finished one.
func (s *Subject) newValue() *Value {
	s.values = append(s.values, Value{})
	return &s.values[len(s.values)-1]
}

// addBytes adds a text unless it is empty.
func (s *Subject) addBytes(b []byte) {
	if len(b) > 0 {
		s.newValue().Text = b
	}
}

// addAppended adds the text that the caller has appended to s.scratch.
func (s *Subject) addAppended(extended []byte) {
	s.addBytes(extended[len(s.scratch):])
	s.scratch = extended
}

func (s *Subject) addText(text string) {
	if text != "" {
		s.addAppended(append(s.scratch, text...))
	}
}

func (s *Subject) addNumber(n int64) { s.newValue().Num = n }

func (s *Subject) addAddress(a netip.AddrPort) {
	if a.IsValid() {
		s.newValue().Addr = a
	}
}

// addFlag adds true, or nothing.
func (s *Subject) addFlag(set bool) {
	if set {
		s.addNumber(1)
	}
}

func (s *Subject) addBool(set bool) {
	if set {
		s.addNumber(1)
	} else {
		s.addNumber(0)
	}
}

func (s *Subject) addEpochMillis(millis int64) {
	at, known := record.FromMillis(millis)
	if known {
		s.addNumber(int64(at))
	}
}

func (s *Subject) addError(err error) {
	if err != nil {
		s.addText(err.Error())
	}
}

func (s *Subject) addIfText(b []byte) {
	if utf8.Valid(b) {
		s.addBytes(b)
	}
}

func (s *Subject) addIfBinary(b []byte) {
	if !utf8.Valid(b) {
		s.addBase64(b)
	}
}

func (s *Subject) addBase64(b []byte) {
	s.addAppended(base64.StdEncoding.AppendEncode(s.scratch, b))
}
