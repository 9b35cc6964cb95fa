//go:build linux || (darwin && cgo) || (windows && amd64)

package nic

import (
	"io/fs"
	"net"
	"os"
	"regexp"
	"runtime"
	"strings"
	"time"

	"rmqsniff/internal/prose"
)

const (
	anyInterface = "any"
	// idleTimeout is how long a read waits. It is longer than the kernel holds a packet back.
	idleTimeout = 130 * time.Millisecond
)

// checkUsable returns an error unless the named interface exists and is up.
func checkUsable(name string) error {
	interfaces, err := listInterfaces()
	if err != nil {
		return err
	}
	var names []string
	for _, ifc := range interfaces {
		switch {
		case ifc.Name != name:
			names = append(names, ifc.Name)
		case ifc.Up:
			return nil
		default:
			return prose.Errorf("interface %s is down: bring it up or choose another", name)
		}
	}
	return prose.Errorf("no interface named %q; choose one of: %s", name, strings.Join(names, ", "))
}

// lostError describes an interface that stopped delivering packets. The kernel
// reports removal as going down, so the difference has to be looked up.
func lostError(name string) error {
	_, err := net.InterfaceByName(name)
	if err != nil {
		return prose.Errorf("interface %s went away", name)
	}
	return prose.Errorf("interface %s went down", name)
}

func privilegeError(name string) error {
	exe, err := os.Executable()
	if err != nil {
		exe = os.Args[0]
	}
	exe = shellQuote(exe)
	command := exe
	for _, arg := range os.Args[1:] {
		command += " " + shellQuote(arg)
	}
	switch runtime.GOOS {
	case "windows":
		return prose.Errorf("capture on %s: %w; run rmqsniff from an administrator's prompt", name, fs.ErrPermission)
	case "linux":
		return prose.Errorf("capture on %s: %w; run: sudo %s; or allow it for good: sudo setcap cap_net_raw+ep %s; a container needs the NET_RAW capability",
			name, fs.ErrPermission, command, exe)
	}
	return prose.Errorf("capture on %s: %w; run: sudo %s", name, fs.ErrPermission, command)
}

var shellSafe = regexp.MustCompile(`^[\w./:@+=,-]+$`)

func shellQuote(word string) string {
	if shellSafe.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
