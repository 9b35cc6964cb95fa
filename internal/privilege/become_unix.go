//go:build unix

package privilege

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"strconv"
	"syscall"

	"rmqsniff/internal/prose"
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
		return prose.Errorf("changing to user %s: %w; that needs root, and in a container the SETUID and SETGID capabilities", u.name, err)
	}
	return nil
}

// Runs makes a command run as the user, with the groups and the home that the user's account has.
func (u User) Runs(command *exec.Cmd) {
	credential := &syscall.Credential{Uid: uint32(u.UID), Gid: uint32(u.GID)}
	command.SysProcAttr = &syscall.SysProcAttr{Credential: credential}
	account, err := user.LookupId(strconv.Itoa(u.UID))
	if err != nil { // it is in no file, as with LDAP or in a container
		account = &user.User{Username: os.Getenv("SUDO_USER"), HomeDir: "/"}
	}
	command.Env = append(os.Environ(), "HOME="+account.HomeDir, "USER="+account.Username, "LOGNAME="+account.Username)
	groups, _ := account.GroupIds() // without them it has fewer rights
	for _, group := range groups {
		number, err := strconv.ParseUint(group, 10, 32)
		if err == nil {
			credential.Groups = append(credential.Groups, uint32(number))
		}
	}
}

// Owner returns the user and the group that own a file.
func Owner(info fs.FileInfo) (owner User, known bool) {
	stat, known := info.Sys().(*syscall.Stat_t)
	if !known {
		return User{}, false
	}
	return User{name: fmt.Sprint(stat.Uid), UID: int(stat.Uid), GID: int(stat.Gid)}, true
}
