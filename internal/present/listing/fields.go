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
		{Name: "help", Heading: "{#field}Help"},
	},
	Words: field.Names,
	what:  "field",
	rows:  fieldRows,
}

func fieldRows(word string) [][]table.Cell {
	var rows [][]table.Cell
	for _, f := range field.All() {
		if strings.Contains(strings.ToLower(f.Name), word) {
			rows = append(rows, fieldRow(f.Name, f.Kind, helpWithValues(f)))
		}
	}
	if strings.HasPrefix(word, "header.") {
		for _, name := range field.HeaderNames() {
			if strings.HasPrefix(strings.ToLower(name), word) {
				rows = append(rows, fieldRow(name, field.Loose, table.Words("An extField")))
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
	return append(rows, fieldRow(f.Name, f.Kind, table.Words("%s", f.Help)))
}

func fieldRow(name string, kind field.Kind, help table.Cell) []table.Cell {
	return []table.Cell{table.String(name), table.String(kind.String()), help}
}

func helpWithValues(f *field.Field) table.Cell {
	const fewEnoughToList = 16
	if len(f.Values) == 0 || len(f.Values) > fewEnoughToList {
		return table.Words("%s", f.Help)
	}
	return table.Words("%s: %s", f.Help, strings.Join(f.Values, ", "))
}
