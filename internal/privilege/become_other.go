//go:build !unix

package privilege

import (
	"io/fs"
	"os/exec"

	"rmqsniff/internal/prose"
)

// Become fails, as a process cannot change its user on this system.
func (u User) Become() error {
	return prose.Errorf("changing to user %s is not possible on this system", u.name)
}

// Runs makes the command fail, for the same reason.
func (u User) Runs(command *exec.Cmd) { command.Err = u.Become() }

// Owner knows of no owners on this system.
func Owner(fs.FileInfo) (owner User, known bool) { return User{}, false }
