package codec

import (
	"slices"
	"strings"
)

// Op describes a request code. Callers must not change it.
type Op struct {
	Code              int32
	Name              string
	FormerName        string
	Family            string // such as "send"; empty for most codes
	Since, Until      string // releases; Until is "current" if it is still there
	Direction         string // such as "client>broker"; several are separated by commas
	Request, Response Layout
}

// Layout says how to read one half of an exchange.
type Layout struct {
	HeaderClass string
	Body        BodyKind
	BodyClass   string // for BodyJSON
	fields      []classField
}

// FieldType says how to read an extField's text.
type FieldType uint8

// The types of extFields.
const (
	StringField FieldType = iota
	IntField
	BoolField
)

// HeaderField describes one extField.
type HeaderField struct {
	Name string // the long name
	Type FieldType
}

// classField is a field of a header class. A class has so few that a search is quicker than a map.
type classField struct {
	HeaderField
	wireName    string
	fingerprint uint32 // of wireName
}

// Field describes the extField with that wire name. One that the header class
// lacks keeps its name and is a string.
func (l *Layout) Field(wireName []byte) HeaderField {
	fingerprint := fingerprintOf(wireName)
	for i := range l.fields {
		field := &l.fields[i]
		if field.fingerprint == fingerprint && field.wireName == string(wireName) {
			return field.HeaderField
		}
	}
	return HeaderField{Name: string(wireName)}
}

// Fields lists the header class's fields, in no order.
func (l *Layout) Fields() []HeaderField {
	var fields []HeaderField
	for _, field := range l.fields {
		fields = append(fields, field.HeaderField)
	}
	return fields
}

var (
	ops       = readOps()
	opsByCode = indexOps()
	unknownOp = &Op{Code: -1}
)

// The words that the tables use for the formats of bodies and the types of fields.
var (
	bodyKinds = map[string]BodyKind{
		"text":             BodyBytes,
		"bytes":            BodyBytes,
		"message-body":     BodySent,
		"batch":            BodySent,
		"stored-messages":  BodyStored,
		"json":             BodyJSON,
		"properties":       BodyProperties,
		"register-broker":  BodyRegister,
		"timer-checkpoint": BodyCheckpoint,
	}
	fieldTypes = map[string]FieldType{
		"int32": IntField,
		"int64": IntField,
		"bool":  BoolField,
	}
)

// readHeaderClasses returns the fields of each header class.
func readHeaderClasses() map[string][]classField {
	classes := map[string][]classField{}
	for row := range rowsOf("headers.tsv") {
		class := row.text("class")
		wireName := row.text("wire_name")
		classes[class] = append(classes[class], classField{
			HeaderField: HeaderField{Name: row.text("long_name"), Type: fieldTypes[row.text("type")]},
			wireName:    wireName,
			fingerprint: fingerprintOf(wireName),
		})
	}
	return classes
}

func readOps() []*Op {
	classes := readHeaderClasses()
	layout := func(headerClass, body string) Layout {
		kind, bodyClass, _ := strings.Cut(body, ":")
		return Layout{
			HeaderClass: headerClass,
			Body:        bodyKinds[kind],
			BodyClass:   bodyClass,
			fields:      classes[headerClass],
		}
	}

	var list []*Op
	for row := range rowsOf("requests.tsv") {
		list = append(list, &Op{
			Code:       row.number("code"),
			Name:       row.text("name"),
			FormerName: row.text("other_name"),
			Family:     row.text("family"),
			Since:      row.text("first_release"),
			Until:      row.text("last_release"),
			Direction:  row.text("direction"),
			Request:    layout(row.text("request_header"), row.text("request_body")),
			Response:   layout(row.text("response_header"), row.text("response_body")),
		})
	}
	return list
}

func indexOps() map[int32]*Op {
	index := map[int32]*Op{}
	for _, op := range ops {
		index[op.Code] = op
		// A binary header keeps 16 bits of a code. No such remainder is itself a code.
		index[int32(int16(op.Code))] = op
	}
	return index
}

// Ops lists the known request codes in order.
func Ops() []*Op { return slices.Clone(ops) }

// LookupOp describes a request code. For an unknown one it returns an Op with
// no name and code -1, never nil.
func LookupOp(code int32) *Op {
	op := opsByCode[code]
	if op == nil {
		return unknownOp
	}
	return op
}
