//go:build unix && !linux

package remote

import "os/exec"

// endWithUs does nothing here. If we are killed, the command ends because its standard input does.
func endWithUs(*exec.Cmd) {}
