package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"rmqsniff/internal/present/table"
	"rmqsniff/internal/timefmt"
)

// warnUnused says, of each named flag that was given, that it has no effect and why.
// The command still runs.
func warnUnused(cmd *cobra.Command, why string, names ...string) {
	for _, name := range names {
		flag := cmd.Flags().Lookup(name)
		if flag == nil || !flag.Changed {
			continue
		}
		spelled := "--" + flag.Name
		if flag.Shorthand != "" {
			spelled = "-" + flag.Shorthand
		}
		say("%s has no effect %s", spelled, why)
	}
}

// warnUnusedBesides is warnUnused for every flag but one, and for the files.
func warnUnusedBesides(cmd *cobra.Command, used, why string, files []string) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if flag.Name != used {
			warnUnused(cmd, why, flag.Name)
		}
	})
	if len(files) > 0 {
		say("%s is not read %s", files[0], why)
	}
}

// hideFlags keeps shared flags out of the help of a command on which they do nothing.
// They are still accepted, so that they can be answered with a reason.
func hideFlags(cmd *cobra.Command, names ...string) {
	for _, name := range names {
		cmd.Flags().Lookup(name).Hidden = true
	}
}

// warnUnusedTime is warnUnused for -t, which also sets the zone of the times typed in a filter.
func (f *flags) warnUnusedTime(cmd *cobra.Command, why string) {
	if f.filter != "" && f.timeFormat() == timefmt.UTC {
		why += "; it only sets the zone of any time of day in -Y"
	}
	warnUnused(cmd, why, "time")
}

// warnTimeInJSON warns of a -t that JSON does not follow.
func (f *flags) warnTimeInJSON(cmd *cobra.Command) {
	if f.outputFormat() == table.JSON && f.timeFormat() != timefmt.UTC {
		warnUnused(cmd, "on the times in JSON, which are always in UTC", "time")
	}
}

// warnUnusedInTable warns of -l and -t on a command whose table has times only with --interval.
func (f *flags) warnUnusedInTable(cmd *cobra.Command, interval seconds) {
	switch {
	case interval == 0:
		warnUnused(cmd, "without --interval, as the table is printed at the end", "line-buffered")
		f.warnUnusedTime(cmd, "without --interval, as the table has no times")
	case f.outputFormat() == table.JSON && f.timeFormat() == timefmt.Relative:
		say("in JSON, -t relative starts the intervals at the first packet, but their times stay in UTC")
	default:
		f.warnTimeInJSON(cmd)
	}
}
