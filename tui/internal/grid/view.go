package grid

import (
	"slices"

	"rmqsniff/internal/textfmt"
	"rmqsniff/tui/internal/layout"
	"rmqsniff/tui/internal/text"
)

// View draws the heading and the rows.
func (m *Model) View() string {
	if len(m.columns) == 0 {
		return layout.Lines(m.area)
	}
	sizes := m.sizes()
	heading := Row{Tone: textfmt.Bold}
	for _, column := range m.columns {
		heading.Cells = append(heading.Cells, column.heading())
	}

	scrolled := " "
	if m.skipped > 0 {
		scrolled = "←"
	}
	lines := []text.Line{m.line(heading, sizes, scrolled)}
	top, _ := m.Cursor.Window()
	showsCursor := !m.Blurred || !m.HidesCursor
	for i, row := range m.rows {
		row = m.folded(row, sizes)
		hasCursor := top+i == m.Cursor.At() && showsCursor
		switch {
		case !hasCursor:
			lines = append(lines, m.line(row, sizes, " "))
		case m.Blurred:
			lines = append(lines, m.line(row, sizes, "▸").Emphasised())
		default:
			lines = append(lines, m.line(row, sizes, "▸").Fit(m.area.Width).Highlighted(text.OfTone(row.Tone)))
		}
	}
	return layout.Lines(m.area, lines...)
}

// folded returns the row with the cells that fold at the start of its last one. Those of later columns come first.
func (m *Model) folded(row Row, sizes sizes) Row {
	last := len(m.columns) - 1
	if len(row.Cells) <= last || m.columns[last].Most != 0 {
		return row
	}
	row.Cells = slices.Clone(row.Cells)
	for i, cell := range row.Cells[:last] {
		column := m.columns[i]
		isLeftOut := sizes.widths[i] == 0 && !m.isScrolledAway(i)
		goesWithoutSaying := column.Yields && !m.measures[i].varies && cell == m.measures[i].first
		if isLeftOut && !goesWithoutSaying && cell != "" && column.Folds != nil && column.Folds(cell) {
			if column.Shorten != nil {
				cell = column.Shorten(textfmt.Escape(cell), column.Least)
			}
			row.Cells[last] = cell + " " + row.Cells[last]
		}
	}
	return row
}

// Sign stands before a row, for those who see no colour.
func Sign(tone textfmt.Tone) string {
	switch tone {
	case textfmt.Bad:
		return "✗"
	case textfmt.Warn:
		return "!"
	}
	return " "
}

func (m *Model) line(row Row, sizes sizes, pointer string) text.Line {
	style := text.OfTone(row.Tone)
	mark := " "
	if row.Marked {
		mark = "*"
	}
	line := text.Join(text.New(text.Accent, pointer), text.New(style, Sign(row.Tone)), text.New(text.Accent|text.Bold, mark))
	gap := 0
	spilled := false
	for i, cell := range row.Cells {
		column := m.columns[i]
		width := sizes.widths[i]
		if width == 0 || spilled {
			spilled = false
			continue
		}
		if column.Spills && i+1 < len(row.Cells) && row.Cells[i+1] == "" && sizes.widths[i+1] > 0 {
			width += sizes.gap + sizes.widths[i+1]
			spilled = true
		}
		if column.Shorten != nil && text.Width(cell) > width {
			cell = column.Shorten(textfmt.Escape(cell), width)
		}
		content := text.New(style, cell)
		switch {
		case style != text.Plain && (column.Paint == nil || column.Title != ""): // a picture keeps its colours
		case column.Paint != nil:
			content = column.Paint(cell)
		case column.Quiet:
			content = content.With(text.Dim)
		case row.Styles != nil:
			content = content.With(row.Styles[i])
		}
		switch {
		case column.Most == 0 && sizes.gap == 1: // sentences stand a little apart
			content = text.Join(text.Blank(1), content).Fit(width)
		case column.Right:
			content = content.Right(width)
		default:
			content = content.Fit(width)
		}
		line = append(line, text.Blank(gap)...)
		line = append(line, content...)
		gap = sizes.gap
	}
	if row.Marked {
		return line.With(text.Bold)
	}
	return line
}
