package main

import (
	"time"

	"github.com/spf13/cobra"

	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/record"
)

// This file has what the commands share that run the doctor or its ledger.

// tablesGrowth is how far, in percent, the heap may grow between collections. By default it would double.
const tablesGrowth = 35

func registerSlow(cmd *cobra.Command, slow *seconds) {
	cmd.Flags().Var(withUnit{slow}, "slow", "how long a wait must be to count as slow, such as 300ms (default 1s)")
}

// doctorOptions are those for the doctor of any command.
func (s *session) doctorOptions(slow seconds) doctor.Options {
	return doctor.Options{Slow: time.Duration(slow), Memory: s.options.Memory}
}

// selection returns -Y as a test for commands that must see every record, or nil without it.
func (s *session) selection() func(*record.Record) bool {
	return doctor.Selection(s.filter)
}
