package listing

import (
	"slices"
	"strconv"
	"strings"

	"rmqsniff/codec"
	"rmqsniff/internal/filter/field"
	"rmqsniff/internal/present/table"
	"rmqsniff/internal/prose"
)

// Codes lists the request and response codes of both protocols.
var Codes = &Listing{
	Columns: []table.Column{
		{Name: "kind", Heading: "Kind"},
		{Name: "code", Heading: "Code", Right: true},
		{Name: "name", Heading: "Name"},
		{Name: "family", Heading: "Family"},
		{Name: "direction", Heading: "Direction"},
		{Name: "releases", Heading: "Releases"},
		{Name: "note", Heading: "Note"},
	},
	Words: func() []string { return slices.Concat(field.Families(), field.Named("name").Values) },
	what:  "{#listing}code",
	rows:  codeRows,
}

// code is a request's or a response's.
type code struct {
	kind                    prose.Format
	number                  int32
	name, family, direction string
	since, until            string
	note                    table.Cell
	// meant is set if the word stands for it in another way than by its number or its name.
	meant bool
}

// codeRows returns the codes with that number, name or family, or else with the word in their name.
func codeRows(word string) [][]table.Cell {
	_, err := strconv.Atoi(word)
	isNumber := err == nil
	var exact, partial [][]table.Cell
	for _, c := range slices.Concat(requestCodes(word), responseCodes(), grpcCodes(word)) {
		switch {
		case c.meant, word == strconv.Itoa(int(c.number)), strings.EqualFold(word, c.name):
			exact = append(exact, c.cells())
		case !isNumber && strings.Contains(strings.ToLower(c.name), word):
			partial = append(partial, c.cells())
		}
	}
	if len(exact) > 0 {
		return exact
	}
	return partial
}

func requestCodes(word string) []code {
	named := field.RequestCodes(word)
	number, _ := strconv.ParseInt(word, 10, 32) // no request has the code 0
	numbered := codec.LookupOp(int32(number))
	var codes []code
	for _, op := range codec.Ops() {
		codes = append(codes, code{
			kind:      "request",
			number:    op.Code,
			name:      op.Name,
			family:    op.Family,
			direction: op.Direction,
			since:     op.Since,
			until:     op.Until,
			note:      requestNote(op),
			meant:     op == numbered || slices.Contains(named, op.Code),
		})
	}
	return codes
}

func requestNote(op *codec.Op) table.Cell {
	cut := int32(int16(op.Code))
	switch {
	case cut != op.Code:
		return table.Words("%s in a binary header", cut)
	case op.FormerName != "":
		return table.Words("formerly %s", op.FormerName)
	}
	return table.Cell{}
}

func responseCodes() []code {
	var codes []code
	for _, result := range codec.Results() {
		c := code{kind: "response", number: result.Code, name: result.Name, since: result.Since, until: result.Until}
		if result.OnlyFor != 0 {
			c.note = table.Words("in answer to %s", result.OnlyFor)
		}
		codes = append(codes, c)
	}
	return codes
}

func grpcCodes(word string) []code {
	named := field.RequestCodes(word)
	var codes []code
	for _, op := range field.Requests {
		if !op.GRPC {
			continue
		}
		codes = append(codes, code{
			kind:   "request",
			number: op.Code,
			name:   op.Name,
			family: op.Family,
			note:   table.Words("gRPC; the number is rmqsniff's own, as gRPC has none"),
			meant:  slices.Contains(named, op.Code),
		})
	}
	for _, result := range field.Results {
		if result.GRPC {
			codes = append(codes, code{kind: "response", number: result.Code, name: result.Name, note: table.String("gRPC")})
		}
	}
	return codes
}

func (c *code) cells() []table.Cell {

	number := strconv.Itoa(int(c.number))
	return []table.Cell{
		table.Words(c.kind),
		{Text: number, Literal: number},
		table.String(c.name),
		table.String(c.family),
		table.String(c.direction),
		c.releases(),
		c.note,
	}
}

func (c *code) releases() table.Cell {
	switch {
	case c.since == "":
		return table.Cell{}
	case c.until == "current":
		return table.Words("%s to now", c.since)
	}
	return table.Words("{#time}%s to %s", c.since, c.until)
}
