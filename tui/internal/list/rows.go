package list

import (
	"slices"
	"strconv"

	"rmqsniff/capture"
	"rmqsniff/internal/history/query"
	"rmqsniff/internal/textfmt"
	"rmqsniff/tui/internal/grid"
	"rmqsniff/tui/internal/text"
)

// timeBefore returns the time of the row before one, or 0.
func timeBefore(session *query.Session, rows []query.Key, index int) capture.Time {
	if index == 0 {
		return 0
	}
	head, _ := session.Head(rows[index-1].Number())
	return head.Time
}

// load makes the rows in view. It first asks for their deep cells, which are mostly ready at once.
func (m *Model) load() {
	var wanted []rowVersion
	for _, key := range m.visible() {
		wanted = append(wanted, versionOf(m.session, key, m.format))
	}
	m.deep.Want(wanted...)
	m.Grid.Load(m.row)
	m.measure()
}

// row makes a row without reading any frame's bytes. Until its deep cells are ready, each shows what it can without them.
func (m *Model) row(index int) grid.Row {
	keys := m.rows.Value.Keys
	version := versionOf(m.session, keys[index], m.format)
	reader := rowReader{recall: m.shallow}
	row := reader.read(version)
	if row == nil { // it has left the history, and will soon leave the list
		number := strconv.FormatInt(version.key.Number(), 10)
		return grid.Row{Cells: []string{number}, Tone: textfmt.Dim}
	}
	row.Now = m.ctx.Status.Now
	row.Slow = m.ctx.Slow
	row.Servers = m.servers
	row.Previous = timeBefore(m.session, keys, index)
	deep, _ := m.deep.Get(version)

	made := grid.Row{
		Tone:   max(m.ctx.Tone(row.Last()), deep.tone),
		Marked: slices.Contains(m.marks, version.key),
	}
	if made.Tone == textfmt.Plain && m.isLeftover(version.key) {
		made.Tone = textfmt.Dim
	}
	for i, c := range m.format.columns {
		var cell string
		switch {
		case c.Deep && deep.texts != nil:
			cell = deep.texts[i]
		case c.Label != nil:
			cell = c.Label(row)
		default:
			cell = c.Cell(row).Text
		}
		if c.Sign != nil {
			cell = c.Sign(row) + " " + cell
		}
		style := text.Plain
		if c.Style != nil {
			style = c.Style(row)
		}
		made.Cells = append(made.Cells, cell)
		made.Styles = append(made.Styles, style)
	}
	return made
}
