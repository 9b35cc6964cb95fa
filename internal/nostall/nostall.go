// Package nostall keeps Bubble Tea from asking the terminal for its colours as the
// program starts, which takes five seconds on a terminal that never answers.
//
// The question is not asked if CI is set. Packages are initialised in the order of
// their paths among those that are ready, so one that imports only syscall comes
// before any that needs os. It must import nothing more.
package nostall

import "syscall"

const variable = "CI"

var original, wasSet = syscall.Getenv(variable)

func init() { _ = syscall.Setenv(variable, "1") }

// Restore undoes the change to the environment. Call it first in main.
func Restore() {
	if wasSet {
		_ = syscall.Setenv(variable, original)
	} else {
		_ = syscall.Unsetenv(variable)
	}
}
