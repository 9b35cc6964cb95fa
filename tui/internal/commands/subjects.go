package commands

import (
	"cmp"
	"fmt"

	"rmqsniff/internal/history/query"
	"rmqsniff/internal/present/describe"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
	"rmqsniff/tui/internal/outline"
	"rmqsniff/tui/internal/text"
	"rmqsniff/tui/internal/tree"
)

// subjects returns what the panes show for a record: both halves of its exchange, or the record alone.
func (m *Model) subjects(row query.Key) []tree.Subject {
	first, response, err := m.shallow.Exchange(row.Number())
	switch {
	case err != nil:
		return []tree.Subject{absent(text.Dim, "This record has left the history")}
	case response != nil:
		return []tree.Subject{m.subjectOf(first), m.subjectOf(response)}
	case first.Type == record.Response:
		return []tree.Subject{absent(text.Dim, "The request is not in the capture"), m.subjectOf(first)}
	case first.Type == record.Request:
		return []tree.Subject{m.subjectOf(first), m.missingResponse(first)}
	case first.Type == record.Oneway:
		return []tree.Subject{m.subjectOf(first), absent(text.Dim, "One-way: no response is expected")}
	}
	return []tree.Subject{m.subjectOf(first)}
}

func (m *Model) missingResponse(request *record.Record) tree.Subject {
	style := text.OfTone(m.ctx.Tone(request))
	waited, isWaiting := query.Waited(request, m.ctx.Status.Now)
	if isWaiting {
		return absent(style, "No response: still waiting after %s", waited)
	}
	return absent(style, "No response: %s", cmp.Or(describe.Result(request), waiting.String()))
}

func absent(style text.Style, why prose.Format, args ...any) tree.Subject {
	return tree.Subject{Title: text.Words(style, why, args...)}
}

func (m *Model) subjectOf(r *record.Record) tree.Subject {
	var caption prose.Format = "Record %s"
	colour := text.Plain
	switch r.Type {
	case record.Request, record.Oneway:
		caption = "Request %s"
	case record.Response:
		caption = "Response %s"
		colour = text.OfTone(m.ctx.Tone(r)).Colour()
	}
	name := r.Title()
	codeIsOnWire := r.Name() != "" && (r.Type == record.Response || r.Op.Protocol.Name() != "grpc")
	if codeIsOnWire {
		name += fmt.Sprintf(" (%d)", r.Code)
	}
	return tree.Subject{
		Source: outline.Source{Number: r.Number, Outcome: r.Outcome, Message: outline.WholeRecord, Slow: m.ctx.Slow},
		Title:  text.Join(text.New(text.Bold, prose.Sprintf(caption, r.Number)+"  "), text.New(text.Bold|colour, name)),
		Route:  r.Src().Addr().String() + " → " + r.Dst().String(),
	}
}
