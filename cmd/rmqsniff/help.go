package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// helpGroup is a heading in --help, with the names of the commands or flags under it.
type helpGroup struct {
	title string
	names []string
}

var commandGroups = []helpGroup{
	{title: "Find out what is wrong", names: []string{"doctor", "audit", "events", "latency", "lag", "diff"}},
	{title: "Look at messages and traffic", names: []string{"messages", "trace", "stats"}},
	{title: "Keep watch", names: []string{"monitor", "record"}},
	{title: "Hand over the evidence", names: []string{"report", "redact"}},
	{title: "Look things up", names: []string{"fields", "codes", "completion", "help"}},
}

// flagGroups holds the flags that several commands share. A command's own flags come before them.
var flagGroups = []helpGroup{
	{title: "What to read", names: []string{"read", "interface", "ssh", "pod", "demo", "bytes", "list-interfaces", "keylog", "names"}},
	{title: "How to read messages' bodies", names: []string{"charset", "proto", "proto-type"}},
	{title: "What to select", names: []string{"filter", "count", "duration"}},
	{title: "What to print or save", names: []string{"format", "field", "verbose", "hex", "quiet", "time", "line-buffered", "lang", "show-secrets", "host", "write", "annotate"}},
	{title: "Live capture", names: []string{"capture-filter", "snaplen", "buffer", "no-promiscuous", "user"}},
	{title: "Limits", names: []string{"memory", "max-frame", "spool"}},
	{title: "About rmqsniff", names: []string{"help", "version"}},
}

// writeUsage replaces cobra's usage text by one that groups the commands and the flags.
func writeUsage(cmd *cobra.Command) error {
	var text strings.Builder
	fmt.Fprintf(&text, "Usage:\n  %s\n", cmd.UseLine())
	if cmd.HasAvailableSubCommands() {
		fmt.Fprintf(&text, "  %s COMMAND [flags]\n", cmd.CommandPath())
	}
	if cmd.HasExample() {
		fmt.Fprintf(&text, "\nExamples:\n%s\n", cmd.Example)
	}
	writeCommands(&text, cmd)
	writeFlags(&text, cmd)
	if cmd.HasAvailableSubCommands() {
		fmt.Fprintf(&text, "\n%s COMMAND --help describes a command.\n", cmd.CommandPath())
	}
	_, err := io.WriteString(cmd.OutOrStderr(), text.String())
	return err
}

// withOthers puts a group in front for the names that no group lists.
func withOthers(title string, names []string, groups []helpGroup) []helpGroup {
	for _, group := range groups {
		names = slices.DeleteFunc(names, func(name string) bool { return slices.Contains(group.names, name) })
	}
	return append([]helpGroup{{title: title, names: names}}, groups...)
}

func writeCommands(text *strings.Builder, parent *cobra.Command) {
	var names []string
	summaries := map[string]string{}
	for _, cmd := range parent.Commands() {
		if !cmd.Hidden {
			names = append(names, cmd.Name())
			summaries[cmd.Name()] = cmd.Short
		}
	}
	for _, group := range withOthers("Commands", names, commandGroups) {
		var lines string
		for _, name := range group.names {
			if summaries[name] != "" {
				lines += fmt.Sprintf("  %-11s %s\n", name, summaries[name])
			}
		}
		writeSection(text, group.title, lines)
	}
}

func writeFlags(text *strings.Builder, cmd *cobra.Command) {
	const width = 100
	var names []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	title := "Flags of " + cmd.Name()
	if !cmd.HasParent() {
		title = "The browser"
	}
	for _, group := range withOthers(title, names, flagGroups) {
		set := pflag.NewFlagSet(group.title, pflag.ContinueOnError)
		set.SortFlags = false
		for _, name := range group.names {
			flag := cmd.Flags().Lookup(name)
			if flag != nil {
				set.AddFlag(flag)
			}
		}
		writeSection(text, group.title, set.FlagUsagesWrapped(width))
	}
}

func writeSection(text *strings.Builder, title, lines string) {
	if lines != "" {
		fmt.Fprintf(text, "\n%s:\n%s", title, lines)
	}
}
