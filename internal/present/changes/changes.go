// Package changes prints what diff finds.
package changes

import (
	"bufio"

	"rmqsniff/internal/insight/diff"
	"rmqsniff/internal/present/table"
	"rmqsniff/internal/present/terms"
	"rmqsniff/internal/prose"
)

var columns = []table.Column{
	{Name: "change", Heading: "Change"},
	{Name: "subject"},
	{Name: "summary", Heading: "What, the largest first"},
}

// Write writes a row for each change.
func Write(out *bufio.Writer, result *diff.Result, format table.Format, colour bool) {
	if len(result.Changes) == 0 && format == table.Text {
		if result.Partial {
			table.WriteLine(out, "", prose.Sprintf("No change was found in the part that fitted in memory. Raise --memory to compare the rest."))
		} else {
			table.WriteLine(out, "", prose.Sprintf("Nothing changed by more than chance would explain."))
		}
		return
	}
	rows := table.NewTable(out, format, colour, columns)
	for _, change := range result.Changes {
		rows.Write(change.Tone, table.Words(terms.Direction(change.Direction)), table.String(change.Subject), table.String(change.Summary))
	}
	rows.Flush()
}
