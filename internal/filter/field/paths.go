package field

import (
	"strings"

	"rmqsniff/codec"
	"rmqsniff/internal/payload"
	"rmqsniff/internal/textfmt"
)

// BodyPrefix begins the name of a path into a body.
const BodyPrefix = "body."

// readPath makes f the field of a path.
func (f *Field) readPath(path string) {
	f.paths = &pathWatch{wanted: path}
	f.unread = &unread{}
	inMessages := ofBody(func(s *Subject, body *payload.Body) { s.addParts(f, body) })
	if f.Is(Each) {
		f.get = inMessages
		return
	}

	keys := strings.Split(path, ".")
	f.get = func(s *Subject) {
		inMessages(s)
		// Over gRPC a frame has both, and a word such as status may be in either.
		isInMessage := len(s.values) > 0 && s.values[0].InMessage
		if s.Message == nil && !isInMessage && s.IsFrame() {
			s.addFromStructure(f, keys)
		}
	}
}

func (s *Subject) addParts(f *Field, body *payload.Body) {
	parts, exists := s.decoded.finder.Find(body, payload.Path(f.paths.wanted))
	if exists {
		f.paths.noteFound()
	} else {
		f.unread.note(s, body)
		f.paths.noteMissing(len(body.Plain()), body.Data)
	}
	for _, part := range parts {
		v := s.newValue()
		v.Text = part.Text
		v.InMessage = true
		v.Type = part.Kind
		number, isNumber := payload.ParseNumber(part.Text)
		if isNumber {
			v.Num = number.Whole()
		}
	}
}

func (s *Subject) addFromStructure(f *Field, keys []string) {
	structure := s.Structure()
	before := len(s.values)
	s.addAtPath(structure, keys)
	if len(s.values) > before {
		f.paths.noteFound()
	} else if structure != nil {
		f.paths.noteMissing(s.BodySize(), func() *codec.Value { return structure })
	}
}

// addAtPath adds what a structured body has at the path, in every element of any list on the way.
// As to a broker, letter case does not count in these.
func (s *Subject) addAtPath(v *codec.Value, path []string) {
	switch {
	case v == nil:
	case v.Kind == codec.Array:
		for i := range v.Items {
			s.addAtPath(&v.Items[i], path)
		}
	case len(path) > 0:
		for i := range v.Keys {
			if strings.EqualFold(v.Keys[i].Text, path[0]) {
				s.addAtPath(&v.Items[i], path[1:])
			}
		}
	case v.Kind == codec.Object:
		s.addAppended(textfmt.AppendValue(s.scratch, v))
	default:
		s.addText(v.Text)
	}
}

// IsNullOrFalse reports whether the value is one of those two, in a message's body.
func (v *Value) IsNullOrFalse() bool {
	return v.InMessage && (v.Type == codec.Null || v.Type == codec.Bool && string(v.Text) == "false")
}

// IsNumberInMessage reports whether the value is a number in a message's body, be it in a string.
func (v *Value) IsNumberInMessage() bool {
	_, isNumber := v.number()
	return isNumber
}

// number reads a part of a message's body as a number, which may stand in a string.
func (v *Value) number() (payload.Number, bool) {
	if !v.InMessage {
		return payload.Number{}, false
	}
	return payload.ParseNumber(v.Text)
}

// compareNumbers orders two parts of bodies exactly. A number comes before anything else.
func compareNumbers(a, b *Value) int {
	first, firstIsNumber := a.number()
	second, secondIsNumber := b.number()
	switch {
	case firstIsNumber && secondIsNumber:
		return first.Compare(second)
	case firstIsNumber:
		return -1
	case secondIsNumber:
		return 1
	}
	return 0
}

// Order compares two values as a sorted list has them: numbers first and from the largest, and the rest from the smallest.
func (f *Field) Order(a, b Value) int {
	firstIsNumber, secondIsNumber := a.IsNumberInMessage(), b.IsNumberInMessage()
	switch {
	case f.Kind.IsNumeric(), firstIsNumber && secondIsNumber:
		return Compare(b, a)
	case firstIsNumber != secondIsNumber:
		return compareNumbers(&a, &b)
	}
	return Compare(a, b)
}
