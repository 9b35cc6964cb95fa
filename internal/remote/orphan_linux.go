package remote

import (
	"os/exec"
	"syscall"
)

// endWithUs has the kernel end the command if we are killed, also while it is still connecting.
func endWithUs(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
}
