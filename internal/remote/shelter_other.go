//go:build !unix

package remote

import "os/exec"

// sheltered returns the plain command, which a Ctrl-C ends at once.
func sheltered(program string, args []string) *exec.Cmd { return exec.Command(program, args...) }
