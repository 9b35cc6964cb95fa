package main

import (
	"bufio"
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"rmqsniff/capture"
	"rmqsniff/internal/history/store"
	"rmqsniff/internal/privilege"
	"rmqsniff/internal/record"
	"rmqsniff/internal/redact"
	"rmqsniff/internal/textfmt"
)

const stillShows = "what still shows: times, sizes, ports, codes, offsets, RocketMQ's own names, " +
	"and the length and punctuation of your names; look at the file with -V before you share it"

type redactFlags struct {
	flags
	mapPath string
}

func newRedact() *cobra.Command {
	var f redactFlags
	cmd := &cobra.Command{
		Use:   "redact FILE... -w OUT [--map FILE]",
		Short: "Make a capture that can be shown to strangers",
		Long: `Write a copy of a capture in which addresses, topics, groups, ids, keys and tags have pseudonyms.
Message bodies, your own properties, credentials and all that is not understood are blanked.
Times, sizes, ports, codes, offsets and TCP's behaviour stay, so the doctor finds the same things in Remoting.
gRPC and TLS are blanked, and what the doctor finds in them is lost.`,
		Example: `  rmqsniff redact broker.pcap -w public.pcapng
  rmqsniff redact --demo -w public.pcapng --map private.tsv`,
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(args) },
	}
	f.command = cmd
	set := cmd.Flags()
	set.SortFlags = false
	set.StringVarP(&f.write, "write", "w", "", "write the result to `FILE` (pcapng, or pcap by its name); - is standard output")
	set.StringVar(&f.mapPath, "map", "", "save each pseudonym with its original to `FILE`; keep that private")
	set.StringArrayVarP(&f.reads, "read", "r", nil, "read this capture `FILE`; - is standard input")
	set.BoolVar(&f.demo, "demo", false, "read the real capture that is built in")
	set.Var(&f.maxFrame, "max-frame", "blank the whole body of a larger frame (default 64MiB)")
	return cmd
}

func (f *redactFlags) run(args []string) error {
	switch {
	case !f.hasSource(args):
		return usageError("no source: give a capture file, -r - for standard input, or --demo")
	case f.write == "":
		return usageError("redact needs -w OUT, the file to write")
	}
	source, _, err := f.open(args)
	if err != nil {
		return err
	}
	out, mapFile, err := f.createOutputs(source)
	if err != nil {
		source.Close()
		return err
	}

	ctx, stop := untilStopped()
	defer stop()
	writer := capture.NewWriter(out, store.FormatFor(out.Name()))
	writer.Comment = "Redacted by rmqsniff. Names and addresses are pseudonyms, and message bodies are blanked."
	options := redact.Options{MaxFrame: int(f.maxFrame), ListPseudonyms: mapFile != nil}
	result, err := redact.Run(ctx, source, writer, options)
	writeErr := cmp.Or(writer.Finish(), out.Close())
	if mapFile != nil {
		writeErr = cmp.Or(writeErr, writePseudonyms(mapFile, result.Pseudonyms), mapFile.Close())
	}
	if writeErr != nil {
		return cmp.Or(err, writeErr)
	}
	if ctx.Err() != nil && !source.Streaming() {
		say("interrupted: the result covers only the first %s", record.Count(result.Packets, "packet"))
	}
	f.describe(&result, out.Name())
	return err
}

// createOutputs opens the result, and the map or nil.
func (f *redactFlags) createOutputs(source *capture.Source) (out, mapFile *os.File, err error) {
	if f.mapPath == "-" {
		return nil, nil, usageError("--map takes the name of a file, which only you will be able to read")
	}
	err = f.protectInputs(source, "--map", f.mapPath)
	if err != nil {
		return nil, nil, err
	}
	out, err = f.createCapture(source)
	if err != nil || f.mapPath == "" {
		return out, nil, err
	}
	if isSameFile(out.Name(), f.mapPath) {
		err = usageError("--map and -w name the same file; the map must stay private")
	} else {
		mapFile, err = privilege.Create(f.mapPath)
	}
	if err != nil {
		out.Close()
	}
	return out, mapFile, err
}

func (f *redactFlags) describe(result *redact.Result, path string) {
	for _, warning := range result.Capture.Warnings {
		say("%s", warning)
	}
	say("wrote %s with %s to %s", record.Count(result.Packets, "packet"), record.Count(result.Frames, "frame"), path)
	if result.Damaged > 0 {
		say("blanked %s that would not decode", record.Count(result.Damaged, "frame"))
	}
	if result.OtherConnections > 0 {
		say("blanked the data of %s that did not speak Remoting in clear, such as gRPC, TLS or replication",
			record.Count(result.OtherConnections, "connection"))
	}
	others := result.Capture.Packets - result.Capture.TCP
	if others > 0 {
		say("left out the content of %s that held no TCP", record.Count(others, "packet"))
	}
	say(stillShows)
	if f.mapPath != "" {
		say("%s has the originals of the pseudonyms; do not share it", f.mapPath)
	}
}

// writePseudonyms writes a line for each, with a tab between the pseudonym and the original.
func writePseudonyms(file *os.File, pseudonyms map[string]string) error {
	out := bufio.NewWriter(file)
	fmt.Fprintln(out, "pseudonym\toriginal")
	for _, original := range slices.Sorted(maps.Keys(pseudonyms)) {
		fmt.Fprintf(out, "%s\t%s\n", textfmt.Escape(pseudonyms[original]), textfmt.Escape(original))
	}
	return out.Flush()
}
