//go:build unix

package remote

import (
	"os/exec"
	"slices"
)

// sheltered returns a command that outlives a Ctrl-C, which the terminal sends to it too, so that it can still bring
// the last packets. In a process group of its own it could not ask for a password.
func sheltered(program string, args []string) *exec.Cmd {
	command := exec.Command("/bin/sh", slices.Concat([]string{"-c", `trap "" INT; exec "$@"`, "sh", program}, args)...)
	endWithUs(command)
	return command
}
