package main

import (
	"os"

	"github.com/spf13/cobra"

	"rmqsniff/capture"
	"rmqsniff/internal/present/listing"
	"rmqsniff/internal/present/table"
)

func newFields() *cobra.Command {
	cmd := &cobra.Command{Use: "fields [WORD]", Short: "List the fields of -Y, -e, --by and JSON"}
	return withListing(cmd, listing.Fields)
}

func newCodes() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "codes [NUMBER_OR_NAME]",
		Short:   "List the request and response codes",
		Example: "  rmqsniff codes 310\n  rmqsniff codes send",
	}
	return withListing(cmd, listing.Codes)
}

// withListing makes a command print a listing's rows: all, or those that its arguments pick.
func withListing(cmd *cobra.Command, list *listing.Listing) *cobra.Command {
	format := choice{names: table.FormatNames}
	cmd.Flags().VarP(&format, "format", "T", "print as `FORM`: "+format.list())
	complete(cmd, "format", format.offered)
	cmd.ValidArgsFunction = func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		return list.Words(), cobra.ShellCompDirectiveNoFileComp
	}
	cmd.RunE = func(_ *cobra.Command, words []string) error {
		rows, err := list.Pick(words)
		if err != nil {
			return usageError("%w", err)
		}
		return listing.Write(os.Stdout, table.Format(format.index), list.Columns, rows)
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
	return listing.Write(os.Stdout, table.Text, columns, rows)
}
