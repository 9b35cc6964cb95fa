package table

import (
	"cmp"
	"slices"
	"strings"

	cells "rmqsniff/internal/present/table"
	"rmqsniff/internal/prose"
	"rmqsniff/tui/internal/view"
)

// Sheet returns the table as it is now, to be saved: its rows in their order, with the columns that the screen has no room for too.
func (m *Model[T]) Sheet() *view.Sheet {
	columns := slices.DeleteFunc(slices.Clone(m.config.Columns), func(c Column[T]) bool { return c.Picture })
	values := m.values
	order := m.order

	sheet := &view.Sheet{Rows: len(order)}
	for _, c := range columns {
		fromTitle := NameOf(prose.English.Word(c.Title))
		sheet.Names = append(sheet.Names, cmp.Or(c.Name, fromTitle))
	}
	sheet.Cells = func(row int) []cells.Cell {
		var made []cells.Cell
		for _, c := range columns {
			made = append(made, c.Cell(&values[order[row]]))
		}
		return made
	}
	return sheet
}

// NameOf returns what a CSV file calls the column with an English title.
func NameOf(title string) string { return strings.ReplaceAll(strings.ToLower(title), " ", "_") }
