package listing

import (
	"strings"

	"rmqsniff/internal/filter/field"
	"rmqsniff/internal/present/table"
)

// Fields lists the fields of -Y, -e, --by and JSON.
var Fields = &Listing{
	Columns: []table.Column{
		{Name: "name", Heading: "Name"},
		{Name: "type", Heading: "Type"},
		{Name: "help", Heading: "Help"},
	},
	Words: field.Names,
	what:  "field",
	rows:  fieldRows,
}

func fieldRows(word string) [][]table.Cell {
	var rows [][]table.Cell
	for _, f := range field.All() {
		if strings.Contains(strings.ToLower(f.Name), word) {
			rows = append(rows, table.Strings(f.Name, f.Kind.String(), helpWithValues(f)))
		}
	}
	if strings.HasPrefix(word, "header.") {
		for _, name := range field.HeaderNames() {
			if strings.HasPrefix(strings.ToLower(name), word) {
				rows = append(rows, table.Strings(name, field.Loose.String(), "An extField"))
			}
		}
	}
	if len(rows) > 0 {
		return rows
	}
	f, err := field.Lookup(word) // it may be another name of a field
	if err != nil {
		return nil
	}
	return append(rows, table.Strings(f.Name, f.Kind.String(), f.Help.String()))
}

func helpWithValues(f *field.Field) string {
	const fewEnoughToList = 16
	if len(f.Values) == 0 || len(f.Values) > fewEnoughToList {
		return f.Help.String()
	}
	return f.Help.String() + ": " + strings.Join(f.Values, ", ")
}
