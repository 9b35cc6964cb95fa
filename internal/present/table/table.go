// Package table writes rows as aligned text, JSON lines, CSV or tab-separated fields.
package table

import (
	"bufio"
	"strings"

	"rmqsniff/internal/textfmt"
)

// Column describes a column of a Table.
type Column struct {
	Name    string // in JSON and CSV; if empty, the column is only in text
	Heading string // in text; if empty, the column is not in text
	Right   bool
}

// NoHeading is the Heading of a column of text that needs none.
const NoHeading = " "

// Table writes rows in any Format. Write errors stay in the Writer.
type Table struct {
	out     *bufio.Writer
	format  Format
	columns []Column
	text    *Columns
	row     Row
}

// NewTable returns a Table on out, and writes its heading if the format has one.
func NewTable(out *bufio.Writer, format Format, colour bool, columns []Column) *Table {
	var names, headings []string
	align := ""
	for _, column := range columns {
		if column.Name != "" {
			names = append(names, column.Name)
		}
		if column.Heading == "" {
			continue
		}
		headings = append(headings, strings.TrimSpace(column.Heading))
		if column.Right {
			align += "r"
		} else {
			align += "l"
		}
	}
	t := &Table{out: out, format: format, columns: columns, text: NewColumns(out, align, colour)}
	switch format {
	case Text:
		t.text.WriteHeading(headings...)
	case CSV, Excel:
		format.WriteCSVHeading(out, names)
	}
	return t
}

// Reserve sets the least widths of the first columns of text.
func (t *Table) Reserve(widths ...int) { t.text.Reserve(widths...) }

// Write adds a row, with a cell for each column. Last columns that are only in text may be left off.
func (t *Table) Write(tone textfmt.Tone, cells ...Cell) {
	switch t.format {
	case Text:
		t.writeText(tone, cells)
	case JSON:
		t.writeObject(cells)
	default:
		t.writeSeparated(cells)
	}
}

// Flush passes on the rows that text holds back to size its columns.
func (t *Table) Flush() { t.text.Flush() }

func (t *Table) writeText(tone textfmt.Tone, cells []Cell) {
	t.row.Reset()
	t.row.Tone = tone
	for i, cell := range cells {
		if t.columns[i].Heading != "" {
			t.row.Add(cell.Text)
		}
	}
	t.text.Write(&t.row)
}

func (t *Table) writeObject(cells []Cell) {
	line := append(t.out.AvailableBuffer(), '{')
	for i, cell := range cells {
		name := t.columns[i].Name
		if name == "" || cell == (Cell{}) {
			continue
		}
		line = textfmt.AppendKey(line, name)
		if cell.Literal != "" {
			line = append(line, cell.Literal...)
		} else {
			line = textfmt.AppendJSON(line, cell.Text)
		}
	}
	t.out.Write(append(line, "}\n"...))
}

func (t *Table) writeSeparated(cells []Cell) {
	line := t.out.AvailableBuffer()
	for i, cell := range cells {
		switch {
		case t.columns[i].Name == "":
			continue
		case cell.isBare():
			line = append(line, cell.Literal...)
		case t.format.IsCSV():
			line = AppendCSV(line, cell.Text)
		default:
			line = textfmt.AppendEscaped(line, cell.Text)
		}
		line = append(line, t.format.Separator())
	}
	line[len(line)-1] = '\n'
	t.out.Write(line)
}
