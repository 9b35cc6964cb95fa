package messages

import (
	"rmqsniff/internal/present/describe"
	cells "rmqsniff/internal/present/table"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
	"rmqsniff/internal/textfmt"
	"rmqsniff/tui/internal/column"
	"rmqsniff/tui/internal/grid"
	"rmqsniff/tui/internal/text"
)

const bySize = "message.body_length"

var journeys = [...]prose.Format{
	record.Sent:      "{#journey}sent",
	record.Delivered: "{#journey}delivered",
	record.Checked:   "{#journey}checked",
	record.Read:      "{#journey}read",
}

var columns = column.Set{
	Standard: "no,time,event,topic,group,client,process,keys,tags,result,size,body",
	BuiltIn: []column.Column{
		column.Number.Ranked(5),
		column.Time,
		column.Group.Ranked(6),
		column.Client.Ranked(4),
		column.Process.Ranked(2),
		column.Latency,
		{
			Column: grid.Column{Title: "Event", Least: 11, Most: 11, Reserved: 11, Rank: 9},
			Name:   "event",
			Order:  "message.event",
			Cell:   func(r *column.Row) cells.Cell { return cells.Words(journeys[r.Journey()]) },
			Sign:   func(r *column.Row) string { return kindOf(r).Sign },
			Style:  func(r *column.Row) text.Style { return kindOf(r).Style },
		},
		{
			Column: grid.Column{Title: "Topic", Least: 13, Most: 28, Rank: 9, Shorten: describe.ShortName},
			Name:   "topic",
			Order:  "message.topic",
			Deep:   true,
			Cell:   topic,
		},
		{
			Column: grid.Column{Title: "Keys", Least: 12, Most: 28, Reserved: 10, Rank: 10, Shorten: describe.ShortName},
			Name:   "keys",
			Order:  "message.keys",
			Deep:   true,
			Cell:   ofMessage(messageKeys),
		},
		{
			Column: grid.Column{Title: "Tags", Least: 7, Most: 14, Reserved: 7, Rank: 3},
			Name:   "tags",
			Order:  "message.tags",
			Deep:   true,
			Cell:   ofMessage(func(r *column.Row) cells.Cell { return cells.String(string(r.Message.Tags())) }),
		},
		{
			Column: grid.Column{Title: "Result", Least: 11, Most: 22, Reserved: 11, Rank: 8},
			Name:   "result",
			Order:  "result",
			Deep:   true,
			Cell:   ofMessage(result),
		},
		{
			Column: grid.Column{Title: "Size", Least: 7, Most: 7, Reserved: 7, Rank: 1, Right: true, Quiet: true},
			Name:   "size",
			Order:  bySize,
			Deep:   true,
			Cell:   ofMessage(size),
		},
		{
			Column: grid.Column{Title: "{#message}Body", Least: 14, Reserved: 56, Rank: 4, Paint: text.JSON},
			Name:   "body",
			Deep:   true,
			Cell:   ofMessage(preview),
		},
	},
}

// ofMessage returns a cell that is empty until the row has its message.
func ofMessage(cell func(*column.Row) cells.Cell) func(*column.Row) cells.Cell {
	return func(r *column.Row) cells.Cell {
		if r.Message == nil {
			return cells.Cell{}
		}
		return cell(r)
	}
}

func kindOf(r *column.Row) column.Kind {
	switch r.Journey() {
	case record.Sent:
		return column.Sending
	case record.Delivered:
		return column.Delivering
	}
	return column.Housekeeping
}

// topic is the message's own, which may differ from its frame's.
func topic(r *column.Row) cells.Cell {
	if r.Message == nil {
		return cells.String(r.Topic)
	}
	return cells.String(string(r.Message.Topic))
}

func messageKeys(r *column.Row) cells.Cell {
	return cells.String(string(record.TraitsOf(r.Message.Properties, r.Message.SysFlag).Keys))
}

func result(r *column.Row) cells.Cell {
	return cells.String(describe.Fate(r.Record, r.Partner, r.Index))
}

// tone is how much attention a row deserves for its message. The list adds that of the exchange.
func tone(r *column.Row) textfmt.Tone {
	if r.Message == nil {
		return textfmt.Plain
	}
	return describe.MessageTone(r.Message)
}

func size(r *column.Row) cells.Cell {
	body, _ := r.Message.Body()
	return cells.Bytes(int64(len(body)))
}

func preview(r *column.Row) cells.Cell {
	const previewBytes = 400
	body := describe.Readable(r.Message, r.Decoded(r.Message))
	return cells.String(string(describe.AppendPreview(nil, body, previewBytes)))
}
