package list

import (
	"slices"

	cells "rmqsniff/internal/present/table"
	"rmqsniff/tui/internal/column"
	"rmqsniff/tui/internal/view"
)

// Export returns the rows that the list has found, to be saved.
func (m *Model) Export() view.Export {
	rows := m.rows.Value.Keys
	format := m.format
	session := m.session
	now := m.ctx.Status.Now
	reader := &rowReader{recall: session.Whole()}

	columns := slices.DeleteFunc(slices.Clone(format.columns), func(c column.Column) bool { return c.Picture })

	sheet := &view.Sheet{Rows: len(rows)}
	for _, c := range columns {
		sheet.Names = append(sheet.Names, c.Name+c.Unit)
	}
	sheet.Cells = func(index int) []cells.Cell {
		made := make([]cells.Cell, len(columns))
		row := reader.read(versionOf(session, rows[index], format))
		if row == nil {
			return made
		}
		row.ForFile = true
		row.Now = now
		row.Previous = timeBefore(session, rows, index)
		for i, c := range columns {
			made[i] = c.Cell(row)
		}
		return made
	}
	return view.Export{Listing: new(m.listing()), Sheet: sheet}
}
