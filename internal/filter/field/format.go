package field

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"rmqsniff/capture"
	"rmqsniff/codec"
	"rmqsniff/internal/record"
	"rmqsniff/internal/textfmt"
	"rmqsniff/internal/timefmt"
)

// AppendText appends a value as plain text, not yet escaped. Times are by RFC 3339 in UTC.
func (k Kind) AppendText(dst []byte, v *Value) []byte {
	switch k {
	case Number, Size:
		return strconv.AppendInt(dst, v.Num, 10)
	case Duration, Millis:
		return textfmt.AppendMillis(dst, time.Duration(v.Num))
	case Time:
		return timefmt.AppendRFC3339(dst, capture.Time(v.Num))
	case Bool:
		return strconv.AppendBool(dst, v.Num != 0)
	case Address:
		return v.Addr.AppendTo(dst)
	case IP:
		return v.Addr.Addr().AppendTo(dst)
	}
	return append(dst, v.Text...)
}

func (k Kind) appendJSON(dst []byte, v *Value) []byte {
	switch k {
	case Text, Loose:
		if v.InMessage && v.Type != codec.String {
			return append(dst, v.Text...)
		}
		return textfmt.AppendJSON(dst, v.Text)
	case Time, Address, IP:
		dst = append(dst, '"')
		dst = k.AppendText(dst, v)
		return append(dst, '"')
	}
	return k.AppendText(dst, v)
}

// AppendJSON appends the values that Shown gave, of which there is at least one.
func (f *Field) AppendJSON(dst []byte, values []Value) []byte {
	if !f.Is(List) && len(values) == 1 {
		return f.Kind.appendJSON(dst, &values[0])
	}
	dst = append(dst, '[')
	for i := range values {
		dst = textfmt.AppendComma(dst)
		dst = f.Kind.appendJSON(dst, &values[i])
	}
	return append(dst, ']')
}

// AppendJoined appends the values that Shown gave as plain text, separated by commas.
func (f *Field) AppendJoined(dst []byte, values []Value) []byte {
	for i := range values {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = f.Kind.AppendText(dst, &values[i])
	}
	return dst
}

// member is a field as a part of a JSON object.
type member struct {
	field *Field
	key   string // with its quotes and its colon
}

func members(fields []*Field) []member {
	var list []member
	for _, f := range fields {
		if f.Name == dataBesideBody.Name {
			f = dataBesideBody
		}
		key := `"` + strings.TrimPrefix(f.Name, MessagePrefix) + `":`
		list = append(list, member{field: f, key: key})
	}
	return list
}

// without leaves out the fields that have any of those traits.
func without(traits Trait, fields []*Field) []*Field {
	var kept []*Field
	for _, f := range fields {
		if !f.Is(traits) {
			kept = append(kept, f)
		}
	}
	return kept
}

var (
	responseMembers = members(without(Derived, recordFields))
	otherMembers    = members(without(Derived|Answer, recordFields))
	messageMembers  = members(without(Derived, messageFields))
	// carrierMembers are those of its exchange that a message's line has beside its own.
	carrierMembers = members(NamedAll("frame", "time", "host", "conn", "src", "dst", "client", "client_ip",
		"client_name", "server", "server_name", "process", "broker", "protocol", "encrypted", "request_code", "request_name",
		"status", "result", "outcome", "group", "client_id", "message.event"))
)

// AppendRecordJSON appends the record's line of JSON.
func (s *Subject) AppendRecordJSON(dst []byte) []byte {
	s.knownHeaders = s.Headers()
	dst = append(dst, '{')
	if s.Type == record.Response {
		dst = s.appendMembers(dst, responseMembers)
	} else {
		dst = s.appendMembers(dst, otherMembers)
	}
	s.knownHeaders = nil
	return append(dst, "}\n"...)
}

// headers reads the header only once for a line of JSON, which has it in two forms.
func (s *Subject) headers() []record.Header {
	if s.knownHeaders != nil && s.Record != s.Partner {
		return s.knownHeaders
	}
	return s.Headers()
}

// AppendMessageJSON appends the line of JSON of the Message that is meant.
func (s *Subject) AppendMessageJSON(dst []byte) []byte {
	dst = append(dst, '{')
	dst = s.appendMembers(dst, carrierMembers)
	dst = s.appendMembers(dst, messageMembers)
	return append(dst, "}\n"...)
}

// membersBesideBody are those of a message's line that do not repeat its body.
var membersBesideBody = slices.DeleteFunc(slices.Concat(carrierMembers, messageMembers), func(m member) bool {
	return slices.Contains([]string{"message.body", "message.body_base64", "message.data", "message.salvaged_base64", "message.trace_records"}, m.field.Name)
})

// AppendMessageWithoutBody appends all else of AppendMessageJSON to the JSON object that dst ends in.
func (s *Subject) AppendMessageWithoutBody(dst []byte) []byte {
	return s.appendMembers(dst, membersBesideBody)
}

// appendMembers appends the fields that have a value to the JSON object that dst ends in.
func (s *Subject) appendMembers(dst []byte, list []member) []byte {
	for i := range list {
		m := &list[i]
		if m.field.Kind == Object {
			dst = s.appendObjectMember(dst, m)
			continue
		}
		values := s.Shown(m.field)
		if len(values) > 0 {
			dst = m.appendKey(dst)
			dst = m.field.AppendJSON(dst, values)
		}
	}
	return dst
}

// appendObjectMember lends the line to the getter as its scratch space. Objects are
// most of a line, and so are not copied. Their getters add one value with addAppended, or none.
func (s *Subject) appendObjectMember(dst []byte, m *member) []byte {
	start := len(dst)
	own := s.scratch
	s.scratch = m.appendKey(dst)
	s.values = s.values[:0]
	m.field.get(s)
	dst = s.scratch
	s.scratch = own
	if len(s.values) == 0 {
		return dst[:start]
	}
	return dst
}

func (m *member) appendKey(dst []byte) []byte {
	dst = textfmt.AppendComma(dst)
	return append(dst, m.key...)
}

// appendMessages appends the record's messages as a JSON list, or nothing.
func (s *Subject) appendMessages(dst []byte) []byte {
	messages := s.Messages()
	if len(messages) == 0 {
		return dst
	}
	if s.inner == nil {
		s.inner = &Subject{decoded: s.latestBody()}
	}
	s.inner.Record = s.Record
	dst = append(dst, '[')
	for i := range messages {
		s.inner.Message = &messages[i]
		dst = textfmt.AppendComma(dst)
		dst = append(dst, '{')
		dst = s.inner.appendMembers(dst, messageMembers)
		dst = append(dst, '}')
	}
	return append(dst, ']')
}
