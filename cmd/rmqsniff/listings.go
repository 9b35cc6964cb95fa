package main

import (
	"github.com/spf13/cobra"

	"rmqsniff/capture"
	"rmqsniff/internal/present/listing"
	"rmqsniff/internal/present/table"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/run"
)

func newFields() *cobra.Command {
	cmd := &cobra.Command{Use: "fields [WORD]", Short: prose.Sprintf("List the fields of -Y, -e, --by and JSON")}
	return withListing(cmd, listing.Fields)
}

//prose:verbatim these are commands
const codesExamples = `  rmqsniff codes 310
  rmqsniff codes send`

func newCodes() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "codes [NUMBER_OR_NAME]",
		Short:   prose.Sprintf("List the request and response codes"),
		Example: codesExamples,
	}
	return withListing(cmd, listing.Codes)
}

// withListing makes a command print a listing's rows: all, or those that its arguments pick.
func withListing(cmd *cobra.Command, list *listing.Listing) *cobra.Command {
	format := choice{names: table.FormatNames}
	cmd.Flags().VarP(&format, "format", "T", prose.Sprintf("print as `FORM`: %s", format.list()))
	complete(cmd, "format", format.offered)
	cmd.ValidArgsFunction = func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		return list.Words(), cobra.ShellCompDirectiveNoFileComp
	}
	cmd.RunE = func(_ *cobra.Command, words []string) error {
		rows, err := list.Pick(words)
		if err != nil {
			return usageError("%w", err)
		}
		return listing.Write(run.Stdout(), table.Format(format.index), list.Columns, rows)
	}
	return cmd
}

func printInterfaces() error {
	found, err := capture.Interfaces()
	if err != nil {
		return err
	}
	var rows [][]table.Cell
	for _, i := range found {
		rows = append(rows, table.Strings(i.Name, i.Summary()))
	}
	columns := []table.Column{{Heading: "Interface"}, {Heading: "About"}}
	return listing.Write(run.Stdout(), table.Text, columns, rows)
}
