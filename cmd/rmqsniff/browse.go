package main

import (
	"time"

	"github.com/spf13/cobra"

	"rmqsniff/internal/history/query"
	"rmqsniff/internal/present/table"
	"rmqsniff/internal/prose"
	"rmqsniff/tui"
)

// browseFlags are those that only the browser uses.
type browseFlags struct {
	columns string
}

func (b *browseFlags) register(cmd *cobra.Command) {
	cmd.Flags().Func("columns", prose.Sprintf("the browser's columns, from any `FIELDS`; +message.keys adds to the standard ones"), b.setColumns)
}

func (b *browseFlags) setColumns(names string) error {
	b.columns = names
	return tui.CheckColumns(names)
}

// warnUnused is for a run that prints in place of browsing.
func (b *browseFlags) warnUnused(cmd *cobra.Command) {
	warnUnused(cmd, "%s has no effect outside the browser", "slow", "skip")
	warnUnused(cmd, "%s has no effect outside the browser; -e chooses the fields to print", "columns")
}

// browse opens the source before it takes the terminal, so that an ssh at the other end of a pipe can ask for a password.
func (b *browseFlags) browse(f *flags, args []string) error {
	_, err := f.compile(f.filter)
	if err != nil {
		return err
	}
	config := tui.Config{
		Open:    func(iface, file string) (*query.Session, error) { return b.start(f.withSource(iface, file), nil) },
		Filter:  f.filter,
		Time:    f.timeFormat(),
		Slow:    time.Duration(f.rules.slow),
		Columns: b.columns,
		Say:     func(words string) { say("%s", words) },
	}
	if f.hasSource(args) {
		config.Session, err = b.start(f, args)
		if err != nil {
			return err
		}
	}
	table.SetTerminalWidth(0) // what the browser copies or saves goes elsewhere
	return tui.Run(config)
}

// withSource returns the flags with what was chosen on the start screen: an interface, a file, or with neither the demo.
func (f *flags) withSource(iface, file string) *flags {
	chosen := *f
	switch {
	case iface != "":
		chosen.iface = iface
	case file != "":
		chosen.reads = []string{file}
	default:
		chosen.demo = true
	}
	return &chosen
}

func (b *browseFlags) start(f *flags, args []string) (*query.Session, error) {
	source, name, err := f.open(args)
	if err != nil {
		return nil, err
	}
	return query.Start(source, query.Config{
		Name:      name,
		Pipeline:  f.runOptions(),
		SpoolSize: f.spoolSize(source.Streaming()),
		Rules:     f.rules.options(),
	}), nil
}
