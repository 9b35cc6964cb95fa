package privilege

import (
	"runtime"

	"golang.org/x/sys/unix"
)

// WithholdCapabilities keeps the programs that the calling goroutine starts from inheriting the
// right to capture, which a service is given as an ambient capability. The goroutine keeps its thread for good.
func WithholdCapabilities() {
	runtime.LockOSThread()
	_ = unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0) // a kernel that refuses has none
}
