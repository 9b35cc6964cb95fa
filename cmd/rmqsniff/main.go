// Command rmqsniff is a terminal analyzer for Apache RocketMQ's traffic.
package main

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"rmqsniff/internal/filter"
	"rmqsniff/internal/nostall"
	"rmqsniff/internal/present/table"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/run"
)

// The exit statuses other than 0.
const (
	exitInput    = 1
	exitUsage    = 2
	exitFindings = 3
)

// exitError ends the program with its own status. Its err may be nil.
type exitError struct {
	status int
	err    error
}

func (e *exitError) Error() string { return fmt.Sprint(e.err) }
func (e *exitError) Unwrap() error { return e.err }

func usageError(format prose.Format, args ...any) error {
	return &exitError{status: exitUsage, err: prose.Errorf(format, args...)}
}

func main() { os.Exit(execute()) }

func execute() int {
	nostall.Restore()
	signal.Ignore(syscall.SIGPIPE) // a closed pipe is then an error, after which files are still finished
	table.SetTerminalWidth(run.OutputWidth())
	chooseLanguage(os.Args[1:])
	err := newRoot().Execute()
	sayError(err)
	return exitStatus(err)
}

// exitStatus is 0 also when the reader of our output has gone away, unless the command says otherwise.
func exitStatus(err error) int {
	exit, hasStatus := errors.AsType[*exitError](err)
	switch {
	case hasStatus:
		return exit.status
	case !run.HasFailed(err):
		return 0
	}
	return exitInput
}

func sayError(err error) {
	exit, hasStatus := errors.AsType[*exitError](err)
	if hasStatus {
		err = exit.err
	}
	if !run.HasFailed(err) {
		return
	}
	mistake, isFilter := errors.AsType[*filter.Error](err)
	if !isFilter {
		say("%s", err)
		return
	}
	expression, mark := mistake.Caret()
	say("bad filter: %s", mistake.Message)
	fmt.Fprintf(run.Stderr(), "    %s\n    %s\n", expression, mark)
}

var say = run.Say
