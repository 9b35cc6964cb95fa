package ladder

import (
	"bufio"
	"strings"

	"rmqsniff/internal/insight/trace"
	"rmqsniff/internal/present/table"
	"rmqsniff/internal/textfmt"
	"rmqsniff/internal/timefmt"
)

var columns = []table.Column{
	{Name: "event"},
	{Name: "text"},
	{Name: "id"},
	{Name: "keys"},
	{Name: "frame"},
	{Name: "time"},
	{Name: "client"},
	{Name: "server"},
	{Name: "broker"},
	{Name: "group"},
	{Name: "client_id"},
	{Name: "inferred"},
	{Name: "client_name"},
	{Name: "server_name"},
	{Name: "process"},
}

// WriteTable writes a row for each step, and one with the event "not_shown" for each note.
// Without a clock, times are in UTC.
func WriteTable(out *bufio.Writer, stories []trace.Story, unseen []string, format table.Format, clock *timefmt.Clock) {
	rows := table.NewTable(out, format, false, columns)
	for i := range stories {
		story := &stories[i]
		for j := range story.Steps {
			rows.Write(textfmt.Plain, stepCells(story, &story.Steps[j], clock)...)
		}
		for _, note := range story.Unseen {
			rows.Write(textfmt.Plain, noteCells(story, note)...)
		}
	}
	for _, note := range unseen {
		rows.Write(textfmt.Plain, noteCells(&trace.Story{}, note)...)
	}
}

func stepCells(story *trace.Story, step *trace.Step, clock *timefmt.Clock) []table.Cell {
	return []table.Cell{
		table.String(step.Event),
		table.String(step.Text),
		table.String(story.ID),
		keysCell(story.Keys),
		table.Int(step.Frame),
		table.Time(step.Time, step.Origin, clock),
		table.String(step.Client.String()),
		table.String(step.Server.String()),
		table.String(step.Broker),
		table.String(step.Group),
		table.String(step.ClientID),
		table.Bool(step.Inferred),
		table.String(step.ClientName),
		table.String(step.ServerName),
		table.String(step.Process),
	}
}

func noteCells(story *trace.Story, note string) []table.Cell {
	cells := make([]table.Cell, len(columns))
	cells[0] = table.String("not_shown")
	cells[1] = table.String(note)
	cells[2] = table.String(story.ID)
	cells[3] = keysCell(story.Keys)
	return cells
}

// keysCell is a list, as a message's keys are everywhere.
func keysCell(keys string) table.Cell {
	if keys == "" {
		return table.Cell{}
	}
	list := []byte{'['}
	for key := range strings.FieldsSeq(keys) {
		list = textfmt.AppendComma(list)
		list = textfmt.AppendJSON(list, key)
	}
	return table.Cell{Text: strings.ReplaceAll(keys, " ", ","), Literal: string(list) + "]"}
}
