package main

import (
	"os"
	"slices"

	"github.com/spf13/cobra"

	"rmqsniff/internal/present/table"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/run"
)

// rootCommand browses or prints records.
type rootCommand struct {
	printing
	browsing       browseFlags
	listInterfaces bool
}

func newRoot() *cobra.Command {
	var r rootCommand
	root := &cobra.Command{
		Use:   "rmqsniff [flags] [FILE...]",
		Short: prose.Sprintf("Read Apache RocketMQ's traffic, live or from a capture"),
		Long: prose.Sprintf(`rmqsniff decodes Apache RocketMQ's traffic, live or from pcap and pcapng files.
On a terminal it opens a browser. In a pipe, or with an output flag, it prints a line for each record.`),
		Example: prose.Sprintf(`  rmqsniff --demo                        browse a real capture
  sudo rmqsniff -i any                   watch this host
  rmqsniff doctor broker.pcap            say what is wrong
  rmqsniff -Y 'send && latency > 1s' -T text broker.pcap
  rmqsniff latency --ssh app-1 --ssh broker-a --duration 1m`),
		Args:          cobra.ArbitraryArgs,
		SilenceErrors: true,
		SilenceUsage:  true,
		RunE:          r.run,
	}
	r.register(root, table.Text, table.JSON, table.CSV, table.Fields)
	r.registerFields(root)
	set := root.Flags()
	set.BoolVarP(&r.verbose, "verbose", "V", false, prose.Sprintf("print all that is in each frame"))
	set.BoolVarP(&r.hex, "hex", "x", false, prose.Sprintf("print each frame's bytes"))
	set.BoolVarP(&r.quiet, "quiet", "q", false, prose.Sprintf("print no records, as when only -w is wanted"))
	set.BoolVarP(&r.listInterfaces, "list-interfaces", "D", false, prose.Sprintf("list what -i can capture on"))
	r.browsing.register(root)
	r.rules.register(root)
	root.SetFlagErrorFunc(explainFlagError)
	root.AddCommand(
		newDoctor(), newAudit(), newEvents(), newLatency(), newLag(), newDiff(),
		newMessages(), newTrace(), newStats(),
		newMonitor(), newRecord(),
		newReport(), newRedact(),
		newFields(), newCodes(), newMan(),
	)
	addVersion(root)
	addLanguage(root)
	addHelp(root)
	return root
}

func (r *rootCommand) run(cmd *cobra.Command, args []string) error {
	err := mistypedCommand(cmd, args)
	if err == nil && !r.isLive() { // after -i the arguments are a capture filter
		err = misplacedCommand(cmd, args)
	}
	switch {
	case err != nil:
		return err
	case r.listInterfaces:
		warnUnusedBesides(cmd, "list-interfaces", "%s has no effect with -D, which only lists interfaces")
		if len(args) > 0 {
			say("%s is not read with -D, which only lists interfaces", args[0])
		}
		return printInterfaces()
	case wantsBrowser(cmd):
		err = r.browsing.browse(&r.flags, args)
	default:
		r.browsing.warnUnused(cmd)
		err = r.printRecords(cmd, args)
	}
	return explainMissingFile(args, err)
}

// outputFlags ask for lines in place of the browser.
var outputFlags = []string{"format", "field", "verbose", "hex", "quiet", "line-buffered", "write", "count"}

func wantsBrowser(cmd *cobra.Command) bool {
	return run.IsCapableTerminal(os.Stdout) && !slices.ContainsFunc(outputFlags, cmd.Flags().Changed)
}
