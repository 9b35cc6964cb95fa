package cluster

import (
	"slices"

	"rmqsniff/internal/model"
	"rmqsniff/internal/present/describe"
	cells "rmqsniff/internal/present/table"
	"rmqsniff/internal/prose"
	"rmqsniff/tui/internal/grid"
	"rmqsniff/tui/internal/table"
)

func figure(title prose.Format, rank int, cell func(*row) cells.Cell) table.Column[row] {
	return table.Column[row]{
		Column: grid.Column{Title: title, Least: 13, Most: 13, Rank: rank, Right: true},
		Cell:   cell,
	}
}

func words(title prose.Format, least, rank int, cell func(*row) string) table.Column[row] {
	const most = 40
	return table.Column[row]{
		Column: grid.Column{Title: title, Least: least, Most: most, Rank: rank, Shorten: describe.ShortName},
		Cell:   func(r *row) cells.Cell { return cells.String(cell(r)) },
	}
}

var (
	inColumn      = figure("{#messages}In", 8, func(r *row) cells.Cell { return cells.Int(r.Stored) })
	outColumn     = figure("{#messages}Out", 8, func(r *row) cells.Cell { return cells.Int(r.Delivered) })
	errorsColumn  = figure("Errors", 7, func(r *row) cells.Cell { return cells.Int(r.Errors) })
	membersColumn = figure("Members", 8, func(r *row) cells.Cell { return cells.Int(int64(r.count)) })
	queuesColumn  = figure("Queues", 8, func(r *row) cells.Cell { return cells.Int(int64(r.count)) })
	lagColumn     = figure("Lag", 9, lagCell)
)

// lagCell is empty where there is no queue to have a lag, and a question mark where it is not known.
func lagCell(r *row) cells.Cell {
	if !r.hasLag {
		return cells.Cell{}
	}
	if !r.lag.Known {
		return cells.String("?")
	}
	cell := cells.Int(r.lag.Value)
	if r.atLeast {
		cell.Text += "+"
	}
	return cell
}

func p99Column() table.Column[row] {
	column := figure("p99", 6, func(r *row) cells.Cell { return table.Latency(r.P99) })
	column.Name = "p99_ms"
	return column
}

func noteColumn(title prose.Format) table.Column[row] {
	return table.Column[row]{
		Column: grid.Column{Title: title, Least: 10, Rank: 7},
		Cell:   func(r *row) cells.Cell { return cells.Words("%s", r.note) },
	}
}

// partColumns returns the columns that every part has, with some of its own before the note.
func partColumns(title prose.Format, own ...table.Column[row]) []table.Column[row] {
	name := words(title, 18, grid.TopRank, func(r *row) string { return r.name })
	common := []table.Column[row]{name, inColumn, outColumn, p99Column(), errorsColumn}
	return slices.Concat(common, own, []table.Column[row]{noteColumn("Note")})
}

func memberColumns() []table.Column[row] {
	columns := partColumns("Member", queuesColumn, lagColumn)
	return slices.DeleteFunc(columns, func(c table.Column[row]) bool { return c.Title == inColumn.Title })
}

// scope is what all queues of a table have in common, and so need no column for.
type scope uint8

const (
	ofGroup scope = iota
	ofMember
	ofTopic
	ofBroker
)

func queueColumns(of scope) []table.Column[row] {
	var columns []table.Column[row]
	add := func(needed bool, column table.Column[row]) {
		if needed {
			columns = append(columns, column)
		}
	}
	add(of != ofTopic, words("Topic", 14, 10, func(r *row) string { return r.queue.Topic }))
	add(of != ofBroker, words("Broker", 10, 8, func(r *row) string { return r.queue.Broker }))
	add(true, figure("Queue", 10, queueCell))
	add(of == ofTopic || of == ofBroker, words("{#of consumers}Group", 12, 9, func(r *row) string { return r.queue.Group }))
	add(of != ofMember, words("Member", 14, 5, func(r *row) string { return r.queue.Client }))
	return append(columns,
		inColumn,
		outColumn,
		figure("{#offset}Committed", 4, func(r *row) cells.Cell { return offsetCell(r.queue.Committed) }),
		figure("{#offset}Newest", 3, func(r *row) cells.Cell { return offsetCell(r.queue.Newest) }),
		lagColumn,
		noteColumn("Trend"),
	)
}

// queueCell says "all" for a group that pops, whose lag is known only for a whole broker.
func queueCell(r *row) cells.Cell {
	if r.queue.Queue == model.AllQueues {
		return cells.Words("all")
	}
	return table.Number(int64(r.queue.Queue))
}

func offsetCell(offset model.Offset) cells.Cell {
	if !offset.Known {
		return cells.Cell{}
	}
	return table.Number(offset.Value)
}
