package grid

import (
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
		heading.Cells = append(heading.Cells, column.Title)
	}

	scrolled := " "
	if m.skipped > 0 {
		scrolled = "←"
	}
	lines := []text.Line{m.line(heading, sizes, scrolled)}
	top, _ := m.Cursor.Window()
	showsCursor := !m.Blurred || !m.HidesCursor
	for i, row := range m.rows {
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

// sign stands before a row, for those who see no colour.
func sign(row Row) string {
	switch row.Tone {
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
	line := text.Join(text.New(text.Accent, pointer), text.New(style, sign(row)), text.New(text.Accent|text.Bold, mark))
	gap := 0
	for i, cell := range row.Cells {
		column := m.columns[i]
		width := sizes.widths[i]
		if width == 0 {
			continue
		}
		content := text.New(style, cell)
		if row.Styles != nil && style == text.Plain {
			content = content.With(row.Styles[i])
		}
		if column.Quiet && style == text.Plain {
			content = content.With(text.Dim)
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
