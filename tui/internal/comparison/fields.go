package comparison

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"rmqsniff/codec"
	"rmqsniff/internal/filter/field"
	"rmqsniff/internal/payload"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/textfmt"
)

// maxFields bounds the fields of one row, as a body may have millions.
const maxFields = 20_000

// name is a field in one half of an exchange, and in one of its messages if it has several.
type name struct{ part, field string }

// fields is all that one row has, in its order.
type fields struct {
	names  []name
	values map[name]string
	// isCut says that there were more than maxFields.
	isCut bool
	// hasSecrets says that a value may be masked.
	hasSecrets bool
	// part is what the fields that are being added belong to.
	part string
}

// fieldsOf reads a row: an exchange, or the Message that is meant with the exchange that carries it.
func fieldsOf(row *field.Subject) *fields {
	f := &fields{values: map[name]string{}}
	first := &field.Subject{Record: row.Record}
	f.addRecord(first, true)
	if row.Message != nil {
		f.addMessage(row, "message")
	} else {
		f.addMessages(first)
	}
	if row.Partner != nil {
		response := &field.Subject{Record: row.Partner}
		f.addRecord(response, false)
		f.addMessages(response)
	}
	return f
}

func (f *fields) add(fieldName, value string) {
	key := name{part: f.part, field: fieldName}
	_, isRepeated := f.values[key]
	switch {
	case isRepeated: // of a repeated key, the last counts
	case len(f.names) == maxFields:
		f.isCut = true
		return
	default:
		f.names = append(f.names, key)
	}
	f.values[key] = value
}

// repeats lists the fields that say again what others do.
var repeats = []string{"src", "dst", "src_port", "dst_port", "info", "ext", "messages", "request_frame", "request_code", "request_name",
	"message.body", "message.body_base64", "message.data", "message.salvaged_base64", "message.id", "message.tags", "message.keys"}

// addRecord adds a record's own fields. Those that both halves share are added with the first.
func (f *fields) addRecord(s *field.Subject, isFirst bool) {
	f.part = s.Type.String()
	f.hasSecrets = f.hasSecrets || s.HasSecrets
	for _, own := range field.All() {
		isShown := !own.Is(field.Each|field.Derived) || own.Name == "outcome"
		if isShown && !own.IsKeyed() && (isFirst || !own.Is(field.Shared)) {
			f.addField(s, own)
		}
	}
}

func (f *fields) addMessages(s *field.Subject) {
	messages := s.Messages()
	for i := 0; i < len(messages) && !f.isCut; i++ {
		s.Message = &messages[i]
		s.Index = i
		part := "message"
		if i > 0 {
			part = fmt.Sprint("message ", i+1)
		}
		f.addMessage(s, part)
	}
}

func (f *fields) addMessage(s *field.Subject, part string) {
	f.part = part
	for _, own := range field.All() {
		if own.Is(field.Each) && !own.Is(field.Derived) && !own.IsKeyed() {
			f.addField(s, own)
		}
	}
	body := s.Decoded(s.Message)
	switch {
	case body.HasData():
		f.addParts("body", body.Data(), 0)
	case body.Text != nil:
		f.add("body", string(body.Text))
	default:
		sent, _ := s.Message.Body() // body_error has been added
		f.add("body", fmt.Sprintf("hex:%x", sent))
	}
}

func (f *fields) addField(s *field.Subject, own *field.Field) {
	if slices.Contains(repeats, own.Name) {
		return
	}
	values := s.Shown(own)
	switch {
	case len(values) == 0:
	case own.Kind == field.Object:
		tree, _ := codec.ParseJSON(values[0].Text) // the field has just written it
		f.addParts(strings.Replace(own.Name, "message.properties", "property", 1), tree, 0)
	default:
		f.add(own.Name, string(own.AppendJoined(nil, values)))
	}
}

// addParts adds the leaves of a tree. In a body a string keeps its quotes, as "7" in place of 7 may be the fault.
func (f *fields) addParts(path string, v *codec.Value, embedded int) {
	const longestPath = 300
	isInBody := strings.HasPrefix(path, "body")
	if isInBody && embedded < payload.MaxEmbedded {
		inner := payload.Embedded(v)
		if inner != nil {
			f.add(path, prose.Sprintf("(JSON in a string)"))
			v = inner
			embedded++
		}
	}
	switch {
	case v.Kind == codec.String && !isInBody:
		f.add(path, v.Text)
	case len(v.Items) == 0 && (isInBody || v.Kind != codec.Object), len(path) > longestPath:
		f.add(path, string(textfmt.AppendValue(nil, v)))
	case v.Kind == codec.Array:
		for i := 0; i < len(v.Items) && !f.isCut; i++ {
			f.addParts(fmt.Sprintf("%s[%d]", path, i), &v.Items[i], embedded)
		}
	default:
		for i := 0; i < len(v.Items) && !f.isCut; i++ {
			f.addParts(path+"."+v.Keys[i].Text, &v.Items[i], embedded)
		}
	}
}

// verdict says how the two values of a field compare. The rows are in this order.
type verdict uint8

const (
	differs verdict = iota
	// masked is for a credential that looks the same in both, and may not be.
	masked
	// differsAnyway is for a field such as a time or an id, in which any two exchanges differ.
	differsAnyway
	same
)

// fleeting has the last words, in lower case, of the fields in which any two exchanges differ.
//
//prose:verbatim these are names of fields
var fleeting = strings.Fields(`frame time conn client opaque stream length body_length latency_ms ack_ms server_ms network_ms age_ms
	borntimestamp born_time store_time uniq_key sent_id trace_id offset_id msgid transactionid queue_offset queueoffset commitoffset
	nextbeginoffset minoffset maxoffset min_offset max_offset properties
	grpc-timeout x-mq-request-id x-mq-date-time born_timestamp store_timestamp message_id transaction_id receipt_handle offset`)

// line is one field of both rows.
type line struct {
	name
	values [2]string
	// has says which of the two has the field.
	has     [2]bool
	verdict verdict
}

// compare returns a line for each field that either row has, with the differences first.
func compare(a, b *fields) []line {
	var lines []line
	onlyInB := slices.DeleteFunc(slices.Clone(b.names), func(n name) bool { _, inA := a.values[n]; return inA })
	for _, n := range slices.Concat(a.names, onlyInB) {
		l := line{name: n}
		l.values[0], l.has[0] = a.values[n]
		l.values[1], l.has[1] = b.values[n]
		isBeyondCut := !l.has[0] && a.isCut || !l.has[1] && b.isCut
		if !isBeyondCut {
			l.verdict = l.judge(a.hasSecrets)
			lines = append(lines, l)
		}
	}
	slices.SortStableFunc(lines, func(x, y line) int { return cmp.Compare(x.verdict, y.verdict) })
	return lines
}

func (l *line) judge(hasSecrets bool) verdict {
	lastWord := strings.ToLower(l.field[strings.LastIndexByte(l.field, '.')+1:])
	isApplications := strings.HasPrefix(l.part, "message") && strings.HasPrefix(l.field, field.BodyPrefix)
	switch {
	case l.has[0] != l.has[1]:
		return differs
	case l.values[0] == l.values[1] && hasSecrets && strings.Contains(l.values[0], "***"):
		return masked
	case l.values[0] == l.values[1]:
		return same
	case !isApplications && slices.Contains(fleeting, lastWord):
		return differsAnyway
	}
	return differs
}
