//go:build unix

package privilege

import (
	"fmt"
	"io/fs"
	"os"
	"syscall"
)

// Become turns the whole process into the user, for good. Open files and sockets stay usable.
func (u User) Become() error {
	if os.Getuid() == u.UID && os.Geteuid() == u.UID {
		return nil
	}
	// The user comes last, as only root may change its groups.
	err := syscall.Setgroups([]int{u.GID})
	if err == nil {
		err = syscall.Setgid(u.GID)
	}
	if err == nil {
		err = syscall.Setuid(u.UID)
	}
	if err != nil {
		return fmt.Errorf("changing to user %s: %w; that needs root, and in a container the SETUID and SETGID capabilities", u.name, err)
	}
	return nil
}

// Owner returns the user and the group that own a file.
func Owner(info fs.FileInfo) (owner User, known bool) {
	stat, known := info.Sys().(*syscall.Stat_t)
	if !known {
		return User{}, false
	}
	return User{name: fmt.Sprint(stat.Uid), UID: int(stat.Uid), GID: int(stat.Gid)}, true
}
