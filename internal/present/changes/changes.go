// Package changes prints what diff finds.
package changes

import (
	"bufio"

	"rmqsniff/internal/insight/diff"
	"rmqsniff/internal/present/table"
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
			table.WriteLine(out, "", "No change was found in the part that fitted in memory. Raise --memory to compare the rest.")
		} else {
			out.WriteString("Nothing changed by more than chance would explain.\n")
		}
		return
	}
	rows := table.NewTable(out, format, colour, columns)
	for _, change := range result.Changes {
		rows.Write(change.Tone, table.Strings(string(change.Direction), change.Subject, change.Summary)...)
	}
	rows.Flush()
}
